import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { plansIn } from '../plan/find.js';
import { foldersUp } from '../text/files.js';
import { canonical, homeOf, planAmong } from './plan-files.js';
import type { KnownProject } from './projects.js';
import type { Workspace } from './workspace.js';

/**
 * The plan that the options or the current folder point to, for every command alike. It is empty where nothing does,
 * and holds several where a folder has several. A file that an option names may be missing.
 */
export function intendedPlans(workspace: Workspace, projects: readonly KnownProject[]): string[] {
  const { cwd, root, nxRoot, plan, project: name } = workspace;
  const project = name === undefined ? projectAround(cwd, projects) : projects.find((each) => each.name === name);
  if (plan && plan.source !== 'nx.json') {
    // The options of a named project's target rank above variables.
    const ofTarget = name !== undefined && plan.source !== 'flag' ? project?.plan : undefined;
    return [ofTarget ?? planAmong([cwd, nxRoot, project?.root, root], plan.path)];
  }
  const own = project ? usualPlansOf(project) : [];
  if (name !== undefined || own.length > 0) return own;
  const shared = plan && planAmong([nxRoot ?? root], plan.path);
  if (shared && existsSync(shared)) return [shared];
  const nearest = foldersUp(cwd, nxRoot ?? root).find((folder) => plansIn(folder).length > 0);
  return nearest === undefined ? [] : plansIn(nearest).map(canonical);
}

/** What a project's target works on. More than one is a fault, which a run reports. */
export function usualPlansOf({ plan, root }: KnownProject): string[] {
  return plan === undefined ? plansIn(root).map(canonical) : [plan];
}

/** The one project whose options name a plan, or else the one that it lies in. */
export function ownerOf(plan: string, projects: readonly KnownProject[]): KnownProject | undefined {
  const naming = projects.filter(({ plans }) => plans.includes(plan));
  return naming.length === 1 ? naming[0] : projectAround(homeOf(plan) ?? dirname(plan), projects);
}

function projectAround(folder: string, projects: readonly KnownProject[]): KnownProject | undefined {
  const above = new Set(foldersUp(folder));
  return projects.find(({ root }) => above.has(root));
}
