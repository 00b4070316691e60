import { basename, join } from 'node:path';
import { projectAt } from '../../commands/open-plans.js';
import { findRemote } from '../../deliver/remote/target.js';
import { faultOf } from '../../errors.js';
import type { Repo } from '../../git/git.js';
import { readHead } from '../../git/head.js';
import { isOfPlan, ofLatestPlan, planTrailer, ralphCommits, type RalphCommit } from '../../git/history.js';
import type { Redactor } from '../../output/redact.js';
import { planHome } from '../../plan/find.js';
import { graphOf } from '../../sandbox/open.js';
import type { Env } from '../../process/start.js';
import { readIterations } from '../iterations.js';
import { Notes } from '../local/inbox.js';
import { relativePath } from '../../text/files.js';
import { groupBy } from '../../text/group.js';
import { oneLine, shellWord } from '../../text/words.js';
import type { ProjectGraph } from '../../checks/nx/graph.js';
import { nxCommand } from '../../checks/nx/workspace.js';
import { advise, adviseElsewhere, MERGED, parkedElsewhere, type Spelling } from './advice.js';
import { attemptsOf } from '../../commands/attempts.js';
import { wholeCampaigns } from '../../commands/campaign/status.js';
import type { PlanReport, Report } from './data.js';
import { DIFF_LIMITS, diffOf } from './diffs.js';
import { joinHistory, readLocalRuns, shorten } from './history.js';
import { findLoops, type KnownLoop, type Workspace } from '../../workspace/workspace.js';
import { ralphCommand } from '../../workspace/program.js';
import { renderVerdicts } from './review.js';
import { redactorFor } from '../../workspace/secrets.js';
import { statusOf, storeOf, type LoopStatus } from '../../commands/status.js';
import { isPlanBranch } from '../../deliver/forge/branches.js';
import { standingsOf } from '../../work/parts.js';
import { isClosed } from '../progress.js';

const URGENCY: readonly PlanReport['standing'][] = ['stuck', 'running', 'open', 'waiting', 'done'];
/** In characters. Output beyond this is cut short, oldest first, so that a long history stays a small file. */
const OUTPUT_IN_FULL = 1_000_000;
const OUTPUT_CUT_TO = 600;
/** The report's own fields that hold only Ralph's words, paths and ids. */
const NO_FREE_TEXT = ['standing', 'label', 'command', 'show', 'grade', 'from'];

