import prettyMs from 'pretty-ms';
import type { CheckResult } from '../events.js';
import type { Settings } from '../options/options.generated.js';
import { startTimer } from '../process/deadline.js';
import type { Launcher } from '../process/launcher.js';
import type { Env } from '../process/start.js';
import { Failures } from './failures.js';
import { runFixers } from './fixers.js';
import { runCodemod, runMeasure } from './measure.js';
import { runNxChecks } from './nx/checks.js';
import { checkNamedProjects, chooseChecks } from './nx/choice.js';
import { nxEnvironments, type Environments } from './nx/environment.js';
import { dependentsOf, projectOf } from './nx/graph.js';
import { runMigration } from './nx/migrate.js';
import { rerunTask } from './nx/results.js';
import { checkSync } from './nx/sync.js';
import { checkNamedTargets } from './nx/targets.js';
import { readGraph } from './nx/workspace.js';
import { listChecks, runProbe } from './probe.js';
import { runCheck, runCommand, type CheckLimits } from './shell.js';
import { mayAlterChecks } from './sources.js';
import { ownChecksOf, surveyCommands, surveyDetected, surveyNx, type WantedChecks } from './survey.js';
import type { Check, Choice, ProbeRequest, ProjectGraph, Survey, Verifier, VerifyRequest } from './verifier.js';

export interface VerifierSetup {
  /** The workspace root, in the check tree. */
  root: string;
  nx: boolean;
  /** The loop's own project. */
  project?: string;
  /** Just read, so that the first survey starts no process. */
  graph?: ProjectGraph;
  settings: Pick<
    Settings,
    | 'verify'
    | 'verifyTargets'
    | 'closingTargets'
    | 'verifyExclude'
    | 'closingProjects'
    | 'verifyCmd'
    | 'verifyTimeout'
    | 'verifyMaxBytes'
  >;
  env: Env;
  launcher: Launcher;
  checks?: readonly Check[];
  /** The `verify` commands of the plan's phases. */
  ofPhases?: readonly string[];
  /** Output names the work tree in place of the check tree, or an agent would edit the wrong files. */
  shownAs?: { from: string; to: string };
  /** False drops the tests, and keeps the other checks. */
  requireTests?: boolean;
  /** False runs only what the user configured. */
  detect?: boolean;
}

interface Step {
  name: string;
  run(): Promise<CheckResult>;
}

