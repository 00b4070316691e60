import { dirname, join, posix } from 'node:path';
import { has } from '../checks/manifest.js';
import { findVisible } from '../git/visible.js';
import { endsLikeAPlan } from '../plan/find.js';
import { stateFilesOf } from '../record/names.js';
import { filesOf, type Layout } from '../record/store.js';
import { entriesOf, foldersUp, relativePath } from '../text/files.js';
import { isAmongTests } from './kinds/files.js';
import { hasProgress, isEvidentPlan, readProjects } from './projects.js';

const NEVER_A_PLAN = /(^|\/)((package|project|nx|[jt]sconfig[^/]*|[^/]*-lock|\.[^/]*)\.\w+|(README|CHANGELOG)\.md)$/;

/** Whether a file is this loop's, and so not part of a change. All paths here are from the repository's root. */
export function belongsToLoop(layout: Layout, path: string): boolean {
  return ownPathsOf(layout).some((own) => path === own || path.startsWith(`${own}/`));
}

/** A loop's plan, state, rules and scratchpad, and its `.ralph` folder. */
export function ownPathsOf(layout: Layout): string[] {
  const { plan, scratchpad } = layout;
  return [...filesOf(layout), ...(plan ? [stateFilesOf(plan).folder] : []), ...(scratchpad ? [scratchpad] : [])];
}

/** By Nx workspace, the plans that projects' options name. Whoever asks about many files keeps one, to search only once. */
export type NamedPlans = Map<string, string[]>;

/** Whether a file is some loop's plan, its state, or the constraints beside it. */
export function belongsToAnyLoop(root: string, path: string, named: NamedPlans = new Map()): boolean {
  return possiblePlansOf(root, path).some((plan) => isProgressOf(plan, path) || isPlan(root, plan, named));
}

/** The same, for loops that Ralph has begun. */
export function isBegun(root: string, path: string): boolean {
  return possiblePlansOf(root, path).some((plan) => isProgressOf(plan, path) || hasProgress(join(root, plan)));
}

/** By the rules of `findLoops`. It is asked of every change, so it searches the workspace only where it must. */
export function isPlan(root: string, path: string, named: NamedPlans = new Map()): boolean {
  const file = join(root, path);
  const folders = foldersUp(dirname(file), root);
  const nxRoot = folders.findLast((folder) => has(folder, 'nx.json') && !isAmongTests(relativePath(root, folder)));
  const projects = nxRoot ? readProjects(nxRoot, foldersUp(dirname(file), nxRoot)) : [];
  if (isEvidentPlan({ root, nxRoot }, projects, file) || projects.some(({ plans }) => plans.includes(file)))
    return true;
  if (nxRoot === undefined || NEVER_A_PLAN.test(path)) return false;
  const homes = named.has(nxRoot) ? [] : findVisible(undefined, nxRoot, /^(project|package)\.json$/).map(dirname);
  const plans = named.get(nxRoot) ?? readProjects(nxRoot, homes).flatMap((project) => project.plans);
  named.set(nxRoot, plans);
  return plans.includes(file);
}

/** A plan with its state and its contracts. A run adds what its options name. */
export function layoutOf(root: string, plan: string): Layout {
  return { plan, contracts: contractsOf(root, plan), constraints: [] };
}

/** Each place for a plan's AGENTS.md, nearest first. */
export function contractsOf(root: string, plan: string): string[] {
  return foldersUp(dirname(join(root, plan)), root).map((folder) => relativePath(root, join(folder, 'AGENTS.md')));
}

/** The files to which this one would belong if they were plans. It may be one itself, and may have been deleted. */
export function possiblePlansOf(root: string, path: string): string[] {
  const folders = new Set([posix.dirname(path), posix.dirname(path.replace(/(^|\/)\.ralph\/.*/s, '$1.ralph'))]);
  if (folders.size === 1 && !endsLikeAPlan(path) && !/\.txt$/i.test(path)) return [];
  const neighbours = [...folders].flatMap((folder) =>
    entriesOf(join(root, folder)).map(({ name }) => posix.join(folder, name)),
  );
  return [...new Set([path, ...neighbours])].filter((plan) => {
    const constraints = [posix.join(posix.dirname(plan), 'constraints.json')];
    return endsLikeAPlan(plan) && belongsToLoop({ plan, contracts: [], constraints }, path);
  });
}

/** Deleting the progress file does not make a plan new. */
function isProgressOf(plan: string, path: string): boolean {
  return stateFilesOf(plan).progress === path;
}