/** Reads all that the report shows. What cannot be read becomes a warning: the report matters most when something broke. */
export async function gather(found: Workspace, env: Env, readGraph = graphOf): Promise<Report> {
  const { repo, root, nxRoot } = found;
  const loops = findLoops(found);
  const warnings: string[] = [];
  const orWarn = async <T>(read: () => T | Promise<T>): Promise<T | undefined> => {
    try {
      return await read();
    } catch (thrown) {
      const error = faultOf(thrown);
      warnings.push(`${error.message}\n${error.remedy}`);
      return undefined;
    }
  };

  const workspace = nxRoot ?? root;
  const stored = await Promise.all(loops.map(({ plan }) => orWarn(() => readIterations(root, plan))));
  const [since = new Date().toISOString()] = stored.flatMap((iterations) => iterations?.[0]?.startedAt ?? []).sort();
  const [graph, commits = [], attempts = [], head, remote] = await Promise.all([
    nxRoot === undefined ? undefined : orWarn(() => readGraph(found, env)),
    repo && orWarn(() => ralphCommits(repo, since)),
    orWarn(() => attemptsOf(found)),
    repo && orWarn(() => readHead(repo)),
    repo && findRemote(repo, undefined).catch(() => undefined),
  ]);

  const branch = head?.branch?.replace('refs/heads/', '');
  const redactor = redactorFor(found, env);
  const program = ralphCommand(workspace);
  const plans: PlanReport[] = [];
  for (const [at, loop] of loops.entries()) {
    const status = statusOf(found, loop);
    const { state, earlier } = status.error ? {} : storeOf(root, loop.plan);
    warnings.push(...status.warnings);
    // The files and commits of a plan that this one has replaced are still there, until its first run.
    const local = earlier ? undefined : await orWarn(() => readLocalRuns(loop.folder));
    const own = earlier ? [] : ofLatestPlan(commits.filter((commit) => isOfPlan(commit, loop.plan)));
    const work = own.filter(({ kind }) => kind === 'work').reverse();
    const parked = attempts.filter(({ plan }) => plan === loop.plan && !earlier);
    const past = {
      ...joinHistory({ state, stored: (!earlier && stored[at]) || [], local, commits: work, redact: redactor.text }),
      attempts: parked.map((each) => ({ ...each, show: `${program} attempts show ${each.id}` })),
      parkedElsewhere: state ? parkedElsewhere(state.progress, parked, remote) : [],
    };
    const advice = advise(status, past, spellingFor(found, loop, status, graph), new Notes(loop.folder).areWaiting());
    const about = { path: loop.plan, project: loop.project?.name, title: state?.plan.title ?? '' };
    const plan = redactor.data({ ...about, ...advice, ...past }, NO_FREE_TEXT);
    // Cut only now: half a secret would not be found.
    const phases = plan.phases.map((phase) => ({ ...phase, title: oneLine(phase.title, 300) }));
    const campaign = redactor.data(status.campaign ?? undefined, NO_FREE_TEXT);
    plans.push({ ...plan, title: oneLine(plan.title), phases, campaign });
  }
  if (isPlanBranch(branch ?? '')) await orWarn(() => markMerged(found, plans));
  const parts = plans.flatMap(({ path, campaign }) => (campaign ? path : []));
  const campaigns = await orWarn(() => wholeCampaigns(found, parts));
  for (const part of campaigns?.flatMap(({ elsewhere }) => elsewhere) ?? []) {
    const plan = plans.find(({ path, standing }) => path === part.plan && standing === 'open');
    if (plan && !(part.branch && part.branch === branch)) Object.assign(plan, adviseElsewhere(part));
  }
  const latestOf = ({ iterations }: PlanReport): string => iterations.at(-1)?.startedAt ?? '';
  plans.sort((a, b) => urgencyOf(a) - urgencyOf(b) || latestOf(b).localeCompare(latestOf(a)));

  const homeOf = (path: string): string | undefined => graph && projectAt(found, graph, path);
  if (repo) await orWarn(() => addDiffs(repo, plans, commits, { redactor, homeOf }));
  rationOutput(plans);
  renderVerdicts(plans);
  return {
    version: 1,
    workspace: basename(workspace),
    branch,
    createdAt: new Date().toISOString(),
    projects: [...(graph?.values() ?? [])].map(({ name, dependencies }) => ({ name, dependencies })),
    warnings: warnings.map(redactor.text),
    plans,
    ...(campaigns?.length && { campaigns: redactor.data(campaigns) }),
  };
}

/** A pull request's branch holds the other plans as they were when it left its base. */
async function markMerged(workspace: Workspace, plans: readonly PlanReport[]): Promise<void> {
  const open = new Map(plans.filter(({ standing }) => standing === 'open').map((plan) => [plan.path, plan]));
  for (const { base } of await standingsOf(workspace, [...open.keys()])) {
    const plan = open.get(base.plan.path);
    // A phase that the base lacks is new work.
    const known = new Set(base.plan.phases.map(({ title }) => oneLine(title, 300)));
    if (isClosed(base.progress, base.plan) && plan?.phases.every(({ title, done }) => done || known.has(title)))
      Object.assign(plan, MERGED);
  }
}

