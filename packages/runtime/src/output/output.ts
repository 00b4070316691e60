import type { RalphEvent } from '../events.js';
import type { Settings } from '../options/options.generated.js';
import type { Env } from '../process/start.js';
import type { Terminal } from './terminal.js';

/** One place that a run's events go to. `write` neither throws nor waits. */
export interface Output {
  write(event: RalphEvent, time: Date): void;
  close?(): void | Promise<void>;
}

export interface OutputSetup {
  settings: Settings;
  /** Relative paths start here. */
  cwd: string;
  env: Env;
  terminal?: Terminal;
}

/** Returns nothing where the settings do not ask for this output. `warn` reports a fault through the others. */
export type OpenOutput = (setup: OutputSetup, warn: (message: string) => void) => Output | undefined;
