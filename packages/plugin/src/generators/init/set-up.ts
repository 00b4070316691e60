import { join, posix } from 'node:path';
import { globAsync, type Tree } from '@nx/devkit';
import {
  findHashLeaks,
  finishCommand,
  isLoop,
  listSome,
  nxCommand,
  packageNameIn,
  PLAN_GLOB,
  planHome,
  shellWord,
  UsageError,
} from 'nx-ralph/internal';
import { settleChecks } from './checks.js';
import { excludeNamedPlans, keepOutOfHashes } from './hashes.js';
import type { InitOptions } from './init.generated.js';
import { afterEdits } from './after-edits.js';
import { registerPlugin } from './nx-json.js';
import type { Project } from './project.js';
import { scaffoldConstraints, scaffoldPlan, type Scaffold } from './scaffold.js';

export interface Advice {
  warnings: string[];
  /** What Ralph will run. */
  checks: string;
  /** What the user should do now. */
  next: string;
}

/** Makes all of `init`'s changes to the tree. */
export async function setUp(tree: Tree, options: InitOptions, projects: readonly Project[]): Promise<Advice> {
  const packageName = packageNameIn(tree.root);
  const chosen = choose(projects, options);
  registerPlugin(tree, packageName);
  keepOutOfHashes(tree, projects);

  const found = await globAsync(tree, [PLAN_GLOB]);
  const plansOf = (project: Project): string[] => [
    ...namedPlansOf(project),
    ...found.filter((plan) => planHome(plan) === project.root),
  ];
  for (const project of projects.filter((each) => namedPlansOf(each).length > 0)) {
    excludeNamedPlans(tree, project, plansOf(project));
  }

  const scaffold = chosen && scaffoldPlan(tree, chosen, { existing: plansOf(chosen)[0], prd: options.prd });
  if (options.constraints) scaffoldConstraints(tree, scaffold ? posix.dirname(scaffold.plan) : '.');

  const plans = [...projects.flatMap(plansOf), ...(scaffold ? [scaffold.plan] : [])];
  const foreseen = plans.length > 0 ? plans : projects.map(({ root }) => posix.join(root, 'PRD.md'));
  const graph = new Map(projects.map((project) => [project.name, afterEdits(tree, project, foreseen)]));
  const checks = await settleChecks(tree, graph, packageName);
  const leaks = findHashLeaks(tree.root, graph, { plans: foreseen });
  const warnings = [
    scaffold?.state === 'kept' && options.prd !== undefined && `${scaffold.plan} exists, so --prd was not used.`,
    ...leaks.map(({ tasks, fix }) => `Ralph's own writes will re-run ${listSome(tasks, 5)}. ${fix}`),
  ].filter((warning) => typeof warning === 'string');

  const planned = projects.filter((project) => plansOf(project).length > 0).map(({ name }) => name);
  const nx = nxCommand(tree.root);
  const finish = scaffold?.state === 'kept' && finishCommand(join(tree.root, scaffold.plan), tree.root);
  const next = chosen && scaffold ? stepsFor(nx, chosen, scaffold) : firstStep(nx, packageName, planned);
  if (!finish) return { warnings, checks, next };
  const steps = [`  1. Archive it:  ${finish}`, '  2. Run this command again.'];
  return { warnings, checks, next: [`${scaffold.plan} is a closed plan. To start another:`, ...steps].join('\n') };
}

function choose(projects: readonly Project[], { project: name, prd }: InitOptions): Project | undefined {
  const project = projects.find((each) => each.name === name);
  if (project || (name === undefined && prd === undefined)) return project;
  const names = projects.map((each) => each.name).sort();
  throw new UsageError(
    name === undefined ? '--prd needs a project to put the plan in.' : `There is no project "${name}".`,
    names.length > 0 ? `Give --project one of: ${listSome(names, 20)}.` : 'Create a project first.',
  );
}

/** The plans that the `plan` option of the project's loops names, from the workspace root. */
function namedPlansOf({ targets = {} }: Project): string[] {
  return Object.entries(targets)
    .filter(([name, target]) => isLoop(name, target))
    .map(([, { options }]): unknown => options?.plan)
    .filter((plan) => typeof plan === 'string')
    .map((plan) => posix.normalize(plan));
}

function stepsFor(nx: string, { name }: Project, { plan, state }: Scaffold): string {
  const run = `${nx} run ${shellWord(`${name}:ralph`)}`;
  const edit = { template: `Write the phases in ${plan}.`, drafted: `Read ${plan} over.`, kept: `Review ${plan}.` };
  return [
    'Next:',
    `  1. ${edit[state]}`,
    `  2. See what would happen:  ${run} --dry-run`,
    `  3. Start the loop:         ${run}`,
  ].join('\n');
}

function firstStep(nx: string, packageName: string, planned: readonly string[]): string {
  const [first] = planned;
  if (first === undefined) return `Next, give a project a plan:  ${nx} g ${packageName}:init --project=<name>`;
  return `Projects with a plan: ${listSome(planned)}.\nNext, start a loop:  ${nx} run ${shellWord(`${first}:ralph`)}`;
}
