import { createRequire } from 'node:module';
import { delimiter, dirname, relative } from 'node:path';
import type Which from 'which';
import type { Env } from './start.js';

/** The full path of a program on the environment's PATH. */
export function which(program: string, env: Env): string | undefined {
  const { sync } = createRequire(import.meta.url)('which') as typeof Which;
  const path = env.PATH ?? env.Path ?? '';
  // The library also looks in the working folder, where an agent could leave a program of that name.
  const isOnPath = (file: string): boolean =>
    path.split(delimiter).some((folder) => folder !== '' && relative(folder, dirname(file)) === '');
  return sync(program, { path, pathExt: env.PATHEXT, all: true, nothrow: true })?.find(isOnPath);
}
