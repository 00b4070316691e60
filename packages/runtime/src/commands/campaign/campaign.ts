import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { RalphError, UsageError } from '../../errors.js';
import type { Repo } from '../../git/git.js';
import { shadowRepository } from '../../git/repo.js';
import type { Options, Settings } from '../../options/options.generated.js';
import { resolveOptions } from '../../options/resolve.js';
import type { Plan } from '../../plan/plan.js';
import { readPlan } from '../../plan/read.js';
import type { Launcher } from '../../process/start.js';
import { withLauncher } from '../../sandbox/open.js';
import type { RunRequest } from '../../session/request.js';
import { Session } from '../../session/session.js';
import { localRoot, planFolder } from '../../record/local/folders.js';
import { holderOf } from '../../record/local/lock.js';
import { stateFilesOf } from '../../record/names.js';
import { alignWithPlan, formatJson, parseProgress } from '../../record/progress.js';
import { isInside, readIfPresent, relativePath } from '../../text/files.js';
import { listSome } from '../../text/words.js';
import { lendCheckTree } from '../../trees/check-tree.js';
import { Verifier } from '../../checks/create.js';
import { readGraph, showProjects } from '../../checks/nx/ask.js';
import { pluginOptions } from '../../checks/nx/workspace.js';
import type { Project, ProjectGraph } from '../../checks/nx/graph.js';
import { pathAmong } from '../../workspace/projects.js';
import { partsIn } from '../../workspace/parts.js';
import { findWorkspace, type Workspace } from '../../workspace/workspace.js';
import { draftProjects, usualNameOf, type Change } from './projects.js';
import { splitOf } from './split.js';
import type { Draft } from './text.js';
import { draftMigrations } from './migrations.js';
import { summaryOf } from './summary.js';

export interface CampaignRequest extends Pick<RunRequest, 'cwd' | 'env' | 'signal'> {
  /** `{project}` and `{projectRoot}` are filled in, here and in `measure` and `codemod`. */
  instruction?: string;
  /** As for `nx run-many`. Default: all. */
  projects?: readonly string[];
  measure?: string;
  codemod?: string;
  /** `owners`, or the number of projects in a plan. */
  split?: string | number;
  /** In place of an instruction: the list that `nx migrate` wrote, or true for migrations.json. */
  migrations?: string | boolean;
  options?: Pick<Options, 'plan' | 'workingDir' | 'sandbox'>;
  /** Has the summary give Nx commands. */
  throughNx?: boolean;
  onMeasured?(project: string, value: number): void;
}

interface Campaign {
  /** Each plan and its progress.json by their absolute paths, where they differ from what is there. */
  files: Map<string, Buffer>;
  /** What remains, what it costs at least, and what to do next. */
  summary: string;
}

type InNx = Workspace & { nxRoot: string };

const LONGEST_INSTRUCTION = 6000;

/** Works out the plan for one change in many projects. It calls no agent, and writes nothing. */
export async function draftCampaign(request: CampaignRequest): Promise<Campaign> {
  const { instruction = '', migrations, split, options, throughNx, env = process.env } = request;
  checkRequest(request);
  const workspace = findWorkspace({ options: { workingDir: options?.workingDir }, cwd: request.cwd, env });
  const { cwd, root, nxRoot } = workspace;
  if (!nxRoot) throw new UsageError(`A campaign needs an Nx workspace, and ${cwd} is in none.`, 'Run this in one.');
  const usual = join(nxRoot, 'campaigns', `${migrations ? 'nx-migrations' : usualNameOf(instruction)}.md`);
  const named = options?.plan === undefined ? usual : resolve(cwd, options.plan);
  const file = split === undefined ? named : named.replace(/\.md$/i, '');
  const path = relativePath(root, file);
  const earlier = earlierPlans(workspace, file, split !== undefined);
  const layers = [{ source: 'nx.json', values: pluginOptions(nxRoot) }, ...workspace.variables];
  const { settings } = resolveOptions(layers, 'plan');

  const list = typeof migrations === 'string' ? pathAmong([cwd, nxRoot], migrations) : join(nxRoot, 'migrations.json');
  const session = new Session({ env, signal: request.signal });
  const surveyed = async (launcher: Launcher): Promise<Draft> => {
    session.launcher = launcher;
    return draftProjects(path, earlier, await survey(session, { ...workspace, nxRoot }, settings, request));
  };
  const forMeasures = request.measure === undefined ? undefined : { ...options };
  const draft = migrations
    ? draftMigrations(path, earlier[0], { root: nxRoot, file: list })
    : await withLauncher(workspace, env, surveyed, forMeasures).finally(() => session.end());

  const changed = draft.plans.filter((plan, at) => !earlier[at]?.bytes.equals(plan.bytes));
  const files = new Map(changed.flatMap((plan) => filesFor(root, plan, draft.counts)));
  return { files, summary: summaryOf(draft, { workspace, settings, file, isNew: files.size > 0, throughNx }) };
}

