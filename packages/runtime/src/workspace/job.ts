import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { AgentRequest } from '../agents/agent.js';
import type { ProjectGraph } from '../checks/nx/graph.js';
import { UsageError } from '../errors.js';
import type { Mode, Role } from '../events.js';
import type { Repo } from '../git/git.js';
import { readHead } from '../git/head.js';
import { findRepo } from '../git/repo.js';
import type { Constraints } from '../judge/guards/constraints.js';
import type { Contract } from '../options/contract.js';
import type { Options, Settings } from '../options/options.generated.js';
import { resolveOptions, type Layer, type Resolved } from '../options/resolve.js';
import { promptPlan } from '../plan/draft.js';
import type { Env } from '../process/start.js';
import { readContract } from '../record/contracts.js';
import { localRoot, planFolder, type PlanFolder } from '../record/local/folders.js';
import { stateFilesOf } from '../record/names.js';
import { filesOf, PlanStore, type Layout } from '../record/store.js';
import type { RunRequest } from '../session/request.js';
import { decodeExactly } from '../text/encoding.js';
import { isInside, relativePath } from '../text/files.js';
import { constraintsFiles, readConstraints } from './constraints.js';
import { locate, type Location } from './locate.js';
import { MODES, type ModeRules } from './modes.js';
import { belongsToAnyLoop, belongsToLoop, contractsOf } from './own-files.js';
import { pathAmong } from './projects.js';
import { uncommittedPaths } from '../git/change.js';

/** What a run was told, before anything is looked up. */
export interface JobRequest extends RunRequest {
  options: Options;
  /** With `workingDir` applied. */
  cwd: string;
  env: Env;
  /** The Nx target whose options count. */
  target: string;
  /** Read the graph even for a prompt that names no project. */
  needsGraph?: boolean;
  /** What a checkpoint holds of the last reply. */
  carried?: string;
}

/** All that is decided before a run touches anything: the plan, where it lies, and every option. */
export interface Job extends Location, Resolved {
  request: JobRequest;
  mode: ModeRules;
  /** HEAD, before anything was read. */
  head?: string;
  /** The plan and its state, as they stand in the user's checkout. */
  store: PlanStore;
  folder: PlanFolder;
  contract: Contract;
  constraints?: Constraints;
  roles: ReadonlySet<Role>;
  /** False runs the reviewer after the checks. */
  reviewsInParallel: boolean;
  /** The `systemPrompt` and `promptStack` options, with their files read. */
  systemPrompt?: AgentRequest['systemPrompt'];
  stack: string[];
  /** The files in the repository that this run prints to. */
  unseen: string[];
  warnings: string[];
}

/** Finds the plan, reads it and the files beside it, and settles every option. It writes nothing. */
export async function readJob(request: JobRequest, graphOf: (nxRoot: string) => Promise<ProjectGraph>): Promise<Job> {
  const { prompt } = request;
  const mode = prompt === undefined ? 'plan' : 'prompt';
  const around = existsSync(request.cwd) ? findRepo(request.cwd, request.env) : undefined;
  const head = around && (await readHead(around)).commit;
  const place = await locate({ ...request, mode }, graphOf);
  const { cwd, root, repo } = place.workspace;
  const given = resolveOptions(place.layers, mode).settings;
  const limits = constraintsFiles(place, place.plan ? [place.plan] : [], given.constraints);
  const drafted = prompt === undefined ? undefined : promptPlan(prompt);
  const store = new PlanStore(root, layoutOf(place, given, limits), drafted);
  const contract = readContract(root, store.layout);
  const { constraints, warnings = [] } = readConstraints(root, limits) ?? {};

  const { settings: stored } = store.state.progress;
  const hasProgress = store.layout.plan !== undefined && store.held.get(stateFilesOf(store.layout.plan).progress);
  const { maxIterationsPerRun: maxPhases, maxFailureRetries: maxFailures } = contract;
  const beside: Layer[] = [
    { source: 'AGENTS.md', values: { maxPhases, maxFailures } },
    { source: 'constraints.json', values: { maxFailures: constraints?.maxFailureRetries } },
    { source: 'progress.json', values: hasProgress ? { maxIterations: stored.max_iterations } : {} },
  ];
  const resolved = resolveOptions([...place.layers, ...beside], mode);
  const settings = { ...gitSettings(resolved, mode), specs: specsFolder(place, given.specs) };
  // In place, another plan that is not committed yet would end up in this plan's pull request.
  if (settings.pr && repo && !settings.worktree) settings.worktree = await holdsOtherPlans(repo, store.layout);

  const roles = new Set<Role>(['coder', ...settings.roles]);
  if (stored.self_critique_enabled === false && resolved.origins.roles?.source === 'default') roles.delete('reviewer');
  if (settings.oracleModel !== undefined || settings.oracleEvery > 0 || settings.oracleOnVerifyFail)
    roles.add('oracle');

  const printed = [settings.logFile, settings.jsonOutput, settings.checkpointFile].filter((path) => path !== undefined);
  const outputs = printed.map((path) => resolve(cwd, path));
  const text = settings.systemPrompt && textOrFile([cwd, place.home], settings.systemPrompt, '--system-prompt');
  return {
    ...{ graph: undefined, project: undefined, ...place },
    ...resolved,
    settings,
    request,
    mode: MODES[mode],
    head,
    store,
    folder: planFolder(localRoot(repo, root), store.layout.plan),
    contract,
    constraints,
    roles,
    reviewsInParallel: stored.subagent_parallel !== false,
    systemPrompt: text === undefined ? undefined : { text, mode: settings.systemPromptMode },
    stack: settings.promptStack.map((item) => textOrFile([cwd, place.home], item, '--prompt-stack')),
    unseen: outputs.filter((path) => isInside(root, path)).map((path) => relativePath(root, path)),
    warnings: [...store.state.plan.warnings, ...store.warnings, ...warnings],
  };
}

