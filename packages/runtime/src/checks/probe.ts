import type { CheckResult } from '../events.js';
import { amending } from '../process/launcher.js';
import { runTasks } from './nx/tasks.js';
import { targetsOf } from './nx/targets.js';
import { runCheck, runCommand, type CheckLimits } from './shell.js';
import type { WantedChecks } from './survey.js';
import type { Check, ProbeRequest, Survey, NamedCheck } from './verifier.js';

/** Windows allows a command line of 32,767 characters. */
const PROJECTS_PER_CALL = 200;
/** How a check failed is read from its output, where the failure may stand among thousands of passes. */
const OUTPUT_BYTES = 2 * 1024 * 1024;

/** Every check that a tree has, in the order in which they run. */
export function listChecks({ commands, supplied }: WantedChecks, survey: Survey): NamedCheck[] {
  const { checked, targets = [] } = survey.choice ?? {};
  const tasks = [...(checked?.values() ?? [])].flatMap((project) =>
    targetsOf(project, targets).map((target) => ({ name: `${project.name}:${target}`, project: project.name, target })),
  );
  return [...tasks, ...[...(survey.graph ? commands : survey.commands), ...supplied].map((name) => ({ name }))];
}

/** Runs the named checks and no others. On a variant, Nx's cache is neither read nor written. */
export async function runProbe(
  { checks, survey, files, isVariant }: ProbeRequest,
  supplied: readonly Check[],
  given: CheckLimits,
): Promise<CheckResult[]> {
  const launcher = isVariant ? amending(given.launcher, () => ({ purpose: 'experiment' })) : given.launcher;
  const limits = { ...given, launcher, maxBytes: OUTPUT_BYTES };
  const flags = [
    // Old settings on new sources are out of sync by design.
    '--skip-sync',
    ...(isVariant ? ['--skip-nx-cache'] : []),
  ];
  const results: CheckResult[] = [];
  for (const { projects, targets } of callsFor(checks)) {
    if (limits.signal.aborted || !survey.graph) break;
    const args = ['run-many', `--projects=${projects.join(',')}`, ...flags];
    results.push(...(await runTasks({ args, targets }, survey.graph, limits)));
  }

  // A command may call Nx itself. Python trusts its bytecode after an edit of equal size within the same second.
  const env = { ...limits.env, ...(isVariant && { NX_SKIP_NX_CACHE: 'true', PYTHONDONTWRITEBYTECODE: '1' }) };
  for (const { name } of checks.filter(({ project }) => project === undefined)) {
    if (limits.signal.aborted) break;
    const own = supplied.find((check) => check.name === name);
    results.push(await (own ? runCheck(own, files, limits) : runCommand(name, { ...limits, env })));
  }
  return results;
}

/** Nx runs every target for every project, so only projects that want the same targets share a call. */
function callsFor(checks: readonly NamedCheck[]): { projects: string[]; targets: string[] }[] {
  const wanted = new Map<string, string[]>();
  for (const { project, target } of checks)
    if (project !== undefined && target !== undefined) wanted.set(project, [...(wanted.get(project) ?? []), target]);

  const calls: { projects: string[]; targets: string[] }[] = [];
  for (const [project, targets] of wanted) {
    const call = calls.find(
      (each) => String(each.targets) === String(targets) && each.projects.length < PROJECTS_PER_CALL,
    );
    if (call) call.projects.push(project);
    else calls.push({ projects: [project], targets });
  }
  return calls;
}
