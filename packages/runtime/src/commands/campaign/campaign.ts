import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { RalphError, UsageError } from '../../errors.js';
import { shadowRepository } from '../../git/repo.js';
import type { Options, Settings } from '../../options/options.generated.js';
import { resolveOptions } from '../../options/resolve.js';
import type { Plan } from '../../plan/plan.js';
import { readPlan } from '../../plan/read.js';
import type { Env } from '../../process/start.js';
import { withLauncher } from '../../sandbox/open.js';
import { Session } from '../../session/session.js';
import { localRoot, planFolder } from '../../record/local/folders.js';
import { holderOf } from '../../record/local/lock.js';
import { stateFilesOf } from '../../record/names.js';
import { alignWithPlan, formatJson, parseProgress } from '../../record/progress.js';
import { isInside, readIfPresent, relativePath } from '../../text/files.js';
import { listSome } from '../../text/words.js';
import { lendCheckTree } from '../../trees/check-tree.js';
import { createVerifier } from '../../checks/create.js';
import { showProjects } from '../../checks/nx/show.js';
import { pluginOptions, readGraph } from '../../checks/nx/workspace.js';
import type { Project, ProjectGraph } from '../../checks/verifier.js';
import { pathAmong } from '../../workspace/locate.js';
import { findWorkspace, type Workspace } from '../../workspace/workspace.js';
import type { Draft } from './draft.js';
import { draftMigrations } from './migrations.js';
import { draftProjects, usualNameOf } from './projects.js';
import { summaryOf } from './summary.js';

export interface CampaignRequest {
  /** `{project}` and `{projectRoot}` are filled in, here and in `measure`. */
  instruction?: string;
  /** As for `nx run-many`. Default: all. */
  projects?: readonly string[];
  measure?: string;
  /** In place of an instruction: the list that `nx migrate` wrote, or true for migrations.json. */
  migrations?: string | boolean;
  options?: Pick<Options, 'plan' | 'workingDir'>;
  cwd?: string;
  env?: Env;
  signal?: AbortSignal;
  /** Has the summary give Nx commands. */
  throughNx?: boolean;
  /** Called after each measure. */
  onMeasured?(project: string, value: number): void;
}

export interface Campaign {
  /** The plan and its progress.json by their absolute paths, where they differ from what is there. */
  files: Map<string, Buffer>;
  /** What remains, what it costs at least, and what to do next. */
  summary: string;
}

const LONGEST_INSTRUCTION = 6000;

/** Works out a campaign's plan. It calls no agent, and writes nothing. */
export async function draftCampaign(request: CampaignRequest): Promise<Campaign> {
  const { instruction = '', migrations, options, env = process.env } = request;
  checkRequest(request);
  const workspace = findWorkspace({ options: { workingDir: options?.workingDir }, cwd: request.cwd, env });
  const { cwd, root, nxRoot } = workspace;
  if (!nxRoot) throw new UsageError(`A campaign needs an Nx workspace, and ${cwd} is in none.`, 'Run this in one.');
  const usual = join(nxRoot, 'campaigns', `${migrations ? 'nx-migrations' : usualNameOf(instruction)}.md`);
  const file = options?.plan === undefined ? usual : resolve(cwd, options.plan);
  const path = relativePath(root, file);
  const earlier = earlierPlan(workspace, file);
  const { settings } = resolveOptions(
    [{ source: 'nx.json', values: pluginOptions(nxRoot) }, ...workspace.variables],
    'plan',
  );

  const list = typeof migrations === 'string' ? pathAmong([cwd, nxRoot], migrations) : join(nxRoot, 'migrations.json');
  const session = new Session({ env, signal: request.signal });
  const draft = migrations
    ? draftMigrations(path, earlier, { root: nxRoot, file: list })
    : await withLauncher(workspace, env, async (launcher) => {
        session.launcher = launcher;
        const found = await survey(session, { ...workspace, nxRoot }, settings, request);
        return draftProjects(path, earlier, { instruction, ...found });
      }).finally(() => session.end());

  const { plan } = draft;
  const isNew = plan !== undefined && !earlier?.bytes.equals(plan.bytes);
  const files = new Map(isNew ? [[file, plan.bytes], ...progressFile(root, plan, draft.counts)] : []);
  return { files, summary: summaryOf(draft, { workspace, settings, isNew, throughNx: request.throughNx }) };
}

