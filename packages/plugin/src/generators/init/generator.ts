import { join, posix } from 'node:path';
import { formatFiles, globAsync, logger, type Tree } from '@nx/devkit';
import {
  findHashLeaks,
  finishCommand,
  formatJson,
  isLoop,
  listSome,
  newPlanFiles,
  nxCommand,
  packageNameIn,
  PLAN_GLOB,
  planHome,
  projectRootTest,
  readJsonFile,
  readTextArgument,
  shellWord,
  UsageError,
} from 'nx-ralph/internal';
import { generator } from '../define.js';
import { registerPlugin } from '../edit-json.js';
import { settleChecks } from './checks.js';
import { keepFromFormatter } from './formatter.js';
import { excludeNamedPlans, keepOutOfHashes } from './hashes.js';
import { afterEdits, readProjects, type Project } from './project.js';
import type { InitOptions } from './init.generated.js';

interface Advice {
  warnings: string[];
  checks: string;
  next: string;
}

/** Limits that ordinary work stays within, with every key there to edit. */
const CONSTRAINTS = {
  version: 1,
  iteration: { maxFilesChanged: 30, maxLinesChanged: 1500 },
  scope: { allowPaths: [], denyPaths: ['.github/'], allowProjects: [], denyProjects: [] },
  dependencies: { allowDependencyChanges: false },
};

interface Scaffold {
  plan: string;
  state: 'template' | 'drafted' | 'kept';
}

export default generator<InitOptions>(async (tree, options) => {
  const { warnings, checks, next } = await setUp(tree, options, await readProjects());
  keepFromFormatter(tree);
  if (!options.skipFormat) await formatFiles(tree);
  for (const warning of warnings) logger.warn(warning);
  return `${checks}\n\n${next}`;
});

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

  const scaffold = chosen && (await scaffoldPlan(tree, chosen, plansOf(chosen)[0], options.prd));
  const limits = posix.join(posix.dirname(scaffold?.plan ?? '.'), 'constraints.json');
  if (options.constraints) writeIfMissing(tree, limits, formatJson(CONSTRAINTS));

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

/** Writes the plan and its progress.json, where they are missing. */
async function scaffoldPlan(tree: Tree, { name, root }: Project, existing?: string, prd?: string): Promise<Scaffold> {
  const plan = existing ?? posix.join(root, 'PRD.md');
  const state = tree.exists(plan) ? 'kept' : prd === undefined ? 'template' : 'drafted';
  // `npx` leaves the folder that the user typed in as INIT_CWD.
  const given =
    state === 'drafted' ? await readTextArgument(prd ?? '', [process.env.INIT_CWD ?? '.', tree.root]) : undefined;
  for (const [path, content] of newPlanFiles(plan, name, given?.text)) writeIfMissing(tree, path, content);
  // Inference cannot see a project that only another plugin makes.
  if (!projectRootTest(tree.root, readJsonFile)(root))
    writeIfMissing(tree, posix.join(root, 'project.json'), formatJson({ name }));
  return { plan, state };
}

function writeIfMissing(tree: Tree, path: string, content: string): void {
  if (!tree.exists(path)) tree.write(path, content);
}
