import type { Exit } from '../process/start.js';
import type { Call } from './call.js';
import type { AgentIdentity } from './failure.js';
import type { ScratchRequest } from './scratch.js';

interface Installable extends AgentIdentity {
  /** The executable, and the value of `--agent`. */
  name: string;
  /** The remedy when it is not on PATH. */
  install: string;
  /** The variables in which it finds a key. Absent for a program that can use any vendor's. */
  keys?: readonly string[];
}

/** An agent program that serves the Agent Client Protocol when it is given these arguments. */
export interface AcpProgram extends Installable {
  acpArgs: string[];
}

/** An agent program that takes its prompt on standard input and prints one JSON `OutputLine` for each event. */
export interface Program<OutputLine = never> extends Installable {
  reportsDollars: boolean;
  launch(request: ProgramRequest): Launch;
  /** A line in another shape than `OutputLine` may throw a TypeError. That line is then passed over. */
  onLine(line: OutputLine, call: Call): void;
  /** For what a program says only on standard error. */
  onLog?(line: string, call: Call): void;
  onExit?(exit: Exit, call: Call, request: ProgramRequest): void;
}

/** `extraArgs` is what `--agent-arg` adds after the adapter's own arguments. */
export type ProgramRequest = ScratchRequest & { extraArgs: readonly string[] };

interface Launch {
  args: string[];
  /** Laid over the request's environment. */
  env?: Record<string, string | undefined>;
  /** Default: the prompt. */
  input?: string;
}

/** A flag with its value, if there is one and `--agent-arg` has not set that flag. */
export function unlessGiven(flag: string, value: string | undefined, extraArgs: readonly string[]): string[] {
  return value === undefined || extraArgs.some((arg) => arg.split('=')[0] === flag) ? [] : [`${flag}=${value}`];
}
