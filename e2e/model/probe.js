// Loaded into a run before Ralph. It counts the run's steps, which are the processes that it starts and the files that
// it writes, moves or removes. At the steps that its schedule names, the user acts or the run is killed.
// Counting from inside costs no process, and lets a seed name the same moments again.
import childProcess from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { setTimeout } from 'node:timers';

const { acts, kill, root, fromLanding } = JSON.parse(process.env.MODEL_SCHEDULE);
const { spawn, spawnSync } = childProcess;
const { appendFileSync, fsyncSync, fstatSync, lstatSync, truncateSync } = fs;
const env = { ...process.env };
let step = fromLanding ? -Infinity : 0;
const callsSoFar = () => lstatSync(`${env.STAGE}/calls`, { throwIfNoEntry: false })?.size;
const callsAtStart = callsSoFar();
let isBusy = false;
/** The files that the run has written and not flushed, each with its inode. A power cut empties them. */
const unflushed = new Map();
const inodeOf = (path) => lstatSync(path, { throwIfNoEntry: false })?.ino;

function note(text) {
  isBusy = true;
  appendFileSync(`${env.STAGE}/story`, `  step ${step}: ${text.slice(0, 150)}\n`);
  isBusy = false;
}

function die(what) {
  note(`${kill.how === 'power cut' ? 'the power is cut' : 'killed'} ${what}`);
  if (kill.how === 'power cut') for (const [path, inode] of unflushed) if (inodeOf(path) === inode) truncateSync(path);
  process.kill(process.pid, 'SIGKILL');
}

for (const name of ['writeFileSync', 'renameSync', 'rmSync', 'unlinkSync', 'linkSync', 'appendFileSync']) {
  const original = fs[name];
  fs[name] = (...args) => {
    // What an agent prints arrives in any number of pieces.
    if (!isBusy && typeof args[0] === 'string' && ++step === kill?.step) die(`before ${name} ${args[0]}`);
    const result = original(...args);
    const [path, to] = args;
    if (name === 'writeFileSync' && typeof path === 'string' && !args[2]?.flag) unflushed.set(path, inodeOf(path));
    if (/rename|^link/.test(name) && unflushed.has(path)) unflushed.set(to, unflushed.get(path));
    else if (/rename|^rm|unlink/.test(name)) unflushed.delete(name === 'renameSync' ? to : path);
    return result;
  };
}

fs.fsyncSync = (descriptor) => {
  for (const [path, inode] of unflushed) if (inode === fstatSync(descriptor).ino) unflushed.delete(path);
  fsyncSync(descriptor);
};

childProcess.spawn = (file, args, options) => {
  const what = [file, ...args].join(' ');
  if (step < 0 && what.startsWith('git commit-tree -p') && callsSoFar() !== callsAtStart) step = 0;
  step++;
  while (acts[0]?.step <= step) {
    const { act } = acts.shift();
    note(`the user acts before ${what}`);
    spawnSync('user', [act], { cwd: root, env, stdio: 'ignore' });
  }
  if (step !== kill?.step) return spawn(file, args, options);
  if (kill.how === 'before' || kill.how === 'power cut') die(`before ${what}`);

  // The command outlives Ralph, or dies with it halfway, as when a container is stopped.
  const child = spawn(file, args, options);
  setTimeout(() => {
    if (kill.how === 'together') child.kill('SIGKILL');
    die(`${kill.how === 'together' ? 'with' : 'during'} ${what}`);
  }, kill.ms);
  return child;
};

syncBuiltinESMExports();
