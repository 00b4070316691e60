import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import type * as Isexe from 'isexe';
import type { Env } from './start.js';
import { system } from '../system/current.js';

/**
 * The full path of a program on the environment's PATH. The package `which` would also look in the working
 * folder, and it asks for the user's id, so on Deno it finds nothing without --allow-sys.
 */
export function which(program: string, env: Env): string | undefined {
  const { sync: isProgram } = createRequire(import.meta.url)('isexe') as typeof Isexe;
  const pathExt = system.programEndings(env);
  return (env.PATH ?? env.Path ?? '')
    .split(delimiter)
    .filter((folder) => folder !== '')
    .flatMap((folder) => pathExt.split(';').map((ending) => join(folder, program + ending)))
    .find((path) => isProgram(path, { pathExt, uid: 0, gid: 0, groups: [], ignoreErrors: true }));
}

const BUILT_IN =
  /^(?:\.|:|case|cd|command|eval|exec|exit|export|for|if|read|set|source|time|trap|ulimit|umask|unset|until|while)$/;
const INTERPRETER = /^(?:node|tsx|bun|deno|(?:ba|da|z)?sh|python[\d.]*|ruby|perl)(?:\.exe)?$/;
const SCRIPT = /^[^-$~][^:$*]*\.(?:[cm]?[jt]s|sh|py|rb|pl)$/;

/** The program that a command's words start with, or the script right after an interpreter, where that is missing. */
export function missingProgram(words: readonly string[], cwd: string, env: Env): string | undefined {
  const [program = '', script = ''] = words.slice(words.findIndex((word) => !/^(?!PATH=)\w+=/.test(word)));
  // Only a shell can tell what these are.
  if (!/^[^$~*=!]+$/.test(program) || BUILT_IN.test(program)) return undefined;
  const path = resolve(cwd, program);
  const searched = program === basename(program) ? env : { ...env, PATH: dirname(path) };
  const endings = /\.\w+$/.test(program) ? { PATHEXT: `;${env.PATHEXT ?? ''}` } : {};
  if (!which(basename(program), { ...searched, ...endings })) return program;

  const runsScript = INTERPRETER.test(basename(program)) && SCRIPT.test(script);
  // Bash also looks for a script on PATH.
  return runsScript && !existsSync(resolve(cwd, script)) && !which(script, env) ? script : undefined;
}
