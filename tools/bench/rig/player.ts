import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, constants, openSync, readFileSync, writeSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { folderWith, writeFiles, type Files } from '../../fixtures/folder.js';

export interface Entry {
  root: string;
  env: Record<string, string>;
  /** The program and its arguments, given the path of the agent that it must call. */
  command(agent: string): string[];
  /** The agent's last words. */
  claim?: string;
}

/** A loop whose agent waits for the benchmark. Only one loop moves at a time, so all meet the same machine. */
export interface Player {
  /** From the loop's start to its first agent, in milliseconds. */
  opening: number;
  /** Writes files where the waiting agent works. */
  write(files: Files): void;
  /** Waits until the loop has printed this, or has ended. */
  printed(text: string): Promise<void>;
  /** Has the agent run a shell command. */
  tell(command: string): Promise<void>;
  /** Has the agent claim and exit. Returns the milliseconds until the next agent starts, or the loop ends. */
  claim(): Promise<number>;
  /** The resident memory of the loop's own process in megabytes, as it was when its latest agent started. */
  memory(): { now: number; peak: number };
  /** Throws unless the loop has ended well. */
  expectEnd(): void;
}

const RALPH_CLAIM = "<promise>I'm special!</promise>";

/** Starts a loop, and returns once its first agent waits. */
export async function startPlayer({ root, env, command, claim = RALPH_CLAIM }: Entry): Promise<Player> {
  const folder = folderWith({ agent: AGENT });
  const [asks, answers, log] = [join(folder, 'asks'), join(folder, 'answers'), join(folder, 'log')];
  execFileSync('mkfifo', [asks, answers]);
  const heard = new Socket({ fd: openSync(asks, constants.O_RDWR | constants.O_NONBLOCK), writable: false });
  const lines = createInterface(heard);
  const said = openSync(answers, constants.O_RDWR);
  const output = openSync(log, 'a');

  const [file = '', ...args] = command(join(folder, 'agent'));
  const began = performance.now();
  const loop = spawn(file, args, { cwd: root, env, stdio: ['ignore', output, output] });
  const stop = (): boolean => loop.kill();
  process.once('exit', stop);
  loop.once('exit', () => {
    process.off('exit', stop);
    lines.emit('line');
    heard.destroy();
    [said, output].forEach(closeSync);
  });

  const isOver = (): boolean => loop.exitCode !== null || loop.signalCode !== null;
  const fault = (what: string): Error =>
    new Error(`${file} ${args.join(' ')} ${what}:\n${readFileSync(log, 'utf8').slice(-3000)}`);
  let memory = { now: NaN, peak: NaN };
  let cwd = root;
  const untilHeard = async (since: number): Promise<number> => {
    [cwd = cwd] = (await once(lines, 'line')) as string[];
    const ms = performance.now() - since;
    if (!isOver()) memory = memoryOf(loop.pid);
    return ms;
  };
  const say = (line: string): Promise<number> => {
    if (isOver()) throw fault('ended early');
    const since = performance.now();
    writeSync(said, `${line}\n`);
    return untilHeard(since);
  };

  return {
    opening: await untilHeard(began),
    write: (files) => writeFiles(cwd, files),
    async printed(text) {
      while (!isOver() && !readFileSync(log, 'utf8').includes(text)) await sleep(100);
    },
    tell: async (line) => void (await say(line)),
    claim: () => say(`echo "${claim}"; exit 0`),
    memory: () => memory,
    expectEnd() {
      if (loop.exitCode !== 0) throw fault(isOver() ? 'failed' : 'wants another iteration');
    },
  };
}

/** It starts no process of its own. A loop that asks for its version gets that of a Claude Code. */
const AGENT = `#!/bin/sh
if [ "$1" = --version ]; then echo 2.0.0; exit; fi
while echo "$PWD" > "\${0%/*}/asks" && read -r line < "\${0%/*}/answers"; do eval "$line"; done
`;

function memoryOf(pid: number | undefined): { now: number; peak: number } {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const megabytes = (key: string): number => Number(new RegExp(`${key}:\\s*(\\d+)`).exec(status)?.[1]) / 1024;
  return { now: megabytes('VmRSS'), peak: megabytes('VmHWM') };
}
