import { existsSync, mkdtempSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { agentsOnPath } from '../agents/choose.js';
import { stepsOf } from '../checks/steps.js';
import { faultOf, RalphError } from '../errors.js';
import { git } from '../git/git.js';
import { readOptions } from '../options/environment.js';
import type { Settings } from '../options/options.generated.js';
import { planHome } from '../plan/find.js';
import type { Env } from '../process/start.js';
import { missingProgram } from '../process/which.js';
import { describeRoster, rosterOf } from '../run/agents.js';
import { openSandbox, wantedSandbox, type Wanted } from '../sandbox/open.js';
import type { RunRequest } from '../session/request.js';
import { Session } from '../session/session.js';
import { foldersUp, relativePath } from '../text/files.js';
import { count, listSome } from '../text/words.js';
import { verifierFor } from '../trees/lane.js';
import { staleInstallIn } from '../trees/packages/install.js';
import { treesHomeOf } from '../record/local/folders.js';
import { findHashLeaks } from '../checks/nx/hashes.js';
import { initCommand } from '../checks/nx/workspace.js';
import { readGraph } from '../checks/nx/ask.js';
import type { ProjectGraph } from '../checks/nx/graph.js';
import type { Survey } from '../checks/verifier.js';
import { readJob, type Job } from '../workspace/job.js';
import { UNCHECKED_REMEDY, uncheckedIn } from '../judge/unchecked.js';
import { findLoops, findWorkspace, type Workspace } from '../workspace/workspace.js';

export interface Diagnosis {
  topic: 'runtime' | 'git' | 'folder' | 'sandbox' | 'packages' | 'nx' | 'plan' | 'checks' | 'cache' | 'agent';
  /** A fault keeps a run from working. A warning makes it slower or weaker. */
  status: 'ok' | 'warning' | 'fault';
  message: string;
  remedy?: string;
}

type Request = Pick<RunRequest, 'options' | 'cwd' | 'env'>;
type Finding = Omit<Diagnosis, 'topic'>;

const OLDEST = { Node: '20.19', Deno: '2.0', git: '2.30' };

/** Looks for whatever would keep a run from working, in the way that a run looks. */
export async function diagnose(request: Request = {}): Promise<Diagnosis[]> {
  const session = new Session({ env: request.env });
  return examineAll(session, request)
    .finally(() => session.end())
    .finally(() => session.launcher.sandbox?.close());
}

async function examineAll(session: Session, request: Request): Promise<Diagnosis[]> {
  const { options = {}, env = process.env } = request;
  const workspace = findWorkspace(request);
  const { cwd, root, repo, nxRoot } = workspace;
  const loops = findLoops(workspace);
  const diagnoses: Diagnosis[] = [];
  const examine = async (topic: Diagnosis['topic'], look: () => Finding[] | Promise<Finding[]>): Promise<void> => {
    try {
      diagnoses.push(...(await look()).map((finding) => ({ topic, ...finding })));
    } catch (thrown) {
      const { message, remedy } = faultOf(thrown);
      diagnoses.push({ topic, status: 'fault', message, remedy });
    }
  };

  const { deno, node } = process.versions;
  await examine('runtime', () => [deno ? versionOf('Deno', deno) : versionOf('Node', node)]);
  await examine('git', async () => [
    versionOf('git', /\d[\d.]*\d/.exec(await git({ root, env }, ['--version']))?.[0] ?? '0'),
    ok(repo ? `The repository is ${repo.root}.` : 'There is no repository yet. A run on a plan creates one.'),
  ]);
  await examine('folder', () => writable(workspace, env));
  let wanted: Wanted | undefined;
  await examine('sandbox', async () => {
    wanted = wantedSandbox(workspace, options);
    if (wanted) session.launcher = await openSandbox(workspace, wanted, session.env, session.warn);
    return [
      ok(wanted ? 'The sandbox is on, and starts.' : 'The sandbox is off, so agents and checks have all your rights.'),
    ];
  });
  await examine('packages', () => {
    const stale = staleInstallIn(nxRoot ?? root);
    return stale ? [warning(stale.message, stale.remedy)] : [];
  });
  const mayStartNx = session.launcher.sandbox !== undefined || !wanted?.isAskedFor;

  let graph: ProjectGraph | undefined;
  if (nxRoot && mayStartNx) {
    await examine('nx', async () => {
      graph = await readGraph(nxRoot, { env: session.env, launcher: session.launcher });
      return [ok(`The graph has ${count(graph.size, 'project')}.`)];
    });
  }

  const jobs: Job[] = [];
  if (loops.length === 0) await examine('plan', () => [noPlan(workspace)]);
  for (const loop of nxRoot && !graph ? [] : loops) {
    let job: Job | undefined;
    await examine('plan', async () => {
      const project = graph?.has(loop.project?.name ?? '') ? loop.project?.name : undefined;
      // Outside Nx, the checks run where the command is typed, unless the plan is found by its name.
      const byName = !nxRoot && !workspace.named && planHome(loop.plan) !== undefined;
      const home = byName ? join(root, planHome(loop.plan) ?? '.') : cwd;
      const chosen = { ...options, project, plan: byName ? undefined : join(root, loop.plan) };
      job = await readJob({ options: chosen, cwd: home, env, target: 'ralph' }, async () => graph ?? new Map());
      jobs.push(job);
      const { phases } = job.store.state.plan;
      const done = phases.filter((phase) => phase.done).length;
      return [
        ok(`${loop.plan} has ${count(phases.length, 'phase')}, ${done} done.`),
        ...job.warnings.map((each) => warning(each)),
      ];
    });
    let survey: Survey | undefined;
    await examine('checks', async () =>
      job ? checksOf(job, (survey = await verifierFor(session, job).survey())) : [],
    );
    await examine('cache', () => (job ? leaksOf(job, survey) : []));
  }

  const choices = jobs.length > 0 ? jobs : [readOptions(request)];
  for (const { settings } of choices) await examine('agent', () => [agentOf(settings, env, nxRoot ?? cwd)]);
  const distinct = new Map(diagnoses.map((each) => [JSON.stringify(each), each]));
  return session.redactor.data([...distinct.values()]);
}

function versionOf(program: keyof typeof OLDEST, version: string): Finding {
  const oldest = OLDEST[program];
  if (version.localeCompare(oldest, 'en', { numeric: true }) >= 0) return ok(`${program} ${version}.`);
  throw new RalphError(`${program} ${version} is too old.`, `Install ${program} ${oldest} or later.`);
}

/** Modes say nothing of a full disk or Deno's permissions, so it makes an empty folder, which git does not see. */
function writable({ root, repo }: Workspace, env: Env): Finding[] {
  const trees = treesHomeOf({ env, root });
  for (const folder of [root, repo?.commonDir ?? root, foldersUp(trees).find(existsSync) ?? trees])
    rmdirSync(mkdtempSync(join(folder, '.ralph-doctor-')));
  return [ok(`${root} is writable. Ralph's own trees go in ${trees}.`)];
}

function noPlan({ cwd, nxRoot }: Workspace): Finding {
  const remedy = `Start one with "${initCommand(nxRoot)}", or name one with --plan.`;
  return warning(`There is no plan in ${cwd}, so only a prompt can be run.`, remedy);
}

function checksOf(job: Job, survey: Survey): Finding[] {
  const { plan } = job.store.layout;
  const { ownChecks } = survey;
  const { tests, leftOut } = uncheckedIn(job.home, survey);
  const untested = tests ? [warning(tests, UNCHECKED_REMEDY)] : [];
  if (ownChecks.length > 0)
    return [ok(`${plan} is checked by ${listSome(ownChecks)}. ${leftOut ?? ''}`.trim()), ...untested];
  const remedy = job.settings.verify
    ? 'Add a test target or a test script, or name a command with --verify-cmd. Otherwise the first phase must bring a check.'
    : 'Turn the verify option on.';
  return [warning(`${plan} has no checks.`, remedy), ...untested];
}

function leaksOf({ graph, home, plan }: Job, survey: Survey | undefined): Finding[] {
  if (!graph || plan === undefined) return [];
  const path = relativePath(home, plan);
  const leaks = findHashLeaks(home, graph, { plans: [path], choice: survey?.choice });
  if (leaks.length === 0) return [ok(`No verify task's hash depends on ${path} or its state files.`)];
  return leaks.map(({ tasks, files, fix }) =>
    warning(`The cache of ${listSome(tasks)} is lost whenever Ralph writes ${listSome(files)}.`, fix),
  );
}

function agentOf(settings: Settings, env: Env, cwd: string): Finding {
  const [first] = stepsOf(settings.agentCommand ?? settings.acpCommand ?? '');
  const missing = first?.folder === '.' ? missingProgram(first.words, cwd, env) : undefined;
  if (missing !== undefined) {
    const flag = settings.agentCommand === undefined ? '--acp-command' : '--agent-command';
    throw new RalphError(
      `${flag} starts ${missing}, which is missing or not executable.`,
      `Install it, or correct ${flag}.`,
    );
  }
  const roster = rosterOf(settings, { env });
  const name = describeRoster(roster);
  const installed = agentsOnPath(env).map((agent) => agent.name);
  const chosen = name.replace(roster.main.agent.name, (main) => settings.agentCommand ?? settings.acpCommand ?? main);
  return ok(`A run would use ${chosen}. On PATH: ${listSome(installed) || 'no known agent'}.`);
}

function ok(message: string): Finding {
  return { status: 'ok', message };
}

function warning(message: string, remedy?: string): Finding {
  return { status: 'warning', message, ...(remedy && { remedy }) };
}
