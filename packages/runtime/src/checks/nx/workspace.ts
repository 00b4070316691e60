import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import type { Env } from '../../process/start.js';
import { foldersUp } from '../../text/files.js';
import { shellWord } from '../../text/words.js';
import { has, listOf, objectAt, readManifest, type Json } from '../manifest.js';
import { isOwnPackage, packageNameIn } from './ralph.js';
import { nxCommand } from './program.js';

const USUAL_TASKS_AT_ONCE = 3;

/** The nearest folder with an nx.json, at or above `folder` and no higher than `top`. */
export function findNxRoot(folder: string, top?: string): string | undefined {
  return foldersUp(folder, top).find((each) => has(each, 'nx.json'));
}

/** The options of this plugin's entry in nx.json, under whatever name the package is installed. */
export function pluginOptions(root: string, nxJson = readNxJson(root)): Json {
  return pluginsOf(nxJson).find(({ name }) => isOwnPackage(root, name))?.options ?? {};
}

/** The command that gives a project a plan. */
export function initCommand(root: string, project: string): string {
  return `${nxCommand(root)} g ${packageNameIn(root)}:init --project=${shellWord(project)}`;
}

/** nx.json, over the preset that it extends. */
export function readNxJson(root: string): Json {
  const own = readManifest(root, 'nx.json');
  if (typeof own.extends !== 'string') return own;
  try {
    const preset = createRequire(join(root, 'nx.json')).resolve(own.extends);
    return { ...readManifest(dirname(preset), basename(preset)), ...own };
  } catch {
    // Nx reports a missing preset itself, and better.
    return own;
  }
}

/** How many tasks one run of Nx keeps going. */
export function tasksAtOnce(root: string, env: Env): number {
  return Number(env.NX_PARALLEL) || Number(readNxJson(root).parallel) || USUAL_TASKS_AT_ONCE;
}

export function pluginsOf(nxJson: Json): { name: string; options: Json }[] {
  return listOf(nxJson.plugins).map((entry) => ({
    name: typeof entry === 'string' ? entry : String(objectAt(entry).plugin),
    options: objectAt(entry, 'options'),
  }));
}
