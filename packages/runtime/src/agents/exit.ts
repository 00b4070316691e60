import type { Exit } from '../process/start.js';
import { oneLine } from '../text/words.js';

/** How much of a program's standard error is kept to explain its exit. */
export const STDERR_LIMIT = 16 * 1024;

/** The system, or a shell with code 126 or 127, could not run the program. */
export function neverStarted({ startError, code }: Exit): boolean {
  return startError !== undefined || code === 126 || code === 127;
}

/** How a program ended and the last that it said, in a sentence. */
export function describeExit(name: string, { startError, signal, code }: Exit, stderr: string): string {
  if (startError !== undefined) return `${name} could not be started: ${startError}`;
  const ending = signal ? `was ended by ${signal}` : `exited with code ${code}`;
  const lines = stderr.split('\n').filter((line) => line.trim() !== '' && !/^\s+at /.test(line));
  const words = oneLine(lines.slice(-5).join(' ').slice(-500), 500);
  return words === '' ? `${name} ${ending}.` : `${name} ${ending}: ${words}`;
}