export function createVerifier(setup: VerifierSetup): Verifier {
  const { root, launcher, nx, project, settings, detect = true, requireTests = true } = setup;
  const supplied = settings.verify ? (setup.checks ?? []) : [];
  const closingTargets = settings.verify ? settings.closingTargets : [];
  const wanted: WantedChecks = {
    root,
    closingTargets,
    commands: settings.verify ? settings.verifyCmd : [],
    ofPhases: settings.verify ? [...new Set(setup.ofPhases)] : [],
    supplied: supplied.map(({ name }) => name),
  };
  const choose = (graph: ProjectGraph, earlier?: Choice): Choice | undefined => {
    if (!settings.verify) return undefined;
    const choice = chooseChecks(root, graph, { ...settings, detect, requireTests }, earlier);
    // A check in code may run any project's tests.
    return supplied.length > 0 ? { ...choice, untested: [] } : choice;
  };
  let environments = environmentsOf(setup, setup.graph);
  let surveyed = false;
  /** Surveys that outlived a change to sources, whose imports may have added edges to the graph. */
  const outlived = new WeakSet<Survey>();
  const shown = <T extends object>(result: T): T => {
    const { from = '', to = '' } = setup.shownAs ?? {};
    const { output } = result as { output?: string };
    return output ? { ...result, output: output.split(from).join(to) } : result;
  };

  async function survey(since?: { survey: Survey; files: readonly string[] }, signal?: AbortSignal): Promise<Survey> {
    if (since && !mayAlterChecks(root, since.files, since.survey.graph)) {
      if (since.files.length > 0) outlived.add(since.survey);
      return since.survey;
    }
    const given = surveyed || since ? undefined : setup.graph;
    const graph = nx ? (given ?? (await readGraph(root, { env: environments.checks, launcher, signal }))) : undefined;
    if (!surveyed) {
      // Later on, a missing target is a fault of the change, and the guard's to refuse.
      if (settings.verify && !since) checkNamedTargets(settings.verifyTargets, graph);
      if (!since && (nx || detect)) checkNamedTargets(closingTargets, graph, '--closing-targets');
      if (settings.verify && !since && (nx || detect)) {
        checkNamedProjects(settings.verifyExclude, graph, '--verify-exclude');
        checkNamedProjects(settings.closingProjects, graph, '--closing-projects');
      }
      environments = environmentsOf(setup, graph);
      surveyed = true;
    }
    const own = since ? since.survey.own : project === undefined ? undefined : [project];
    if (graph) return surveyNx(wanted, graph, own, choose(graph, since?.survey.choice));
    if (!settings.verify || !detect || wanted.commands.length > 0) return surveyCommands(wanted);
    return surveyDetected(wanted, { env: setup.env, requireTests, earlier: since?.survey });
  }

  function turnTo(survey: Survey, own: Survey['own']): Survey {
    const ownChecks = survey.choice ? ownChecksOf(wanted, survey.choice, own) : survey.ownChecks;
    const turned = survey.graph ? { ...survey, own, ownChecks } : survey;
    if (outlived.has(survey)) outlived.add(turned);
    return turned;
  }

  /** With `again`, it ends at that check, which gets no cache. */
  async function runAll(request: VerifyRequest, limits: CheckLimits, again?: string): Promise<CheckResult[]> {
    const stale = nx && request.scope === 'baseline' && request.part !== 'own' && outlived.has(request.survey);
    const graph = stale
      ? await readGraph(root, { env: limits.env, launcher, signal: request.signal })
      : request.survey.graph;
    const failures = new Failures(request);
    const { own } = request.survey;
    const choice = stale && graph ? choose(graph, request.survey.choice) : request.survey.choice;
    const tasks = graph &&
      choice && { graph: dueIn(choice, request), whole: graph, targets: choice.targets, own, failures };
    // No earlier result covers the projects that wait for the closing.
    const standing = choice?.atClosing.length ? undefined : request.standing;
    const results = [...(standing ?? (tasks ? await runNxChecks(tasks, request, limits) : []))];
    if (request.part === 'dependents') return results;
    if (failures.stoppedEarly) return withStopNoted(results);
    // A workspace that is out of sync at the start is no reason to stop: the first change brings `nx sync` with it.
    if (graph && request.scope !== 'baseline' && !standing && results.length > 0 && !failures.isCertain)
      results.push(...(await checkSync(graph, limits).then((each) => failures.among(each))));

    const regular = nx ? wanted.commands : request.survey.commands;
    // A command may start Nx too.
    const uncached = { ...limits, env: { ...limits.env, ...(nx && { NX_SKIP_NX_CACHE: 'true' }) } };
    const shellStep = (name: string): Step => ({
      name,
      run: () => runCommand(name, request.fresh || name === again ? uncached : limits),
    });
    const steps: Step[] = [
      ...[...new Set(regular)].map(shellStep),
      ...supplied.map((check) => ({ name: check.name, run: () => runCheck(check, request.files, limits) })),
      ...[...new Set(request.commands)].filter((command) => !regular.includes(command)).map(shellStep),
    ];
    for (const [at, { name, run }] of steps.entries()) {
      limits.onStep?.({ what: 'command', at: at + 1, of: steps.length, name });
      // Out of time, a check has not passed either.
      const result: CheckResult = limits.signal.aborted
        ? { name, status: 'failed', ms: 0, output: `It never started. ${String(limits.signal.reason)}` }
        : await run();
      results.push(...failures.among([result]));
      if (name === again) return results;
    }
    if (!tasks || !request.closing || failures.isCertain) return results;

    // An end-to-end project depends on the one that it tests.
    const around = { ...tasks, targets: closingTargets, own: own && [...own, ...dependentsOf(tasks.graph, own)] };
    const last = await runNxChecks(around, { ...request, scope: 'final', stopsEarly: false }, limits);
    const news = last.filter(({ name, status }) => status !== 'cached' || !results.some((each) => each.name === name));
    return [...results.filter(({ name }) => !news.some((each) => each.name === name)), ...news];
  }

  async function verify(request: VerifyRequest): Promise<CheckResult[]> {
    if (!settings.verify) return [];
    return (await withinLimits(request.signal, (limits) => runAll(request, { ...limits, onStep: request.onStep }))).map(
      shown,
    );
  }

  async function rerun(check: CheckResult, request: VerifyRequest): Promise<CheckResult | undefined> {
    const { graph } = request.survey;
    const result = await withinLimits(request.signal, async (limits) => {
      if (graph && check.project !== undefined) return rerunTask(check, graph, limits);
      // Nothing declares what a command needs, so all that came before it runs first.
      const before = { ...request, stopsEarly: false, closing: false, fresh: false, onFailure: undefined };
      return (await runAll(before, limits, check.name)).find(({ name }) => name === check.name);
    });
    return result && shown(result);
  }

  async function probe(request: ProbeRequest): ReturnType<Verifier['probe']> {
    return timed(request.signal, async (limits) => {
      const results = await runProbe(request, supplied, limits);
      return { results: results.map(shown), timedOut: limits.signal.aborted };
    });
  }

  async function withinLimits<T>(cancel: AbortSignal, run: (limits: CheckLimits) => Promise<T>): Promise<T> {
    const result = await timed(cancel, run);
    cancel.throwIfAborted();
    return result;
  }

  async function timed<T>(cancel: AbortSignal, run: (limits: CheckLimits) => Promise<T>): Promise<T> {
    const limit = new AbortController();
    const reason = `Verification timed out after ${prettyMs(settings.verifyTimeout)} (--verify-timeout).`;
    const timer = startTimer(settings.verifyTimeout, () => limit.abort(reason));
    const signal = AbortSignal.any([cancel, limit.signal]);
    try {
      return await run({ root, env: environments.checks, launcher, maxBytes: settings.verifyMaxBytes, signal });
    } finally {
      timer.stop();
    }
  }

  return {
    root,
    survey,
    turnTo,
    verify,
    rerun,
    fix: (request, signal) => withinLimits(signal, (limits) => runFixers(request, limits)),
    list: (survey) => listChecks(wanted, survey),
    probe,
    migrate: (id, signal) => withinLimits(signal, (limits) => runMigration(id, limits)).then(shown),
    codemod: (command, signal) => withinLimits(signal, (limits) => runCodemod(command, limits)).then(shown),
    measure: (command, signal) => withinLimits(signal, (limits) => runMeasure(command, limits)).then(shown),
  };
}

