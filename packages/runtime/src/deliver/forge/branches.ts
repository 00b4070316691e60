import type { PullRequest } from './forge.js';
import type { GitHub } from './github.js';

/** The branch on which a plan is worked on. */
export interface PlanBranch {
  name: string;
  /** Open, or closed without a merge while the branch is still there. */
  request?: PullRequest;
}

/** The first branch for a plan file. Those after it end in `-2`, `-3` and so on. */
export function firstBranchOf(id: string): string {
  return `ralph/${id}`;
}

export function isPlanBranch(name: string): boolean {
  return /^ralph\/[a-z\d-]+-[a-f\d]{4}(-\d+)?$/.test(name);
}

/** Which of a plan file's branches this is, from 1. 0 for any other. */
export function numberOf(branch: string, id: string): number {
  const first = firstBranchOf(id);
  if (branch === first) return 1;
  return branch.startsWith(first) ? Number(/^-([1-9]\d{0,5})$/.exec(branch.slice(first.length))?.[1] ?? 0) : 0;
}

/**
 * A branch is never used again once its pull request is merged: after a squash it would conflict with its own work.
 * So nothing is forced or deleted, and every clone arrives at the same name. The lists hold the branches that exist.
 */
export async function findPlanBranch(
  forge: GitHub,
  id: string,
  { remote, local = [] }: { remote: readonly string[]; local?: readonly string[] },
): Promise<PlanBranch> {
  const nameOf = (number: number): string => firstBranchOf(id) + (number === 1 ? '' : `-${number}`);
  const at = async (number: number): Promise<PlanBranch | undefined> => {
    const name = nameOf(number);
    const request = await forge.pullRequestFor(name);
    const isOver = request?.state === 'merged' || (request?.state === 'closed' && !remote.includes(name));
    return isOver ? undefined : { name, request };
  };

  // Merged branches are often deleted, so the first free name may be far ahead: double the step, then halve it.
  let used = Math.max(1, ...[...remote, ...local].map((name) => numberOf(name, id))) - 1;
  let free = used + 1;
  let found = await at(free);
  for (let step = 1; !found; step *= 2) {
    [used, free] = [free, free + step];
    found = await at(free);
  }
  while (free - used > 1) {
    const middle = Math.floor((used + free) / 2);
    const branch = await at(middle);
    if (branch) [free, found] = [middle, branch];
    else used = middle;
  }
  return found;
}

/** The setting of git's that names the branch from which a plan's own was started. */
export function baseKey(branch: string): string {
  return `branch.${branch}.ralphBase`;
}
