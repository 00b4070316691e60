import prettyMs from 'pretty-ms';
import type { CheckResult } from '../events.js';
import { startTimer } from '../process/deadline.js';
import type { Env } from '../process/start.js';
import { detectChecks } from './detect.js';
import { checkSync, runFixers, type FixRequest } from './fixers.js';
import { runCodemod, runMeasure, runMigration } from './measure.js';
import { readGraph } from './nx/ask.js';
import { noted, NxChecks, rerunTask, type Verification } from './nx/checks.js';
import { checkWishes, chooseChecks } from './nx/choice.js';
import { nxEnvironments } from './nx/environment.js';
import { dependentsOf, projectOf, type ProjectGraph } from './nx/graph.js';
import { runProbe } from './probe.js';
import { runCheck, type CheckLimits } from './shell.js';
import { mayAlterChecks, ownChecksOf, surveyCommands, surveyNx } from './survey.js';
import type {
  Choice,
  NamedCheck,
  ProbeRequest,
  Probed,
  Setup,
  Survey,
  VerifierSetup,
  VerifyRequest,
} from './verifier.js';

/** Enough for the end of what a measure, a codemod or a migration prints. */
const STEP_BYTES = 4000;

/** Runs the checks of one loop in one working tree. It reports what happened; the loop decides what that means. */
export class Verifier {
  readonly root: string;
  readonly #setup: Setup;
  /** Surveys that outlived a change to sources, whose imports may have added edges to the graph. */
  readonly #outlived = new WeakSet<Survey>();
  #env: Env;
  #hasSurveyed = false;

  constructor(setup: VerifierSetup) {
    const { root, settings, checks = [], ofPhases = [], detect = true, requireTests = true } = setup;
    const wanted = { verifyCmd: settings.verifyCmd, closingTargets: settings.closingTargets };
    const off = !settings.verify && { checks: [], ofPhases: [], verifyCmd: [], closingTargets: [], detect: false };
    this.root = root;
    this.#setup = { ...setup, ...wanted, checks, ofPhases: [...new Set(ofPhases)], detect, requireTests, ...off };
    this.#env = environmentOf(setup, setup.graph);
  }

  /**
   * Looks at the tree as it is now. Given an earlier survey and the files changed since, it returns that survey where
   * those files cannot have altered it. Throws a RalphError when the project graph is broken.
   */
  async survey(since?: { survey: Survey; files: readonly string[] }, signal?: AbortSignal): Promise<Survey> {
    const { root, launcher, nx, project, settings, detect, verifyCmd } = this.#setup;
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
    if (graph) return surveyNx(this.#setup, graph, own, this.#choose(graph, since?.survey.choice));
    const detects = detect && verifyCmd.length === 0;
    return surveyCommands(this.#setup, detects ? detectChecks(this.#setup, since?.survey.commands) : verifyCmd);
  }

  /** The same survey, with these projects as the loop's own. The surveys that follow from it keep them. */
  turnTo(survey: Survey, own: Survey['own']): Survey {
    const ownChecks = survey.choice ? ownChecksOf(this.#setup, survey.choice, own) : survey.ownChecks;
    const turned = survey.graph ? { ...survey, own, ownChecks } : survey;
    if (this.#outlived.has(survey)) this.#outlived.add(turned);
    return turned;
  }

  /** Every check that the surveyed tree has, in the order in which they run. */
  list(survey: Survey): NamedCheck[] {
    const others = [...this.#commandsOf(survey), ...this.#setup.checks.map(({ name }) => name)];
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
    const results = await this.#within(request.signal, (limits) => {
      if (graph && check.project !== undefined) return rerunTask(check, graph, limits);
      // Nothing declares what a command needs, so all that came before it runs first.
      const before = { ...request, stopsEarly: false, closing: false, fresh: false, onFailure: undefined };
      return this.#runAll(before, limits, check.name);
    });
    return results.map(this.#shown).find(({ name }) => name === check.name);
  }

  /** Runs a few checks for an experiment. Once it has `timedOut`, or its signal has aborted, the results say nothing. */
  probe(request: ProbeRequest): Promise<{ results: Probed[]; timedOut: boolean }> {
    return this.#timed(request.signal, async (limits) => {
      const results = await runProbe(request, [...this.#setup.checks], limits);
      return { results: results.map(this.#shown), timedOut: limits.signal.aborted };
    });
  }

  fix(request: FixRequest, signal: AbortSignal): ReturnType<typeof runFixers> {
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
    const { root, settings, detect, requireTests, checks } = this.#setup;
    if (!settings.verify) return undefined;
    const choice = chooseChecks(root, graph, { ...settings, detect, requireTests }, earlier);
    // A check in code may run any project's tests.
    return checks.length > 0 ? { ...choice, untested: [] } : choice;
  }

  /** In Nx, the survey's commands also tell an agent how to run the tasks. */
  #commandsOf({ graph, commands }: Survey): readonly string[] {
    return graph ? this.#setup.verifyCmd : commands;
  }

  /** With `again`, it ends at that check, which gets no cache. */
  async #runAll(request: VerifyRequest, limits: CheckLimits, again?: string): Promise<CheckResult[]> {
    const { root, launcher, nx, checks: supplied, closingTargets } = this.#setup;
    const { survey, scope, signal } = request;
    const { own } = survey;
    const run: Verification = { ...request, limits };
    const stale = nx && scope === 'baseline' && request.part !== 'own' && this.#outlived.has(survey);
    const graph = stale ? await readGraph(root, { env: limits.env, launcher, signal }) : survey.graph;
    const choice = stale && graph ? this.#choose(graph, survey.choice) : survey.choice;
    const due = choice && dueIn(choice, request);
    // No earlier result covers the projects that wait for the closing.
    const standing = choice?.atClosing.length ? undefined : request.standing;
    const tasks = graph && due && !standing ? await new NxChecks(run, due, graph, own).verify(choice.targets) : [];
    const results = [...(standing ?? tasks)];
    if (request.part === 'dependents') return results;
    if (run.stoppedEarly) return withStopNoted(results);
    // A workspace that is out of sync at the start need not stop the run: the first change brings `nx sync` with it.
    if (graph && scope !== 'baseline' && tasks.length > 0 && !run.hasFailed)
      results.push(...noted(run, await checkSync(graph, limits)));

    // A command may start Nx too.
    const uncached = { ...limits, env: { ...limits.env, ...(nx && { NX_SKIP_NX_CACHE: 'true' }) } };
    const steps = [...new Set([...this.#commandsOf(survey), ...supplied, ...(request.commands ?? [])])];
    for (const [at, step] of steps.entries()) {
      const name = typeof step === 'string' ? step : step.name;
      limits.onStep?.({ what: 'command', at: at + 1, of: steps.length, name });
      // Out of time, a check has not passed either.
      const result: CheckResult = limits.signal.aborted
        ? { name, status: 'failed', ms: 0, output: `It never started. ${String(limits.signal.reason)}` }
        : await runCheck(step, request.fresh || name === again ? uncached : limits, request.files);
      results.push(...noted(run, [result]));
      if (name === again) return results;
    }
    if (!graph || !due || !request.closing || run.hasFailed) return results;

    // An end-to-end project depends on the one that it tests.
    const around = own && [...own, ...dependentsOf(due, own)];
    const closing = new NxChecks({ ...run, scope: 'final', stopsEarly: false }, due, graph, around);
    const last = await closing.verify(closingTargets);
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
    const limits = { root, env: this.#env, launcher, maxBytes: settings.verifyMaxBytes, signal };
    return run(limits).finally(() => timer.stop());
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
