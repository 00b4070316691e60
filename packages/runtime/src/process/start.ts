import { randomBytes } from 'node:crypto';
import type { Readable, Writable } from 'node:stream';
import { endProcesses, TAG_VARIABLE } from './end.js';
import { withoutPushToken } from './push-token.js';

export type Env = Readonly<Record<string, string | undefined>>;

export interface Command {
  /** A program, or a whole command line when `shell` is set. */
  file: string;
  args?: readonly string[];
  shell?: boolean;
  cwd: string;
  /** The whole environment: nothing is inherited. */
  env: Env;
}

export interface Exit {
  /** Absent when a signal ended the process, or it never started. */
  code?: number;
  signal?: string;
  /** Why it could not be started. */
  startError?: string;
}

export interface Started {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Settles when the process exits, although its children may still hold its pipes. */
  exited: Promise<Exit>;
  /** Ends the process and all that it started. Call it after a normal exit too. */
  end(): Promise<void>;
}

/** Starts a process whose descendants can be found again, even after they leave its group. */
export async function start({ file, args = [], shell = false, cwd, env }: Command): Promise<Started> {
  const { execa } = await import('execa');
  const tag = `${env[TAG_VARIABLE] ?? ''}${randomBytes(6).toString('hex')}/`;
  const child = execa(file, args, {
    shell,
    cwd,
    env: { ...withoutPushToken(env), PWD: cwd, [TAG_VARIABLE]: tag },
    extendEnv: false,
    buffer: false,
    reject: false,
    // A group of its own keeps Ctrl+C and Ctrl+\ for Ralph to act on.
    detached: process.platform !== 'win32',
  });
  child.stdin.on('error', () => {
    // A program may exit without reading its input.
  });

  let running = true;
  const exited = new Promise<Exit>((resolve) => {
    child.once('exit', (code, signal) => {
      running = false;
      resolve({ code: code ?? undefined, signal: signal ?? undefined });
    });
    if (child.pid === undefined) {
      void child.then((result) => resolve({ startError: result.originalMessage ?? result.shortMessage }));
    }
  });

  return {
    stdin: child.stdin,
    stdout: child.stdout,
    stderr: child.stderr,
    exited,
    async end() {
      if (child.pid !== undefined) await endProcesses({ tag, leader: child.pid, leaderRuns: running });
    },
  };
}
