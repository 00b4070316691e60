import prettyMs from 'pretty-ms';
import type { CheckResult } from '../events.js';
import type { Settings } from '../options/options.generated.js';
import { startTimer } from '../process/deadline.js';
import type { Launcher } from '../process/launcher.js';
import type { Env } from '../process/start.js';
import { Failures } from './failures.js';
import { runFixers, type Fixed, type FixRequest } from './fixers.js';
import { runCodemod, runMeasure } from './measure.js';
import { runNxChecks } from './nx/checks.js';
import { checkWishes, chooseChecks } from './nx/choice.js';
import { nxEnvironments } from './nx/environment.js';
import { dependentsOf, projectOf } from './nx/graph.js';
import { runMigration } from './nx/migrate.js';
import { rerunTask } from './nx/results.js';
import { checkSync } from './nx/sync.js';
import { readGraph } from './nx/ask.js';
import { runProbe } from './probe.js';
import { runCheck, type CheckLimits } from './shell.js';
import { mayAlterChecks } from './sources.js';
import { ownChecksOf, surveyCommands, surveyNx, type WantedChecks } from './survey.js';
import type {
  Check,
  Choice,
  NamedCheck,
  Probed,
  ProbeRequest,
  ProjectGraph,
  Survey,
  VerifyRequest,
} from './verifier.js';
import { detectChecks } from './detect.js';

export interface VerifierSetup {
  /** The workspace root, in the check tree. */
  root: string;
  nx: boolean;
  /** The loop's own project. */
  project?: string;
  /** Just read, so that the first survey starts no process. */
  graph?: ProjectGraph;
  settings: Settings;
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

/** Enough for the end of what a measure, a codemod or a migration prints. */
const STEP_BYTES = 4000;

/** Runs the checks of one loop in one working tree. It reports what happened; the loop decides what that means. */
export class Verifier {
  readonly root: string;
  readonly #setup: VerifierSetup & { detect: boolean; requireTests: boolean };
  readonly #wanted: WantedChecks;
  /** Surveys that outlived a change to sources, whose imports may have added edges to the graph. */
  readonly #outlived = new WeakSet<Survey>();
  #env: Env;
  #hasSurveyed = false;

  constructor({ detect = true, requireTests = true, ...setup }: VerifierSetup) {
    const { root, settings, ofPhases, checks = [] } = setup;
    const { closingTargets, verifyCmd: commands } = settings;
    this.root = root;
    this.#setup = { ...setup, detect, requireTests, checks: settings.verify ? checks : [] };
    this.#wanted = settings.verify
      ? { root, closingTargets, commands, ofPhases: [...new Set(ofPhases)], supplied: checks.map(({ name }) => name) }
      : { root, closingTargets: [], commands: [], ofPhases: [], supplied: [] };
    this.#env = environmentOf(setup, setup.graph);
  }

