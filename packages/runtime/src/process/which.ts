import { statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Env } from './start.js';

/** The full path of a program on the environment's PATH. */
export function which(program: string, env: Env): string | undefined {
  const windows = process.platform === 'win32';
  const endings = windows ? (env.PATHEXT ?? '.EXE;.CMD;.BAT').split(';') : [''];
  return (env.PATH ?? env.Path ?? '')
    .split(delimiter)
    .filter((folder) => folder !== '')
    .flatMap((folder) => endings.map((ending) => join(folder, program + ending)))
    .find((path) => {
      try {
        const stats = statSync(path);
        return stats.isFile() && (windows || (stats.mode & 0o111) !== 0);
      } catch {
        return false;
      }
    });
}
