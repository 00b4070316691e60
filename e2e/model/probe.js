// Loaded into a run before Ralph. It counts the run's steps, which are the processes that it starts and the files that
// it writes, moves or removes. At the steps that its schedule names, the user acts or the run is killed.
// Counting from inside costs no process, and lets a seed name the same moments again.
import childProcess from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { setTimeout } from 'node:timers';

const { acts, kill, root } = JSON.parse(process.env.MODEL_SCHEDULE);
const { spawn, spawnSync } = childProcess;
const { appendFileSync } = fs;
const env = { ...process.env };
let step = 0;
let isBusy = false;

function note(text) {
  isBusy = true;
  appendFileSync(`${env.STAGE}/story`, `  step ${step}: ${text.slice(0, 150)}\n`);
  isBusy = false;
}

function die(what) {
  note(`killed ${what}`);
  process.kill(process.pid, 'SIGKILL');
}

for (const name of ['writeFileSync', 'renameSync', 'rmSync', 'unlinkSync', 'linkSync', 'appendFileSync']) {
  const original = fs[name];
  fs[name] = (...args) => {
    // What an agent prints arrives in any number of pieces.
    if (!isBusy && typeof args[0] === 'string' && ++step === kill?.step) die(`before ${name} ${args[0]}`);
    return original(...args);
  };
}

childProcess.spawn = (file, args, options) => {
  const what = [file, ...args].join(' ');
  step++;
  while (acts[0]?.step <= step) {
    const { act } = acts.shift();
    note(`the user acts before ${what}`);
    spawnSync('user', [act], { cwd: root, env, stdio: 'ignore' });
  }
  if (step !== kill?.step) return spawn(file, args, options);
  if (kill.how === 'before') die(`before ${what}`);

  // The command outlives Ralph, or dies with it halfway, as when a container is stopped.
  const child = spawn(file, args, options);
  setTimeout(() => {
    if (kill.how === 'together') child.kill('SIGKILL');
    die(`${kill.how === 'together' ? 'with' : 'during'} ${what}`);
  }, kill.ms);
  return child;
};

syncBuiltinESMExports();
