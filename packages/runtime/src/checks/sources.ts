import { posix } from 'node:path';
import { has } from './manifest.js';
import { pluginsOf, readNxJson } from './nx/workspace.js';
import type { ProjectGraph } from './verifier.js';
import { isPlainSource, isTestCode } from '../workspace/kinds/files.js';

/** Whether these changed files can have altered the projects or their checks. In doubt, they can. */
export function mayAlterChecks(root: string, files: readonly string[], graph: ProjectGraph | undefined): boolean {
  if (files.some((file) => !isPlainSource(file) || !has(root, file))) return true;
  // Outside Nx, a first test brings a check with it.
  if (!graph) return files.some(isTestCode);
  return localPluginFolders(root, graph).some((folder) => files.some((file) => isIn(folder, file)));
}

/** The sources of a plugin in the workspace decide which targets it infers. */
function localPluginFolders(root: string, graph: ProjectGraph): string[] {
  return pluginsOf(readNxJson(root)).flatMap(({ name }) => {
    if (name.startsWith('.'))
      return /\.[mc]?[jt]s$/.test(name) ? posix.dirname(posix.normalize(name)) : posix.normalize(name);
    const owners = [...graph.values()].filter((project) => `/${name}/`.includes(`/${project.name}/`));
    return owners.map((project) => project.root);
  });
}

function isIn(folder: string, file: string): boolean {
  return folder === '.' ? !file.includes('/') : file.startsWith(folder);
}
