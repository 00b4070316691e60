import { setTimeout as sleep } from 'node:timers/promises';
import type { Agent } from '../agents/agent.js';
import type { NxGraph } from '../checks/nx/ask.js';
import type { Check } from '../checks/verifier.js';
import type { Emit } from '../events.js';
import type { Options } from '../options/options.generated.js';
import type { Terminal } from '../output/terminal.js';
import type { Env } from '../process/start.js';

export interface RunRequest {
  /** Given, the run is in prompt mode and this text is its one phase. */
  prompt?: string;
  /** They rank as flags. Text is accepted for any value, and all are checked. */
  options?: Options;
  /** Relative paths in options start here, or at `workingDir`. Default: the current folder. */
  cwd?: string;
  /** Default: this process's. */
  env?: Env;
  /** The Nx target that started the run, whose options rank below flags. Default: `ralph`. */
  target?: string;
  /** The project graph of the Nx workspace at `cwd`, where Nx has only just built it. It spares a start of Nx. */
  projectGraph?: NxGraph;
  /** Continue the run that saved this checkpoint file, with its prompt, options and counters. */
  resumeFrom?: string;
  /** In place of the agent that the options name. */
  agent?: Agent;
  /** Run after the other checks. */
  checks?: readonly Check[];
  /** In place of the real time, for waits and timestamps. */
  clock?: Clock;
  onEvent?: Emit;
  /** Where to print. Without it, the run prints nothing. */
  terminal?: Terminal;
  /** Cancels the run now, with its state saved. */
  signal?: AbortSignal;
  /** Pauses the run after the iteration in progress. */
  pauseSignal?: AbortSignal;
}

export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
  /** Settles early, either way, when the signal aborts. */
  sleep(ms: number, signal: AbortSignal): Promise<unknown>;
}

export const REAL_CLOCK: Clock = {
  now: () => Date.now(),
  sleep: (ms, signal) => sleep(ms, undefined, { signal }),
};