  /**
   * Looks at the tree as it is now. Given an earlier survey and the files changed since, it returns that survey where
   * those files cannot have altered it. Throws a RalphError when the project graph is broken.
   */
  async survey(since?: { survey: Survey; files: readonly string[] }, signal?: AbortSignal): Promise<Survey> {
    const { root, launcher, nx, project, settings, detect, requireTests } = this.#setup;
    const wanted = this.#wanted;
    if (since && !mayAlterChecks(root, since.files, since.survey.graph)) {
      if (since.files.length > 0) this.#outlived.add(since.survey);
      return since.survey;
    }
    const given = this.#hasSurveyed || since ? undefined : this.#setup.graph;
    const graph = nx ? (given ?? (await readGraph(root, { env: this.#env, launcher, signal }))) : undefined;
    if (!this.#hasSurveyed) {
      // Later on, a missing target is a fault of the change, and the guard's to refuse.
      if (settings.verify && !since)
        checkWishes(nx || detect ? settings : { verifyTargets: settings.verifyTargets }, graph);
      this.#env = environmentOf(this.#setup, graph);
      this.#hasSurveyed = true;
    }
    const own = since ? since.survey.own : project === undefined ? undefined : [project];
    if (graph) return surveyNx(wanted, graph, own, this.#choose(graph, since?.survey.choice));
    if (!settings.verify || !detect || wanted.commands.length > 0) return surveyCommands(wanted);
    const found = detectChecks(this.#setup, since?.survey.commands).filter(
      ({ kind }) => requireTests || kind !== 'test',
    );
    return surveyCommands({ ...wanted, commands: found.map(({ command }) => command) });
  }

  /** The same survey, with these projects as the loop's own. The surveys that follow from it keep them. */
  turnTo(survey: Survey, own: Survey['own']): Survey {
    const ownChecks = survey.choice ? ownChecksOf(this.#wanted, survey.choice, own) : survey.ownChecks;
    const turned = survey.graph ? { ...survey, own, ownChecks } : survey;
    if (this.#outlived.has(survey)) this.#outlived.add(turned);
    return turned;
  }

  /** Every check that the surveyed tree has, in the order in which they run. */
  list(survey: Survey): NamedCheck[] {
    const others = [...this.#commandsOf(survey), ...this.#wanted.supplied];
    return [...(survey.choice?.tasks ?? []), ...others.map((name) => ({ name }))];
  }

  /** Rejects with the signal's reason when it is aborted, so that half a verification never looks like a pass. */
  async verify(request: VerifyRequest): Promise<CheckResult[]> {
    if (!this.#setup.settings.verify) return [];
    const { signal, onStep } = request;
    return (await this.#within(signal, (limits) => this.#runAll(request, { ...limits, onStep }))).map(this.#shown);
  }

  /** Runs one check of a verification again, without the cache, after whatever may build for it. */
  async rerun(check: CheckResult, request: VerifyRequest): Promise<CheckResult | undefined> {
    const { graph } = request.survey;
    const result = await this.#within(request.signal, async (limits) => {
      if (graph && check.project !== undefined) return rerunTask(check, graph, limits);
      // Nothing declares what a command needs, so all that came before it runs first.
      const before = { ...request, stopsEarly: false, closing: false, fresh: false, onFailure: undefined };
      return (await this.#runAll(before, limits, check.name)).find(({ name }) => name === check.name);
    });
    return result && this.#shown(result);
  }

  /** Runs a few checks for an experiment. Once it has `timedOut`, or its signal has aborted, the results say nothing. */
  probe(request: ProbeRequest): Promise<{ results: Probed[]; timedOut: boolean }> {
    return this.#timed(request.signal, async (limits) => {
      const results = await runProbe(request, this.#setup.checks ?? [], limits);
      return { results: results.map(this.#shown), timedOut: limits.signal.aborted };
    });
  }

  /** Runs the commands that fix a change before it is judged. */
  fix(request: FixRequest, signal: AbortSignal): Promise<Fixed> {
    return this.#within(signal, (limits) => runFixers(request, limits));
  }

  /** Runs a phase's `measure` as a check is run, even where checks are off. */
  measure = this.#asStep(runMeasure);
  /** The same for a phase's `codemod`. */
  codemod = this.#asStep(runCodemod);
  /** The same for the generator of an Nx migration, `package:name`. */
  migrate = this.#asStep(runMigration);

  #asStep<T extends object>(run: (what: string, limits: CheckLimits) => Promise<T>) {
    return (what: string, signal: AbortSignal): Promise<T> =>
      this.#within(signal, (limits) => run(what, { ...limits, maxBytes: STEP_BYTES })).then(this.#shown);
  }

  #choose(graph: ProjectGraph, earlier?: Choice): Choice | undefined {
    const { root, settings, detect, requireTests } = this.#setup;
    if (!settings.verify) return undefined;
    const choice = chooseChecks(root, graph, { ...settings, detect, requireTests }, earlier);
    // A check in code may run any project's tests.
    return this.#wanted.supplied.length > 0 ? { ...choice, untested: [] } : choice;
  }

  /** In Nx, the survey's commands also tell an agent how to run the tasks. */
  #commandsOf({ graph, commands }: Survey): readonly string[] {
    return graph ? this.#wanted.commands : commands;
  }

  /** With `again`, it ends at that check, which gets no cache. */
  async #runAll(request: VerifyRequest, limits: CheckLimits, again?: string): Promise<CheckResult[]> {
    const { root, launcher, nx, checks: supplied = [] } = this.#setup;
    const { survey, scope, signal } = request;
    const stale = nx && scope === 'baseline' && request.part !== 'own' && this.#outlived.has(survey);
    const graph = stale ? await readGraph(root, { env: limits.env, launcher, signal }) : survey.graph;
    const failures = new Failures(request);
    const { own } = survey;
    const choice = stale && graph ? this.#choose(graph, survey.choice) : survey.choice;
    const tasks = graph &&
      choice && { graph: dueIn(choice, request), whole: graph, targets: choice.targets, own, failures };
    // No earlier result covers the projects that wait for the closing.
    const standing = choice?.atClosing.length ? undefined : request.standing;
    const results = [...(standing ?? (tasks ? await runNxChecks(tasks, request, limits) : []))];
    if (request.part === 'dependents') return results;
    if (failures.stoppedEarly) return withStopNoted(results);
    // A workspace that is out of sync at the start need not stop the run: the first change brings `nx sync` with it.
    if (graph && scope !== 'baseline' && !standing && results.length > 0 && !failures.isCertain)
      results.push(...failures.among(await checkSync(graph, limits)));

    // A command may start Nx too.
    const uncached = { ...limits, env: { ...limits.env, ...(nx && { NX_SKIP_NX_CACHE: 'true' }) } };
    const steps = [...new Set([...this.#commandsOf(survey), ...supplied, ...(request.commands ?? [])])];
    for (const [at, step] of steps.entries()) {
      const name = typeof step === 'string' ? step : step.name;
      limits.onStep?.({ what: 'command', at: at + 1, of: steps.length, name });
      // Out of time, a check has not passed either.
      const result: CheckResult = limits.signal.aborted
        ? { name, status: 'failed', ms: 0, output: `It never started. ${String(limits.signal.reason)}` }
        : await runCheck(step, request.files, request.fresh || name === again ? uncached : limits);
      results.push(...failures.among([result]));
      if (name === again) return results;
    }
    if (!tasks || !request.closing || failures.isCertain) return results;

    // An end-to-end project depends on the one that it tests.
    const around = { targets: this.#wanted.closingTargets, own: own && [...own, ...dependentsOf(tasks.graph, own)] };
    const last = await runNxChecks({ ...tasks, ...around }, { ...request, scope: 'final', stopsEarly: false }, limits);
    const news = last.filter(({ name, status }) => status !== 'cached' || !results.some((each) => each.name === name));
    return [...results.filter(({ name }) => !news.some((each) => each.name === name)), ...news];
  }

  async #within<T>(cancel: AbortSignal, run: (limits: CheckLimits) => Promise<T>): Promise<T> {
    const result = await this.#timed(cancel, run);
    cancel.throwIfAborted();
    return result;
  }

  async #timed<T>(cancel: AbortSignal, run: (limits: CheckLimits) => Promise<T>): Promise<T> {
    const { root, launcher, settings } = this.#setup;
    const limit = new AbortController();
    const reason = `Verification timed out after ${prettyMs(settings.verifyTimeout)} (--verify-timeout).`;
    const timer = startTimer(settings.verifyTimeout, () => limit.abort(reason));
    const signal = AbortSignal.any([cancel, limit.signal]);
    return run({ root, env: this.#env, launcher, maxBytes: settings.verifyMaxBytes, signal }).finally(() =>
      timer.stop(),
    );
  }

  readonly #shown = <T extends object>(result: T): T => {
    const { from = '', to = '' } = this.#setup.shownAs ?? {};
    const { output } = result as { output?: string };
    return output ? { ...result, output: output.split(from).join(to) } : result;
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

function environmentOf(setup: VerifierSetup, graph: ProjectGraph | undefined): Env {
  // Bytecode would litter the change, and Python trusts it after an edit of equal size within the same second.
  return setup.nx ? nxEnvironments(setup, graph).checks : { PYTHONDONTWRITEBYTECODE: '1', ...setup.env };
}
