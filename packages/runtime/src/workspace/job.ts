import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { UsageError } from '../errors.js';
import type { Mode, Role } from '../events.js';
import { parseConstraints, type Constraints } from '../guard/constraints.js';
import type { Contract } from '../options/contract.js';
import type { Settings } from '../options/options.generated.js';
import { resolveOptions, type Layer, type Resolved } from '../options/resolve.js';
import { promptPlan } from '../plan/draft.js';
import { PlanStore, filesOf, type Layout } from '../state/store.js';
import { readContract } from '../state/contracts.js';
import { stateFilesOf } from '../state/names.js';
import { decode } from '../text/encoding.js';
import { foldersUp, isInside, readIfPresent, relativePath } from '../text/files.js';
import { locate, pathAmong, type Location } from './locate.js';
import { readHead } from '../git/head.js';
import { findRepo } from '../git/repo.js';
import { readGraph } from '../verify/nx/workspace.js';

export type Given = Parameters<typeof locate>[0];
export type Place = Omit<Location, 'workspace' | 'home'> &
  Pick<Location['workspace'], 'cwd' | 'root' | 'repo'> & { workspace: string; head?: string };

export function placeOf({ workspace: { cwd, root, repo }, home, ...rest }: Location): Place {
  return { ...rest, cwd, root, repo, workspace: home };
}

export async function findPlace(given: Given, signal?: AbortSignal): Promise<Place> {
  const repo = existsSync(given.cwd) ? findRepo(given.cwd, given.env) : undefined;
  const head = repo && (await readHead(repo)).commit;
  return { ...placeOf(await locate(given, (root) => readGraph(root, given.env, signal))), head };
}

/** All that is decided before a run touches anything. */
export interface Setup extends Resolved {
  mode: Mode;
  place: Place;
  /** As they stand in the user's checkout. */
  store: PlanStore;
  contract: Contract;
  constraints?: Constraints;
  roles: Set<Role>;
  reviewsInParallel: boolean;
  systemPrompt?: string;
  stack: string[];
  /** The files in the repository that this run prints to. */
  unseen: string[];
  warnings: string[];
}

/** Reads the plan and the files beside it, and settles every option. It writes nothing. */
export function setUp(at: Place | Location, prompt: string | undefined): Setup {
  const place = 'home' in at ? placeOf(at) : at;
  const { cwd, root, workspace } = place;
  const mode = prompt === undefined ? 'plan' : 'prompt';
  const given = resolveOptions(place.layers, mode).settings;
  const store = new PlanStore(root, layoutOf(place, given), prompt === undefined ? undefined : promptPlan(prompt));
  const contract = readContract(root, store.layout);
  const { constraints, warnings } = readConstraints(place, given);

  const { settings: stored } = store.state.progress;
  const hasProgress = store.layout.plan !== undefined && store.held.get(stateFilesOf(store.layout.plan).progress);
  const beside: Layer[] = [
    {
      source: 'AGENTS.md',
      values: { maxPhases: contract.maxIterationsPerRun, maxFailures: contract.maxFailureRetries },
    },
    { source: 'constraints.json', values: { maxFailures: constraints?.maxFailureRetries } },
    { source: 'progress.json', values: hasProgress ? { maxIterations: stored.max_iterations } : {} },
  ];
  const resolved = resolveOptions([...place.layers, ...beside], mode);
  const settings = { ...resolved.settings, ...gitSettings(resolved, mode), specs: specsFolder(place, given.specs) };

  const roles = new Set<Role>(['coder', ...settings.roles]);
  if (stored.self_critique_enabled === false && resolved.origins.roles?.source === 'default') roles.delete('reviewer');
  if (settings.oracleModel !== undefined || settings.oracleEvery > 0 || settings.oracleOnVerifyFail)
    roles.add('oracle');

  const outputs = [settings.logFile, settings.jsonOutput, settings.checkpointFile].flatMap((path) =>
    path === undefined ? [] : resolve(cwd, path),
  );
  return {
    ...resolved,
    settings,
    mode,
    place,
    store,
    contract,
    constraints,
    roles,
    reviewsInParallel: stored.subagent_parallel !== false,
    systemPrompt: settings.systemPrompt && textOrFile([cwd, workspace], settings.systemPrompt, '--system-prompt'),
    stack: settings.promptStack.map((item) => textOrFile([cwd, workspace], item, '--prompt-stack')),
    unseen: outputs.filter((path) => isInside(root, path)).map((path) => relativePath(root, path)),
    warnings: [...store.warnings, ...warnings],
  };
}

