import { posix } from 'node:path';
import { TEST_FILE } from './detect.js';
import { has } from './manifest.js';
import { pluginsOf, readNxJson } from './nx/workspace.js';
import type { ProjectGraph } from './verifier.js';

const SOURCE =
  /\.([mc]?[jt]sx?|vue|svelte|astro|html|s?css|less|mdx?|txt|snap|py|go|rs|java|kt|cs|rb|php|swift|[ch](pp)?|sql|graphql|proto|svg|png|jpe?g|webp)$/;
/** Files with a source's ending that plugins, or Ralph's detection, read as configuration. */
const CONFIGURATION =
  /(^|\/)(\.[^/]*(\/|$)|[^/]*\.(config|conf|workspace|preset)\.[^/]*$|(prd\.md|setup\.py|requirements[^/]*|cmakelists\.txt)$)/i;

/** Whether these changed files can have altered the projects or their checks. In doubt, they can. */
export function mayAlterChecks(root: string, files: readonly string[], graph: ProjectGraph | undefined): boolean {
  if (files.some((file) => !SOURCE.test(file) || CONFIGURATION.test(file) || !has(root, file))) return true;
  // Outside Nx, a first test brings a check with it.
  if (!graph) return files.some((file) => TEST_FILE.test(posix.basename(file)));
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
