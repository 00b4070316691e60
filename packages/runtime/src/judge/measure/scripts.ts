/** Follows a measure's command lines into the scripts that they run. All paths are from the workspace root. */
import { join, posix } from 'node:path';
import { textOnDisk } from '../guards/contents.js';
import { scriptsCalledBy } from '../../workspace/kinds/settings.js';
import { stepsOf } from '../../checks/reached.js';

export interface Followed {
  /** The text of each script by its path, which is empty for a guess that is no file. */
  texts: Map<string, string>;
  /** The command lines, those of shell scripts too, once for each folder in which they may run. */
  steps: ReturnType<typeof stepsOf>;
}

const RELATIVE_IMPORT = /\b(?:from|import|require|source)\s*\(?\s*["']?(\.\.?\/[^\s"';]+)/g;
const PYTHON_IMPORT = /^[ \t]*(?:from ([\w.]+) )?import ([\w., ]+)/gm;
/** How a shell script spells its own folder, or the root. Both are tried. */
const COMPUTED_FOLDER = /\$\(dirname [^)]*\)|\$(?:\w+|\{[^}]*\}|\([^()]*\))(?="?\/)/g;

export function followScripts(root: string, commands: string, folders: readonly string[]): Followed {
  const { texts, steps }: Followed = { texts: new Map(), steps: [] };

  function run(lines: string, start: string, caller?: string): void {
    for (const step of stepsOf(lines, start)) {
      steps.push(step);
      const checking = scriptsCalledBy(step.line);
      for (const called of scriptsCalledBy(step.line, { isTest: true })) {
        const path = posix.join(step.folder, called);
        if (!caller || checking.includes(called) || shareTop(caller, path)) read(path, step.folder);
      }
    }
  }
  function read(path: string, folder: string): void {
    if (texts.has(path) || path.includes('node_modules/')) return;
    const text = textOnDisk(join(root, path));
    texts.set(path, text);
    for (const imported of importsOf(path, text)) if (shareTop(path, imported)) read(imported, folder);
    if (!/\.(ba|z)?sh$/.test(path) && !/^#!.*\b(ba|da|z)?sh\b/.test(text)) return;
    const lines = text.replace(/^\s*#.*|\\\n/gm, '').replace(COMPUTED_FOLDER, '.');
    for (const start of new Set([...folders, folder, posix.dirname(path)]))
      run(lines.replaceAll('\n', ';'), start, path);
  }

  for (const folder of folders) run(commands, folder);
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