function spellingFor(found: Workspace, loop: KnownLoop, { lastCommand }: LoopStatus, graph?: ProjectGraph): Spelling {
  const { plan, project } = loop;
  const workspace = found.nxRoot ?? found.root;
  const program = ralphCommand(workspace);
  const path = relativePath(workspace, join(found.root, plan));
  const isOnly = project && findLoops(found).every((loop) => loop.plan === plan || loop.project?.name !== project.name);
  const named = isOnly && !found.named ? ` --project ${shellWord(project.name)}` : ` --plan ${shellWord(path)}`;
  const aim = planHome(path) === '.' && findLoops(found).length === 1 && !found.named ? '' : named;
  const target = project && graph?.get(project.name)?.targets.ralph;
  const option = target?.options?.plan;
  const isTargets =
    typeof option === 'string'
      ? path.endsWith(option)
      : project && join(workspace, planHome(path) ?? path) === project.root;
  const plain =
    project && target && isTargets
      ? `${nxCommand(workspace)} run ${shellWord(`${project.name}:ralph`)}`
      : `${program} run${aim && ` --plan ${shellWord(path)}`}`;
  // The last run's command has its options, and is for the repository's root.
  const way = relativePath(workspace, found.root);
  const isElsewhere = lastCommand && way !== '' && !lastCommand.startsWith(`${nxCommand(workspace)} `);
  return {
    run: isElsewhere ? `(cd ${shellWord(way)} && ${lastCommand})` : (lastCommand ?? plain),
    ralph: (command) => `${program} ${command}${aim}`,
    commits: `git log --stat -F --grep ${shellWord(planTrailer(plan))}`,
  };
}

/** Among plans that stand alike, those with something to look at come first. */
function urgencyOf({ standing, phases }: PlanReport): number {
  return 2 * URGENCY.indexOf(standing) + Number(phases.every(({ concerns }) => concerns.length === 0));
}

/** Where the patches do not all fit, the phases that need a look get theirs first, and then the newest. */
async function addDiffs(
  repo: Repo,
  plans: readonly PlanReport[],
  all: readonly RalphCommit[],
  { redactor, homeOf }: { redactor: Redactor; homeOf(path: string): string | undefined },
): Promise<void> {
  const bySha = new Map(all.map((commit) => [commit.sha.slice(0, 7), commit]));
  const budget = { left: DIFF_LIMITS.report };
  const phases = plans.flatMap(({ path, phases }) => phases.toReversed().map((phase) => ({ path, phase })));
  phases.sort((a, b) => Number(b.phase.concerns.length > 0) - Number(a.phase.concerns.length > 0));
  const uses = phases.flatMap(({ phase: { commits, project } }) =>
    project ? commits.map(({ sha }) => ({ sha, project })) : [],
  );
  const sharers = groupBy(uses, ({ sha }) => sha);
  for (const { path, phase } of phases) {
    // A commit that finishes several projects shows each of them without the others.
    const others = phase.commits.flatMap(({ sha }) => sharers.get(sha) ?? []).map(({ project }) => project);
    const isShown = (file: string): boolean => homeOf(file) === phase.project || !others.includes(homeOf(file) ?? '');
    const commits = phase.commits
      .flatMap(({ sha }) => bySha.get(sha) ?? [])
      .map((each) => ({ ...each, paths: each.paths.filter(isShown) }));
    phase.diff = redactor.data(await diffOf(repo, path, commits, budget), NO_FREE_TEXT);
  }
}

function rationOutput(plans: readonly PlanReport[]): void {
  let left = OUTPUT_IN_FULL;
  const ration = (text: string | undefined): string | undefined => {
    left -= text?.length ?? 0;
    return text && left < 0 ? shorten(text, OUTPUT_CUT_TO) : text;
  };
  const newestFirst = plans.flatMap(({ iterations }) => iterations);
  newestFirst.sort((a, b) => b.startedAt.localeCompare(a.startedAt));
  for (const { named, refusals } of newestFirst) {
    for (const check of named) check.output = ration(check.output);
    for (const refusal of refusals) refusal.detail = ration(refusal.detail);
  }
}
