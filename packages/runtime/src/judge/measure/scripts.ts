/** Follows a measure's command lines into the scripts that they run. All paths are from the workspace root. */
import { join, posix } from 'node:path';
import { textOnDisk } from '../guards/contents.js';
import { scriptsRunBy, stepsOf, type ShellStep } from '../../checks/steps.js';

const RELATIVE_IMPORT = /\b(?:from|import|require|source)\s*\(?\s*["']?(\.\.?\/[^\s"';]+)/g;
const PYTHON_IMPORT = /^[ \t]*(?:from ([\w.]+) )?import ([\w., ]+)/gm;
/** How a shell script spells its own folder, or the root. Both are tried. */
const COMPUTED_FOLDER = /\$\(dirname [^)]*\)|\$(?:\w+|\{[^}]*\}|\([^()]*\))(?="?\/)/g;

/** Returns the text of each script, which is empty for a guess that is not a file, and the steps of shell scripts too. */
export function followScripts(
  root: string,
  own: readonly ShellStep[],
  folders: readonly string[],
): { texts: Map<string, string>; steps: ShellStep[] } {
  const [texts, steps] = [new Map<string, string>(), [] as ShellStep[]];

  function run(step: ShellStep, caller?: string): void {
    steps.push(step);
    for (const path of scriptsRunBy(step, { isTest: true }))
      if (!caller || scriptsRunBy(step).includes(path) || shareTop(caller, path)) read(path, step.folder);
  }
  function read(path: string, folder: string): void {
    if (texts.has(path) || path.includes('node_modules/')) return;
    const text = textOnDisk(join(root, path));
    texts.set(path, text);
    for (const imported of importsOf(path, text)) if (shareTop(path, imported)) read(imported, folder);
    if (!/\.(ba|z)?sh$/.test(path) && !/^#!.*\b(ba|da|z)?sh\b/.test(text)) return;
    const lines = text.replace(COMPUTED_FOLDER, '.');
    for (const start of new Set([...folders, folder, posix.dirname(path)]))
      for (const step of stepsOf(lines, start, { isFile: true })) run(step, path);
  }

  for (const step of own) run(step);
  return { texts, steps };
}

/** What lies outside a script's top folder is the code that is being measured. */
function shareTop(script: string, path: string): boolean {
  return posix.dirname(script).split('/')[0] === posix.dirname(path).split('/')[0];
}

/** Each in every way that its file may be spelled. */
function importsOf(path: string, text: string): string[] {
  const folder = posix.dirname(path);
  // A Python script at the root has the source for its neighbours.
  if (path.endsWith('.py') && folder !== '.') {
    return [...text.matchAll(PYTHON_IMPORT)]
      .flatMap(([, from = '', names = '']) => [from, ...names.split(/[, ]+/).map((name) => `${from}.${name}`)])
      .flatMap((name) => [folder, '.'].map((place) => posix.join(place, `${name.replaceAll('.', '/')}.py`)));
  }
  return [...text.matchAll(RELATIVE_IMPORT)].flatMap(([, specifier = '']) => {
    const target = posix.join(folder, specifier);
    return [target, `${target}.js`, `${target.replace(/\.js$/, '')}.ts`];
  });
}
