import type { Readable, Writable } from 'node:stream';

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