/** The tasks that this verification may run. Until the closing, `atClosing` projects count only if they are worked on. */
function dueIn({ checked, atClosing }: Choice, { scope, closing, files, survey }: VerifyRequest): ProjectGraph {
  if (scope === 'final' || closing || atClosing.length === 0) return checked;
  const worked = new Set([...(survey.own ?? []), ...files.map((file) => projectOf(checked, file)?.name)]);
  const waits = (name: string): boolean => atClosing.includes(name) && !worked.has(name);
  return new Map([...checked].map(([name, project]) => [name, waits(name) ? { ...project, targets: {} } : project]));
}

/** The agent must not take the failures that it is shown for all that there are. */
function withStopNoted(results: CheckResult[]): CheckResult[] {
  const first = results.find(({ status }) => status === 'failed');
  const note = 'Ralph stopped early, so the other checks that the change affects may fail too.';
  return results.map((each) => (each === first ? { ...each, output: `${each.output ?? ''}\n${note}` } : each));
}

function environmentsOf(setup: VerifierSetup, graph: ProjectGraph | undefined): Environments {
  if (setup.nx) return nxEnvironments(setup, graph);
  // Bytecode would litter the change, and Python trusts it after an edit of equal size within the same second.
  const env = { PYTHONDONTWRITEBYTECODE: '1', ...setup.env };
  return { checks: env, agents: env };
}
