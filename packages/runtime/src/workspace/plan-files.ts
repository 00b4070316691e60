import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { endsLikeAPlan, planHome } from '../plan/find.js';
import { stateFilesOf } from '../record/names.js';
import { relativePath } from '../text/files.js';
import { isAmongTests } from './kinds/files.js';

/** Where a file counts as a plan for its name alone. */
export interface PlanHomes {
  root: string;
  nxRoot?: string;
  isProjectRoot(folder: string): boolean;
}

/** Whether a file is a plan with no option to name it. Paths are absolute here, and the file need not exist. */
export function isEvidentPlan({ root, nxRoot, isProjectRoot }: PlanHomes, path: string): boolean {
  if (hasProgress(path)) return true;
  const home = homeOf(path);
  if (home === undefined) return false;
  // Elsewhere a PRD.md is more often a document or a fixture, and a prd.json the settings for production.
  if (nxRoot) return home === nxRoot || isProjectRoot(home);
  return home === root || (/\.md$/i.test(path) && !isAmongTests(relativePath(root, home)));
}

/** `tasks.progress.json` tells that `tasks.md` is a plan, even in a fresh clone. */
export function hasProgress(path: string): boolean {
  return endsLikeAPlan(path) && existsSync(stateFilesOf(path.replaceAll('\\', '/')).progress);
}

/** The folder whose plan a file is by its name. */
export function homeOf(path: string): string | undefined {
  const home = planHome(path.replaceAll('\\', '/'));
  return home && resolve(home);
}

/** A plan from an option: in the first of these folders that has it, or else in the first. */
export function planAmong(folders: readonly [string, ...(string | undefined)[]], path: string): string {
  const found = folders.flatMap((folder) => (folder === undefined ? [] : resolve(folder, path))).find(existsSync);
  return found === undefined ? resolve(folders[0], path) : canonical(found);
}

/** One path for a plan, however it was reached. A link with a plan's name stands, unless the state lies by its target. */
export function canonical(path: string): string {
  if (!existsSync(path)) return path;
  const [entry, target] = [join(realpathSync(dirname(path)), basename(path)), realpathSync(path)];
  return homeOf(entry) !== undefined && (hasProgress(entry) || !hasProgress(target)) ? entry : target;
}
