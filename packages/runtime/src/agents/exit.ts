import type { Exit } from '../process/start.js';
import { oneLine } from '../text/words.js';
import type { AgentError } from './agent.js';
import { classify, type AgentIdentity } from './failure.js';

/** How much of a program's standard error is kept to explain its exit. */
export const STDERR_LIMIT = 16 * 1024;

export interface Ending {
  exit: Exit;
  stderr: string;
  /** It got as far as speaking its protocol. */
  started: boolean;
}

/** The error for a program that ended with its work unfinished, and named no cause in its protocol. */
export function unexplainedExit(identity: AgentIdentity, { exit, stderr, started }: Ending): AgentError {
  const message = describeExit('The program', exit, stderr);
  // Once it has started, standard error may hold a tool's words, which are no ground to judge on.
  if (started || exit.signal) return { reason: 'fault', message };
  const named = classify({ message }, identity);
  if (!neverStarted(exit) && named.reason !== 'fault') return { ...named, message };
  const remedy = `Check that ${identity.name} runs by itself, is up to date, and accepts each --agent-arg.`;
  return { reason: 'start', message, remedy };
}

/** The system, or a shell with code 126 or 127, could not run the program. */
export function neverStarted({ startError, code }: Exit): boolean {
  return startError !== undefined || code === 126 || code === 127;
}

/** How a program ended and the last that it said, in a sentence. */
export function describeExit(name: string, { startError, signal, code }: Exit, stderr: string): string {
  if (startError !== undefined) return `${name} could not be started: ${startError}`;
  const ending = signal ? `was ended by ${signal}` : `exited${code === 0 ? ' unfinished' : ''} with code ${code}`;
  const lines = stderr.split('\n').filter((line) => line.trim() !== '' && !/^\s+at /.test(line));
  const last = lines.slice(-5).join(' ');
  const words = oneLine(last.length > 500 ? `…${last.slice(-499)}` : last, 500);
  return words === '' ? `${name} ${ending}.` : `${name} ${ending}: ${words}`;
}