function layoutOf(place: Place, settings: Settings): Layout {
  const { cwd, root, workspace, plan, project } = place;
  const fromRoot = (path: string): string => relativePath(root, path);
  const contracts = plan === undefined ? [] : foldersUp(dirname(plan), root).map((folder) => join(folder, 'AGENTS.md'));
  const own = join(workspace, project?.root ?? '.', 'AGENTS.md');
  const layout = {
    plan: plan && fromRoot(plan),
    contracts: contracts.map(fromRoot),
    ownContract: contracts.includes(own) ? fromRoot(own) : undefined,
    constraints: constraintsFiles(place, settings)
      .filter((path) => isInside(root, path))
      .map(fromRoot),
    scratchpad: settings.planFile && fromRoot(resolve(cwd, settings.planFile)),
  };
  // AGENTS.md is often a link to CLAUDE.md. What Ralph writes through it must not be taken for the agent's work.
  const links = filesOf(layout).flatMap((path) => {
    const target = existsSync(join(root, path)) && realpathSync(join(root, path));
    return target && isInside(root, target) && fromRoot(target) !== path ? [[path, fromRoot(target)] as const] : [];
  });
  return { ...layout, links: Object.fromEntries(links) };
}

function constraintsFiles({ cwd, workspace, plan }: Place, { constraints }: Settings): string[] {
  if (constraints !== undefined) return [pathAmong([cwd, workspace], constraints)];
  const folders = new Set([...(plan ? [dirname(plan)] : []), workspace]);
  return [...folders].map((folder) => join(folder, 'constraints.json'));
}

function readConstraints(place: Place, settings: Settings): { constraints?: Constraints; warnings: string[] } {
  for (const path of constraintsFiles(place, settings)) {
    const bytes = readIfPresent(path);
    if (bytes) return parseConstraints(bytes, relativePath(place.root, path));
  }
  if (settings.constraints === undefined) return { warnings: [] };
  throw new UsageError(`There is no file ${settings.constraints}.`, 'Give --constraints a file that exists.');
}

/** Worktrees and pushes need commits. Set for a whole workspace, they pass over the runs that make none. */
function gitSettings({ settings, origins }: Resolved, mode: Mode): Pick<Settings, 'worktree' | 'concurrency' | 'push'> {
  const { autoCommit, worktree, concurrency, push } = settings;
  const lands = autoCommit && mode === 'plan';
  const unmet = [
    !lands && worktree && 'worktree',
    !lands && concurrency > 1 && 'concurrency',
    !autoCommit && push && 'push',
  ] as const;
  const flag = unmet.find((name) => name && origins[name]?.source === 'flag');
  if (flag) {
    const needs = flag === 'push' || mode === 'plan' ? '--auto-commit' : 'a plan';
    throw new UsageError(`--${flag} needs ${needs}.`, `Leave it out, or run with ${needs}.`);
  }
  return {
    worktree: lands && (worktree || concurrency > 1),
    concurrency: lands ? concurrency : 1,
    push: autoCommit && push,
  };
}

/** From the workspace root, so that it also holds in a worktree. */
function specsFolder({ cwd, root, workspace }: Place, specs: string | undefined): string | undefined {
  if (specs === undefined) return undefined;
  const path = pathAmong([cwd, workspace], specs);
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UsageError(`There is no folder ${specs}.`, 'Give --specs a folder that exists.');
  }
  return isInside(root, path) ? relativePath(workspace, path) || '.' : path;
}

function textOrFile(folders: [string, string], value: string, flag: string): string {
  const path = value.length < 1024 && !/[\n\0]/.test(value) ? pathAmong(folders, value) : '';
  if (existsSync(path) && statSync(path).isFile()) return decode(readIfPresent(path) ?? Buffer.alloc(0)).text;
  if (!/^\S+\.(md|markdown|txt)$/i.test(value)) return value;
  throw new UsageError(`There is no file ${value}.`, `Give ${flag} a file that exists, or a text.`);
}