function checkRequest({ instruction, migrations, measure, codemod, split, projects = [] }: CampaignRequest): void {
  if (migrations && (instruction ?? measure ?? codemod ?? split ?? projects[0]) !== undefined) {
    throw new UsageError('--migrations takes no instruction, and no flag but --plan.', 'Leave the others out.');
  }
  if (!migrations && !instruction?.trim()) {
    throw new UsageError(
      'A campaign needs an instruction.',
      'Say in quotes what to do in each project, or give --migrations.',
    );
  }
  if ((instruction?.length ?? 0) > LONGEST_INSTRUCTION) {
    throw new UsageError(
      `An instruction holds at most ${LONGEST_INSTRUCTION} characters.`,
      'Keep the details in a file, and name it in a short instruction.',
    );
  }
  for (const [flag, command] of Object.entries({ measure, codemod })) {
    if (command !== undefined && !/^.*\S.*$/.test(command.trim()))
      throw new UsageError(`--${flag} must be one line.`, 'Put a longer command in a script.');
  }
  if (split !== undefined && !/^(owners|[1-9]\d*)$/.test(String(split))) {
    throw new UsageError(`--split cannot be "${split}".`, 'Give "owners", or the number of projects in a plan.');
  }
}

/** `file` is a folder where the campaign `isSplit`. */
function earlierPlans({ root, repo }: Workspace, file: string, isSplit: boolean): Plan[] {
  const path = relativePath(root, file);
  if (!(isSplit || /\.md$/i.test(file)) || !isInside(root, file)) {
    throw new UsageError(
      `A campaign cannot be written to ${path}.`,
      'Give --plan a file in the workspace that ends in .md.',
    );
  }
  const parts = partsIn(root, isSplit ? path : path.replace(/\.md$/i, ''));
  if (isSplit ? existsSync(`${file}.md`) : parts.length > 0) {
    throw new UsageError(
      `This campaign was written ${isSplit ? 'without' : 'with'} --split.`,
      'Give the same flags again, or delete its plans and their state to start over.',
    );
  }
  const plans = !isSplit && existsSync(file) ? [readPlan(file, path)] : parts;
  const paths = isSplit ? plans.map((plan) => plan.path) : [path];
  const busy = paths.find((each) => holderOf(planFolder(localRoot(repo, root), each).lock));
  if (busy) throw new RalphError(`A loop is running on ${busy}.`, 'Let it finish, or end it with "ralph cancel".');
  return plans;
}

/** The selected projects, and the way to run a measure as a run would: in a check tree. */
async function survey(
  session: Session,
  workspace: InNx,
  settings: Settings,
  request: CampaignRequest,
): Promise<Change> {
  const { instruction = '', projects = [], measure, codemod, split, onMeasured } = request;
  const { env, launcher, signal } = session;
  const [root, how] = [workspace.nxRoot, { env, launcher, signal }];
  const graph = await readGraph(root, how);
  const patterns = projects.flatMap((list) => list.split(/[\s,]+/)).filter(Boolean);
  const asked = { flags: [`--projects=${patterns.join(',')}`], what: 'which projects those are' };
  const names = patterns.length > 0 ? await showProjects(root, asked, how) : [...graph.keys()];
  const selected = names.sort().flatMap((name) => graph.get(name) ?? []);
  refuseUnmatched(patterns, selected, graph);

  const prefix = relativePath(workspace.root, root);
  const { setupCmd, verifyTimeout: installMs } = settings;
  const needs = { workspace: prefix, usesNx: true, named: [], setupCmd, installMs };
  let lent: Awaited<ReturnType<typeof lendCheckTree>> | undefined;
  const checkout = async (): Promise<Repo> =>
    workspace.repo ?? shadowRepository(workspace.root, localRoot(undefined, workspace.root), env);
  return {
    ...{ instruction, graph, selected },
    measure: measure?.trim(),
    codemod: codemod?.trim(),
    split: split === undefined ? undefined : splitOf(split, workspace, graph),
    async run(command, { name }) {
      const { tree, subject } = (lent ??= await lendCheckTree(session, await checkout(), needs));
      const place = { root: join(tree.root, prefix), env: tree.env, launcher };
      const verifier = new Verifier({ ...place, nx: true, graph, settings });
      // As in the closing, the measures share one tree. Cleaning it for each would take time in the square of its size.
      const found = await tree.read(subject, () => verifier.measure(command, signal));
      if ('value' in found) onMeasured?.(name, found.value);
      return found;
    },
  };
}

/** Nx passes over a name that it does not know, which would leave a project out without a word. */
function refuseUnmatched(patterns: readonly string[], selected: readonly Project[], graph: ProjectGraph): void {
  const isKnown = (word: string): boolean =>
    [...graph.values()].some(({ name, root }) => `${name} ${root}`.toLowerCase().includes(word.toLowerCase()));
  const unknown = patterns.filter((word) => /^[\w@/.-]+$/.test(word) && !isKnown(word));
  if (selected.length > 0 && unknown.length === 0) return;
  const names = unknown.length > 0 ? unknown : patterns;
  throw new UsageError(
    names.length > 0 ? `No project matches ${listSome(names)}.` : 'The workspace has no project.',
    graph.size > 0 ? `Choose from ${listSome([...graph.keys()].sort(), 30)}.` : 'Create one first.',
  );
}

/** The plan, and the progress file by which every command knows it for one. That starts with the measures. */
function filesFor(root: string, plan: Plan, counts: Draft['counts']): [string, Buffer][] {
  const own: [string, Buffer] = [join(root, plan.path), plan.bytes];
  const path = stateFilesOf(plan.path).progress;
  const found = parseProgress(readIfPresent(join(root, path)), path);
  // A run repairs a damaged file, and keeps a copy.
  if (found.fault) return [own];
  const progress = alignWithPlan(found.progress, plan);
  const phases = progress.phases.map((history, at) => {
    const now = counts?.get(plan.phases[at]?.project ?? '');
    return now && !history.done ? { ...history, measure: { first: history.measure?.first ?? now, now } } : history;
  });
  return [own, [join(root, path), Buffer.from(formatJson({ ...progress, phases }))]];
}
