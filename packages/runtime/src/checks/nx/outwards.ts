import { hasTestName, isLockFile } from '../../workspace/kinds/files.js';
import { listOf, objectAt } from '../manifest.js';
import { dependentsOf, projectOf, tasksOf, type Project, type ProjectGraph } from './graph.js';

/**
 * How to order a change's tasks, so that a failure is heard early.
 * - `together`: so few depend on the change that the agent may as well hear of every failure.
 * - `bail`: one process that stops at a failure. Nx starts with the projects that most others depend on.
 * - `staged`: the changed projects alone, and then the rest in that way.
 */
type Approach = { order: 'together' | 'bail' | 'staged'; changed: string[] };

const OF_ALL_PROJECTS = /^((package|nx|tsconfig\.base)\.json|pnpm-workspace\.yaml)$/;
const FEW_TASKS = 10;
/** From here on, a second process costs less than hashing and starting tasks that a failure would make pointless. */
const MANY_PROJECTS = 40;
/** A change to more than this has no centre to start from. */
const MOST_CHANGED = 20;

export function approachTo(files: readonly string[], graph: ProjectGraph, targets: readonly string[]): Approach {
  const ownerOf = (path: string): string | [] => projectOf(graph, path)?.name ?? [];
  const changed = [...new Set(files.flatMap(ownerOf))];
  const sources = files.filter((path) => !hasTestName(path));
  const reachesAll = sources.some((path) => OF_ALL_PROJECTS.test(path) || (isLockFile(path) && !path.includes('/')));
  const names = reachesAll ? [...graph.keys()] : dependentsOf(graph, sources.flatMap(ownerOf));
  const outer = names.filter((name) => !changed.includes(name)).flatMap((name) => graph.get(name) ?? []);
  if (tasksOf(outer, targets).length <= FEW_TASKS || changed.length > MOST_CHANGED)
    return { order: 'together', changed };

  const isWorthIt = outer.length > MANY_PROJECTS || outer.some((project) => waitsForOthers(project, targets));
  return { order: isWorthIt && changed.length > 0 ? 'staged' : 'bail', changed };
}

/** Nx starts first with tasks that others wait for, so a chain of builds would come before the library's own test. */
function waitsForOthers(project: Project, targets: readonly string[]): boolean {
  return targets
    .flatMap((target) => listOf(project.targets[target]?.dependsOn))
    .some((need) => (typeof need === 'string' ? need.startsWith('^') : objectAt(need).dependencies === true));
}
