import { groupBy } from '../text/group.js';
import { nodeOptionsOf } from './nx/environment.js';
import { ALONE, runTasks, UNCACHED } from './nx/tasks.js';
import { withReports } from './runners/reports.js';
import { runCheck, type CheckLimits } from './shell.js';
import type { Check, NamedCheck, Probed, ProbeRequest } from './verifier.js';

/** Windows allows a command line of 32,767 characters. */
const PROJECTS_PER_CALL = 200;
/** How a check failed is read from its output, where the failure may stand among thousands of passes. */
const OUTPUT_BYTES = 2 * 1024 * 1024;

/** Runs the named checks and no others. Nx's cache is neither read nor written: it knows nothing of single tests. */
export async function runProbe(request: ProbeRequest, supplied: Check[], given: CheckLimits): Promise<Probed[]> {
  const { checks, survey, files, isVariant, mutant } = request;
  // A command may call Nx itself. Python trusts its bytecode after an edit of equal size within the same second.
  const env = { ...given.env, NX_SKIP_NX_CACHE: 'true', PYTHONDONTWRITEBYTECODE: '1' };
  const limits: CheckLimits = { ...given, env, purpose: isVariant ? 'experiment' : 'check', maxBytes: OUTPUT_BYTES };
  // Old settings on new sources are out of sync by design.
  const flags = ['--skip-sync', UNCACHED, ...(mutant === undefined ? [] : [ALONE])];
  const { graph } = survey;
  const results: Probed[] = [];
  // The reports need NODE_OPTIONS, which would keep Nx from loading it, as for Jest with ES modules.
  const optionsOf = (project = '', targets: string[]): string =>
    given.env.NODE_OPTIONS ?? nodeOptionsOf(given.root, graph?.get(project), targets);
  for (const { projects, targets } of callsFor(checks, optionsOf)) {
    if (limits.signal.aborted || !graph) break;
    const args = ['run-many', `--projects=${projects.join(',')}`, ...flags];
    const own = { ...limits, env: { ...env, NODE_OPTIONS: optionsOf(projects[0], targets) } };
    results.push(...(await withReports(request, own, (each) => runTasks({ args, targets }, graph, each))));
  }

  for (const { name } of checks.filter(({ project }) => project === undefined)) {
    if (limits.signal.aborted) break;
    const check = supplied.find((each) => each.name === name) ?? name;
    results.push(...(await withReports(request, limits, async (each) => [await runCheck(check, each, files)])));
  }
  return results;
}

/** Nx runs every target for every project, so only projects that want the same targets and options share a call. */
function callsFor(
  checks: readonly NamedCheck[],
  optionsOf: (project: string, targets: string[]) => string,
): { projects: string[]; targets: string[] }[] {
  const byProject = groupBy(checks, ({ project = '' }) => project);
  const targetsIn = (project = ''): string[] => byProject.get(project)?.flatMap(({ target }) => target ?? []) ?? [];
  const names = [...byProject.keys()].filter(Boolean);
  const batchOf = (name: string): number => Math.floor(names.indexOf(name) / PROJECTS_PER_CALL);
  const calls = groupBy(names, (name) => `${batchOf(name)} ${targetsIn(name)} ${optionsOf(name, targetsIn(name))}`);
  return [...calls.values()].map((projects) => ({ projects, targets: targetsIn(projects[0]) }));
}