function layoutOf(place: Location, settings: Settings, limits: readonly string[]): Layout {
  const { home, plan, project } = place;
  const { cwd, root } = place.workspace;
  const fromRoot = (path: string): string => relativePath(root, path);
  const contracts = plan === undefined ? [] : contractsOf(root, fromRoot(plan));
  const own = fromRoot(join(home, project?.root ?? '.', 'AGENTS.md'));
  const layout = {
    plan: plan && fromRoot(plan),
    planTag: settings.planTag,
    contracts,
    ownContract: contracts.includes(own) ? own : undefined,
    constraints: limits.filter((path) => isInside(root, path)).map(fromRoot),
    scratchpad: settings.planFile && fromRoot(resolve(cwd, settings.planFile)),
  };
  // AGENTS.md is often a link to CLAUDE.md. What Ralph writes through it must not be taken for the agent's work.
  const links = filesOf(layout).flatMap((path) => {
    const target = existsSync(join(root, path)) && realpathSync(join(root, path));
    return target && isInside(root, target) && fromRoot(target) !== path ? [[path, fromRoot(target)] as const] : [];
  });
  return { ...layout, links: Object.fromEntries(links) };
}

/** Worktrees and pushes need commits. Set for a whole workspace, they pass over the runs that make none. */
function gitSettings({ settings, origins }: Resolved, mode: Mode): Settings {
  const { autoCommit, worktree, concurrency, push, pr } = settings;
  const lands = autoCommit && mode === 'plan';
  const unmet = [
    !lands && worktree && 'worktree',
    !lands && concurrency > 1 && 'concurrency',
    !lands && pr && 'pr',
    !autoCommit && push && 'push',
  ] as const;
  const flag = unmet.find((name) => name && origins[name]?.source === 'flag');
  if (flag) {
    const needs = flag === 'push' || mode === 'plan' ? '--auto-commit' : 'a plan';
    throw new UsageError(`--${flag} needs ${needs}.`, `Leave it out, or run with ${needs}.`);
  }
  return {
    ...settings,
    worktree: lands && (worktree || concurrency > 1),
    concurrency: lands ? concurrency : 1,
    push: (autoCommit && push) || (lands && pr),
    pr: lands && pr,
  };
}

async function holdsOtherPlans(repo: Repo, own: Layout): Promise<boolean> {
  const [paths, named] = [await uncommittedPaths(repo), new Map<string, string[]>()];
  return paths.some((path) => !belongsToLoop(own, path) && belongsToAnyLoop(repo.root, path, named));
}

/** From the workspace root, so that it also holds in a worktree. */
function specsFolder({ workspace: { cwd, root }, home }: Location, specs: string | undefined): string | undefined {
  if (specs === undefined) return undefined;
  const path = pathAmong([cwd, home], specs);
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UsageError(`There is no folder ${specs}.`, 'Give --specs a folder that exists.');
  }
  return isInside(root, path) ? relativePath(home, path) || '.' : path;
}

function textOrFile(folders: [string, string], value: string, flag: string): string {
  const path = value.length < 1024 && !/[\n\0]/.test(value) ? pathAmong(folders, value) : '';
  if (existsSync(path) && statSync(path).isFile()) return decodeExactly(readFileSync(path), value).text;
  if (!/^\S+\.(md|markdown|txt)$/i.test(value)) return value;
  throw new UsageError(`There is no file ${value}.`, `Give ${flag} a file that exists, or a text.`);
}
