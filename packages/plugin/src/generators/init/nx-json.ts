import { readJson, readNxJson, type NxJsonConfiguration, type Tree } from '@nx/devkit';
import { appendInJson, setInJson } from '../edit-json.js';

export function registerPlugin(tree: Tree, packageName: string): void {
  const listed = (readNxJson(tree)?.plugins ?? []).map((entry) => (typeof entry === 'string' ? entry : entry.plugin));
  if (listed.includes(packageName)) return;
  adoptInherited(tree, 'plugins');
  appendInJson(tree, 'nx.json', ['plugins'], packageName);
}

/** A key in nx.json hides the whole of that key in the file it `extends`, so it is copied before it is edited. */
export function adoptInherited(tree: Tree, key: keyof NxJsonConfiguration): void {
  const inherited = readNxJson(tree)?.[key];
  if (inherited !== undefined && !(key in readJson(tree, 'nx.json'))) setInJson(tree, 'nx.json', [key], inherited);
}
