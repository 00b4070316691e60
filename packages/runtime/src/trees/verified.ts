import type { CheckResult } from '../events.js';
import type { ProjectGraph } from '../checks/nx/graph.js';
import type { Survey } from '../checks/verifier.js';

/**
 * The Nx tasks that have passed since the lane's base last moved from outside. Each landing ran all that its files
 * affect, so an earlier pass of any other task still holds, just as Nx's cache would say.
 */
export interface Verified {
  /** All that these files affect is among `tasks`. */
  files: ReadonlySet<string>;
  tasks: ReadonlyMap<string, CheckResult>;
  /** The last landing passed the closing targets too. */
  closing: boolean;
}

/** What is known once a change has landed on these checks. Nothing, where any of them was red. */
export function verifiedAfter(
  before: Verified | undefined,
  landed: { files: readonly string[]; checks: readonly CheckResult[]; graph?: ProjectGraph; closing: boolean },
): Verified | undefined {
  const { files, checks, graph, closing } = landed;
  if (!graph || checks.some(({ status }) => status === 'failed' || status === 'skipped')) return undefined;
  const latest = new Map(checks.filter(({ project }) => project !== undefined).map((check) => [check.name, check]));
  // Nx vouches for no task that it does not cache, so such a pass holds for its own tree alone.
  const holds = [...(before?.tasks.values() ?? [])].every((task) => latest.has(task.name) || isCached(task, graph));
  const earlier = holds && !before?.closing ? before : undefined;
  return {
    files: new Set([...(earlier?.files ?? []), ...files]),
    tasks: new Map([...(earlier?.tasks ?? []), ...latest]),
    closing,
  };
}

/** The results that stand for the Nx tasks of a final verification, where it would run nothing new. */
export function standingFor(
  verified: Verified | undefined,
  wanted: { files: readonly string[]; survey: Survey },
): CheckResult[] | undefined {
  const { graph, ownChecks } = wanted.survey;
  if (!verified || !graph || !wanted.files.every((file) => verified.files.has(file))) return undefined;
  const ownTasks = ownChecks.filter((name) => [...graph.keys()].some((project) => name.startsWith(`${project}:`)));
  if (!ownTasks.every((name) => verified.tasks.has(name))) return undefined;
  return [...verified.tasks.values()].map(({ name, project }) => ({ name, project, status: 'cached', ms: 0 }));
}

function isCached({ name, project = '' }: CheckResult, graph: ProjectGraph): boolean {
  return graph.get(project)?.targets[name.slice(project.length + 1)]?.cache === true;
}
