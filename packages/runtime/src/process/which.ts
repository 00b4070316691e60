import { createRequire } from 'node:module';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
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

const FIRST_WORD = /^\s*(?:\w+=[^\s"']*\s+)*(?:"([^"$`]+)"|'([^']+)'|([\w./\\:@+-]+))(?:\s|$)/;
const BUILT_IN =
  /^(?:\.|:|case|cd|command|eval|exec|exit|export|for|if|read|set|source|time|trap|ulimit|umask|unset|until|while)$/;

/** The program that a shell command starts with, where there is none of that name. Nothing where only a shell can tell. */
export function missingProgram(commandLine: string, cwd: string, env: Env): string | undefined {
  const program = FIRST_WORD.exec(commandLine)?.slice(1).find(Boolean);
  if (program === undefined || BUILT_IN.test(program) || commandLine.includes('PATH=')) return undefined;
  const path = resolve(cwd, program);
  const searched = program === basename(program) ? env : { ...env, PATH: dirname(path) };
  const endings = /\.\w+$/.test(program) ? { PATHEXT: `;${env.PATHEXT ?? ''}` } : {};
  return which(basename(program), { ...searched, ...endings }) ? undefined : program;
}
