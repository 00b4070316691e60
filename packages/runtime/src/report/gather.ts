import { basename, join } from 'node:path';
import { asRalphError } from '../errors.js';
import { readHead } from '../git/head.js';
import { trailerValue } from '../git/history.js';
import { planHome } from '../plan/find.js';
import { DIRECT } from '../process/launcher.js';
import type { Env } from '../process/start.js';
import { stateFilesOf } from '../state/names.js';
import { decode } from '../text/encoding.js';
import { readIfPresent, relativePath } from '../text/files.js';
import { oneLine, shellWord } from '../text/words.js';
import { nxCommand } from '../verify/nx/program.js';
import { findNxRoot, readGraph } from '../verify/nx/workspace.js';
import type { ProjectGraph } from '../verify/verifier.js';
import { advise, type Spelling } from './advice.js';
import { attemptsOf } from '../commands/attempts.js';
import { workCommits } from './commits.js';
import { parseLog, type Logged } from './committed.js';
import type { PlanReport, Report } from './data.js';
import { joinHistory } from './history.js';
import { findLoops, type KnownLoop } from '../workspace/loops.js';
import type { Workspace } from '../workspace/workspace.js';
import { ralphCommand } from '../workspace/program.js';
import { readRecorded, shorten } from './recorded.js';
import { redactorFor } from '../workspace/secrets.js';
import { storeOf, statusOf } from '../commands/status.js';

const URGENCY: readonly PlanReport['standing'][] = ['stuck', 'running', 'open', 'done'];
/** In characters. Output beyond this is cut short, oldest first, so that a long history stays a small file. */
const OUTPUT_IN_FULL = 1_000_000;
const OUTPUT_CUT_TO = 600;

/** Reads all that the report shows. What cannot be read becomes a warning: the report matters most when something broke. */
export async function gather(found: Workspace, env: Env): Promise<Report> {
  const { repo, root } = found;
  const loops = findLoops(found);
  const warnings: string[] = [];
  const orWarn = async <T>(read: () => T | Promise<T>): Promise<T | undefined> => {
    try {
      return await read();
    } catch (thrown) {
      const error = asRalphError(thrown);
      if (!error) throw thrown;
      warnings.push(`${error.message}\n${error.remedy}`);
      return undefined;
    }
  };

  const nxRoot = findNxRoot(found.cwd, repo?.root);
  const workspace = nxRoot ?? root;
  const logs = loops.map(({ plan }) => readLog(root, plan));
  const since = Math.min(Date.now(), ...logs.map((log) => Date.parse(log[0]?.startedAt ?? '') || Infinity));
  const [graph, commits = [], attempts = [], head] = await Promise.all([
    nxRoot === undefined ? undefined : orWarn(() => readGraph(nxRoot, { env, launcher: DIRECT })),
    repo && orWarn(() => workCommits(repo, since)),
    orWarn(() => attemptsOf(found)),
    repo && orWarn(() => readHead(repo)),
  ]);

  const program = ralphCommand(workspace);
  const plans: PlanReport[] = [];
  for (const [at, loop] of loops.entries()) {
    const status = statusOf(found, loop);
    const state = status.error ? undefined : storeOf(root, loop.plan).state;
    const past = {
      ...joinHistory({
        state,
        committed: logs[at] ?? [],
        recorded: (await orWarn(() => readRecorded(loop.folder))) ?? { iterations: [], ofLastRun: [] },
        commits: commits.filter(({ plan }) => plan === trailerValue(loop.plan)),
      }),
      attempts: attempts
        .filter(({ plan }) => plan === loop.plan)
        .map((each) => ({ ...each, show: `${program} attempts show ${each.id}` })),
    };
    const advice = advise(status, past, spellingFor(loop, { found, workspace, graph, program }));
    plans.push({
      path: loop.plan,
      project: loop.project?.name,
      title: oneLine(state?.plan.title ?? ''),
      ...advice,
      ...past,
    });
  }
  plans.sort(
    (a, b) => URGENCY.indexOf(a.standing) - URGENCY.indexOf(b.standing) || latestOf(b).localeCompare(latestOf(a)),
  );

  const report = redactorFor(found, env).data<Report>({
    version: 1,
    workspace: basename(workspace),
    branch: head?.branch?.replace('refs/heads/', ''),
    createdAt: new Date().toISOString(),
    projects: [...(graph?.values() ?? [])].map(({ name, dependencies }) => ({ name, dependencies })),
    warnings,
    plans,
  });
  rationOutput(report.plans);
  return report;
}

function readLog(root: string, plan: string): Logged[] {
  const bytes = readIfPresent(join(root, stateFilesOf(plan).log));
  return bytes ? parseLog(decode(bytes).text) : [];
}

function spellingFor(
  { plan, project }: KnownLoop,
  { found, workspace, graph, program }: { found: Workspace; workspace: string; graph?: ProjectGraph; program: string },
): Spelling {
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
  return {
    run:
      project && target && isTargets
        ? `${nxCommand(workspace)} run ${shellWord(`${project.name}:ralph`)}`
        : `${program} run${aim && ` --plan ${shellWord(path)}`}`,
    ralph: (command) => `${program} ${command}${aim}`,
    commits: `git log --stat -F --grep ${shellWord(`Ralph-Plan: ${trailerValue(plan)}`)}`,
  };
}

function latestOf({ iterations }: PlanReport): string {
  return iterations.at(-1)?.startedAt ?? '';
}

function rationOutput(plans: readonly PlanReport[]): void {
  let left = OUTPUT_IN_FULL;
  const ration = (text: string | undefined): string | undefined => {
    left -= text?.length ?? 0;
    return text && left < 0 ? shorten(text, OUTPUT_CUT_TO) : text;
  };
  const newestFirst = plans
    .flatMap(({ iterations }) => iterations)
    .sort((a, b) => b.startedAt.localeCompare(a.startedAt));
  for (const { named, refusals } of newestFirst) {
    for (const check of named) check.output = ration(check.output);
    for (const refusal of refusals) refusal.detail = ration(refusal.detail);
  }
}