function checkRequest({ instruction, migrations, measure, projects = [] }: CampaignRequest): void {
  if (migrations && (instruction !== undefined || measure !== undefined || projects.length > 0)) {
    throw new UsageError('--migrations takes no instruction, --measure or --projects.', 'Leave them out.');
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
  if (measure !== undefined && !/^.*\S.*$/.test(measure.trim())) {
    throw new UsageError('--measure must be one line that prints a number.', 'Put a longer command in a script.');
  }
}

function earlierPlan({ root, repo }: Workspace, file: string): Plan | undefined {
  const path = relativePath(root, file);
  if (!/\.md$/i.test(file) || !isInside(root, file)) {
    throw new UsageError(
      `A campaign cannot be written to ${path}.`,
      'Give --plan a file in the workspace that ends in .md.',
    );
  }
  if (holderOf(planFolder(localRoot(repo, root), path).lock)) {
    throw new RalphError(`A loop is running on ${path}.`, 'Let it finish, or end it with "ralph cancel".');
  }
  return existsSync(file) ? readPlan(file, path) : undefined;
}

/** The selected projects, and the way to run a measure as a run would: in a check tree. */
async function survey(
  session: Session,
  workspace: Workspace & { nxRoot: string },
  settings: Settings,
  { projects = [], measure, onMeasured }: CampaignRequest,
): Promise<Omit<Parameters<typeof draftProjects>[2], 'instruction'>> {
  const { env, launcher, signal } = session;
  const [root, how] = [workspace.nxRoot, { env, launcher, signal }];
  const graph = await readGraph(root, how);
  const patterns = projects.flatMap((list) => list.split(/[\s,]+/)).filter(Boolean);
  const asked = { flags: [`--projects=${patterns.join(',')}`], what: 'which projects those are' };
  const names = patterns.length > 0 ? await showProjects(root, asked, how) : [...graph.keys()];
  const selected = names.sort().flatMap((name) => graph.get(name) ?? []);
  refuseUnmatched(patterns, selected, graph);

  const prefix = relativePath(workspace.root, root);
  let lent: ReturnType<typeof lendCheckTree> | undefined;
  const lend = async (): ReturnType<typeof lendCheckTree> => {
    const checkout =
      workspace.repo ?? (await shadowRepository(workspace.root, localRoot(undefined, workspace.root), env));
    return lendCheckTree(session, checkout, {
      workspace: prefix,
      usesNx: true,
      named: [],
      installMs: settings.verifyTimeout,
    });
  };
  return {
    graph,
    selected,
    measure: measure?.trim(),
    async run(command, { name }) {
      const { tree, subject } = await (lent ??= lend());
      const verifier = createVerifier({
        root: join(tree.root, prefix),
        env: tree.env,
        nx: true,
        graph,
        settings,
        launcher,
      });
      const found = await tree.run(subject, () => verifier.measure(command, signal));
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

/** By this file every command knows the plan for one. It starts with the measures, for `status` and the report. */
function progressFile(root: string, plan: Plan, counts: Draft['counts']): [string, Buffer][] {
  const path = stateFilesOf(plan.path).progress;
  const found = parseProgress(readIfPresent(join(root, path)), path, new Date());
  // A run repairs a damaged file, and keeps a copy.
  if (found.fault) return [];
  const progress = alignWithPlan(found.progress, plan);
  const phases = progress.phases.map((history, at) => {
    const now = counts?.get(plan.phases[at]?.project ?? '');
    return now && !history.done ? { ...history, measure: { first: history.measure?.first ?? now, now } } : history;
  });
  return [[join(root, path), Buffer.from(formatJson({ ...progress, phases }))]];
}
