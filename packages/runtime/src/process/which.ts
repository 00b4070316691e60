import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import type * as Isexe from 'isexe';
import type { Env } from './start.js';

/**
 * The full path of a program on the environment's PATH. The package `which` would also look in the working
 * folder, and it asks for the user's id, so on Deno it finds nothing without --allow-sys.
 */
export function which(program: string, env: Env): string | undefined {
  const { sync: isProgram } = createRequire(import.meta.url)('isexe') as typeof Isexe;
  const pathExt = process.platform === 'win32' ? (env.PATHEXT ?? '.EXE;.CMD;.BAT') : '';
  return (env.PATH ?? env.Path ?? '')
    .split(delimiter)
    .filter((folder) => folder !== '')
    .flatMap((folder) => pathExt.split(';').map((ending) => join(folder, program + ending)))
    .find((path) => isProgram(path, { pathExt, uid: 0, gid: 0, groups: [], ignoreErrors: true }));
}
