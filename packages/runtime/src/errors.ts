import type { Stop } from './events.js';

/**
 * A fault that the user can fix. Its message says what is wrong and where,
 * and its remedy what to do next. Any other exception is a bug in Ralph.
 */
export class RalphError extends Error {
  override readonly name: string = 'RalphError';
  readonly remedy: string;

  constructor(message: string, remedy: string, options?: ErrorOptions) {
    super(message, options);
    this.remedy = remedy;
  }
}

/** An unknown option, a bad value or a wrong argument: exit code 2. */
export class UsageError extends RalphError {
  override readonly name: string = 'UsageError';
}

/** The `code` of a system error, such as `ENOENT`. */
export function errorCode(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

const FILE_SYSTEM_REMEDIES: Record<string, string> = {
  ENOSPC: 'Free some disk space, then run again.',
  EDQUOT: 'Free some disk space, then run again.',
  EFBIG: 'Raise the limit on file size, then run again.',
  EACCES: 'Give this user access to it, then run again.',
  EPERM: 'Give this user access to it, then run again.',
  EROFS: 'Work in a writable folder.',
  EIO: 'Check the disk, then run again.',
  EMFILE: 'Raise the limit on open files, then run again.',
  ENOTSUP: 'Work on a file system that has hard links and file modes.',
  ELOOP: 'A link leads back to itself. Remove it, then run again.',
  ENAMETOOLONG: 'Use a shorter path.',
  EISDIR: 'A folder stands where a file belongs. Move it away, then run again.',
  ENOTDIR: 'A file stands where a folder belongs. Move it away, then run again.',
};

/** Returns the error as the user should see it, or undefined for a bug. */
export function asRalphError(error: unknown): RalphError | undefined {
  if (error instanceof RalphError) return error;
  const remedy = FILE_SYSTEM_REMEDIES[errorCode(error) ?? ''];
  if (remedy) return new RalphError(errorMessage(error), remedy, { cause: error });
  // Deno reports a missing permission under this name, and names the flag.
  if (error instanceof Error && error.name === 'NotCapable') {
    return new RalphError(error.message, 'Grant Deno that permission.', { cause: error });
  }
  return undefined;
}

/** Undefined where a file is malformed, for a caller that must work whatever an agent has broken. */
export function unlessRefused<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof RalphError) return undefined;
    throw error;
  }
}

/** Like `asRalphError`, but a bug is thrown again. */
export function faultOf(thrown: unknown): RalphError {
  const error = asRalphError(thrown);
  if (!error) throw thrown;
  return error;
}

/** Ends the run from within an iteration. It is also the reason of the run's abort signal. */
export class Halt extends Error {
  readonly stop: Stop;

  constructor(stop: Stop) {
    super(stop.message);
    this.stop = stop;
  }
}

/** What an error means for the run. A bug in Ralph means nothing, and is for the caller to throw. */
export function stopFor(error: unknown): Stop | undefined {
  if (error instanceof Halt) return error.stop;
  const fault = asRalphError(error);
  const outcome = fault instanceof UsageError ? 'invalid' : 'failed';
  return fault && { outcome, message: fault.message, remedy: fault.remedy };
}
