import { join } from 'node:path';
import { execa, type Options } from 'execa';
import { folderWith } from '../../tools/fixtures/folder.js';
import { installRalph } from './install.js';

let program: string | undefined;

/** The `ralph` program of the packed package, installed outside any fixture. */
export function ralphProgram(): string {
  if (program === undefined) {
    // Deno finds a package's dependencies only beside a package.json, which npm would have left.
    const folder = folderWith({ 'package.json': {} });
    installRalph(folder);
    program = join(folder, 'node_modules', 'ralph', 'dist', 'ralph.js');
  }
  return program;
}

/** Starts the program on Node. Await it for `exitCode`, `stdout`, `stderr` and `all`; it never rejects. */
export function ralph(place: { root: string; env: Record<string, string> }, args: string[], options: Options = {}) {
  return execa(process.execPath, [ralphProgram(), ...args], {
    cwd: place.root,
    extendEnv: false,
    all: true,
    reject: false,
    ...(options.input === undefined && { stdin: 'ignore' }),
    ...options,
    env: { ...place.env, ...options.env },
  });
}
