import { RalphError } from '../errors.js';

/** Undefined where a file is malformed, for a caller that must work whatever an agent has broken. */
export function unlessRefused<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof RalphError) return undefined;
    throw error;
  }
}
