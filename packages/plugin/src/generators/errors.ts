import { RalphError } from 'nx-ralph/runtime';

/** Nx prints an error's message and nothing else of it. */
export function withRemedy<T>(generate: () => Promise<T>): Promise<T> {
  return generate().catch((error: unknown) => {
    throw error instanceof RalphError ? new Error(`${error.message} ${error.remedy}`, { cause: error }) : error;
  });
}
