import { randomBytes } from 'node:crypto';
import { endProcesses, TAG_VARIABLE } from './end.js';
import { withoutPushToken } from './guarded.js';
import type { Command, Exit, Started } from './start.js';
import { system } from '../system/current.js';

/** Starts every process that may run code which an agent wrote, so that one launcher can confine them all. */
export interface Launcher {
  start(command: Command): Promise<Started>;
  /** Present where it confines what it starts. */
  readonly sandbox?: Confining;
}

export interface Confining {
  /** The policy, for the user. `agents` are the programs or command lines that the run may call. */
  describe(agents: readonly string[]): string;
  /** The policy and what it has denied so far, for an agent. */
  briefing(): string;
  /** A temporary folder that is removed even if Ralph is killed. */
  scratch(): string;
  close(): Promise<void>;
}

/** Starts each process as it is, with the user's own rights. */
export const DIRECT: Launcher = { start };

/** The same launcher, with something changed in every command. */
export function amending(launcher: Launcher, changes: (command: Command) => Partial<Command>): Launcher {
  return { sandbox: launcher.sandbox, start: (command) => launcher.start({ ...command, ...changes(command) }) };
}

/** Starts a process whose descendants can be found again, even after they leave its group. */
async function start({ file, args = [], shell = false, cwd, env }: Command): Promise<Started> {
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
    detached: !system.endTree,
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
