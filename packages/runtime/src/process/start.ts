import { randomBytes } from 'node:crypto';
import type { Readable, Writable } from 'node:stream';
import { system } from '../system/current.js';
import { endProcesses, TAG_VARIABLE } from './end.js';
import { withoutPushToken } from './push-token.js';

export type Env = Readonly<Record<string, string | undefined>>;

export interface Command {
  /** Why it is started, from which a launcher can tell what it needs to write and reach. */
  purpose:
    | 'agent'
    | 'reading-agent'
    | 'check'
    | 'experiment'
    | 'nx'
    | 'install'
    | 'commit'
    | 'signing'
    | 'remote'
    | 'user-hook';
  /** A program, or a whole command line when `shell` is set. */
  file: string;
  args?: readonly string[];
  shell?: boolean;
  cwd: string;
  /** The whole environment: nothing is inherited. */
  env: Env;
  /** Temporary folders through which it exchanges files with Ralph. */
  lent?: readonly string[];
  /** Hears of what a sandbox did not let it do. */
  onDenial?: (denied: Denied) => void;
}

export interface Denied {
  /** The text by which the process's own output would name it. */
  sign: string;
  /** Such as "write /opt/data". */
  what: string;
  remedy: string;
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

export interface Streaming extends Command {
  /** Written to standard input, which is then closed. */
  input?: string | Readable;
  signal?: AbortSignal;
  onStdout?: (text: string) => void;
  onStderr?: (text: string) => void;
}

/** How long pipes may stay open after every process that Ralph can find has ended. */
const DRAIN_MS = 1000;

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

/**
 * Runs a command to its end and hands its output on as it arrives, keeping none.
 * Nothing that the command started outlives the call. An abort ends it and
 * resolves; a listener that throws ends it and rejects.
 */
export async function stream(
  launcher: Launcher,
  { input, signal, onStdout, onStderr, ...command }: Streaming,
): Promise<Exit> {
  if (signal?.aborted) return { signal: 'SIGTERM' };
  const child = await launcher.start(command);

  const faults: unknown[] = [];
  let interrupt = (): void => {};
  const interrupted = new Promise<void>((resolve) => (interrupt = resolve));
  const read = (pipe: Readable, listener?: (text: string) => void): Promise<void> => {
    pipe.setEncoding('utf8').on('data', (text: string) => {
      try {
        if (faults.length === 0) listener?.(text);
      } catch (error) {
        faults.push(error);
        interrupt();
      }
    });
    return new Promise((resolve) => pipe.once('end', resolve).once('close', resolve));
  };
  const drained = Promise.all([read(child.stdout, onStdout), read(child.stderr, onStderr)]);

  signal?.addEventListener('abort', interrupt);
  if (signal?.aborted) interrupt();
  if (typeof input === 'object') input.pipe(child.stdin);
  else child.stdin.end(input);
  await Promise.race([child.exited, interrupted]);
  signal?.removeEventListener('abort', interrupt);
  await child.end();

  const giveUp = setTimeout(() => {
    child.stdout.destroy();
    child.stderr.destroy();
  }, DRAIN_MS);
  await drained;
  clearTimeout(giveUp);

  if (faults.length > 0) throw faults[0];
  return child.exited;
}
