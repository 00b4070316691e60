import { readJson, readNxJson, type NxJsonConfiguration, type Tree } from '@nx/devkit';
import type { Options } from 'nx-ralph/runtime';
import { appendInJson, setInJson } from '../edit-json.js';

export function registerPlugin(tree: Tree, packageName: string): void {
  if (pluginEntry(tree, packageName).at >= 0) return;
  adoptInherited(tree, 'plugins');
  appendInJson(tree, 'nx.json', ['plugins'], packageName);
}

/** A key in nx.json hides the whole of that key in the file it `extends`, so it is copied before it is edited. */
export function adoptInherited(tree: Tree, key: keyof NxJsonConfiguration): void {
  const inherited = readNxJson(tree)?.[key];
  if (inherited !== undefined && !(key in readJson(tree, 'nx.json'))) setInJson(tree, 'nx.json', [key], inherited);
}

/** The plugin's place among those in nx.json, or -1, and its options where the entry is more than a name. */
export function pluginEntry(tree: Tree, packageName: string): { at: number; options?: Options } {
  const plugins = readNxJson(tree)?.plugins ?? [];
  const at = plugins.findIndex((each) => (typeof each === 'string' ? each : each.plugin) === packageName);
  return { at, options: typeof plugins[at] === 'object' ? (plugins[at].options ?? {}) : undefined };
}
