import type { Verifier } from '../../checks/create.js';
import { mayTest, purposeOf } from '../../checks/purpose.js';
import { foundNoTests, kindOfOutput } from '../../checks/runners/failure.js';
import type { FailureKind, TestResult, TestRun } from '../../checks/runners/runner.js';
import type { NamedCheck, Probed, ProbeRequest, Survey } from '../../checks/verifier.js';
import type { ExperimentKind } from '../../events.js';
import { pathsOf, type Change, type ChangedFile } from '../../git/change.js';
import type { Repo } from '../../git/git.js';
import { treeWith } from '../../git/view.js';
import { withDeadline } from '../../process/deadline.js';
import { changeOfPhase } from '../../trees/history.js';
import { addTime, type Iteration } from '../../work/iteration.js';
import type { Submission } from '../gate.js';
import { isRed } from '../verification.js';
import { readEdits, type Version } from './edits.js';
import { callersOf, type Reach } from './reach.js';

export interface Failure {
  check: string;
  kind: FailureKind;
  output: string;
  /** Those that failed, where the runner names them. */
  tests: TestResult[];
}

/** What one experiment showed. Each check that was asked for is in one list at most: a runner with no tests is in none. */
export interface Result extends TestRun {
  tests: (TestResult & { check: string })[];
  reached: (TestRun['reached'][number] & { check: string })[];
  passed: string[];
  failed: Failure[];
  /** They say nothing: Nx failed, a task before them did, the sandbox was in the way, or the time ran out. */
  notRun: string[];
  timedOut: boolean;
  ms: number;
  /** Set where a runner has left out the test files that import none of these. */
  related?: readonly string[];
}

/** The tree with the change, but for some files. */
export type Variant = readonly [file: Pick<ChangedFile, 'path' | 'from'>, version: Version][];

/** A change taken apart into source and check material, with the checks that can be tried on it. */
export interface Study extends Reach {
  iteration: Iteration;
  repo: Repo;
  change: Change;
  survey: Survey;
}

type Work = Pick<Submission, 'change' | 'claimed'> & { checked: boolean };
type Terms = Pick<ProbeRequest, 'only' | 'related' | 'mutant' | 'batches'> & { limitMs?: number };
export type Run = (kind: ExperimentKind, asked: readonly NamedCheck[], terms?: Terms) => Promise<Result>;

export const NOTHING_RAN: Result = resultOf([], [], false, 0);

export function isProofOn({ job: { settings, workspace } }: Iteration): boolean {
  return settings.proof !== 'off' && settings.verify && workspace.repo !== undefined;
}

/**
 * Studies all that has changed since the phase began, so that a test cannot be loosened in one iteration for a fault
 * of the next. Once the checks have run, only those that passed count.
 */
export async function studyOf(iteration: Iteration, work: Work): Promise<Study> {
  const { job, lane, assignment, record } = iteration;
  const { repo } = lane.copy;
  if (!repo) throw new Error('Outside git there is no change to study');
  const change = await changeOfPhase(lane, assignment.ref.key, work.change);
  const survey = await lane.workingSurveyOf(work.change);
  const { graph = new Map() } = survey;

  const regular = lane.checksIn(survey);
  const own = (work.claimed ? assignment.verify : []).filter((name) => !regular.some((check) => check.name === name));
  const all: NamedCheck[] = [...regular, ...own.map((name) => ({ name }))];
  const red = work.checked ? record.checks.filter(isRed).map(({ name }) => name) : job.settings.knownFailing;
  const checks = all.filter(({ name }) => !red.includes(name));

  const callers = callersOf(pathsOf(change.files).map(lane.local), lane.cwd, { checks: all, graph });
  const edits = await readEdits(repo, change.files, { local: lane.local, scripts: new Set(callers.keys()) });
  const hasRun = (name: string): boolean => !work.checked || record.checks.some((check) => check.name === name);
  const suspects = (lane.base.failing?.names ?? checks.map(({ name }) => name)).filter(hasRun);
  return { iteration, repo, change, survey, edits, checks, graph, callers, suspects };
}

/** Runs checks on a variant of the change, in the check tree. */
export async function experiment(study: Study, on: Variant, ...[kind, asked, terms]: Parameters<Run>): Promise<Result> {
  if (asked.length === 0) return NOTHING_RAN;
  const result = await onVariant(study, on, [asked, terms?.only], (run) => run(kind, asked, terms));
  const isHeard = (file: string): boolean =>
    result.tests.some((test) => test.file === file || (test.file === '' && test.kind === 'loading'));
  // A file that the runner does not pick up may be one that other tests import.
  const isPartial = result.hasChosen && !result.timedOut && terms?.only?.every(isHeard) === false;
  return isPartial ? experiment(study, on, kind, asked, { ...terms, only: undefined }) : result;
}

/** For several runs on one variant. Nothing is cleaned between them. `key` says what `use` runs. */
export async function onVariant<T extends Result>(
  study: Study,
  variant: Variant,
  key: unknown,
  use: (run: Run) => Promise<T>,
): Promise<T> {
  const { iteration, repo, survey, change } = study;
  const { session, lane, record, runs } = iteration;
  const isVariant = variant.some(([, version]) => version !== 'new');
  const about = { survey, files: lane.localPaths(change.files), isVariant };
  const run = async (verifier: Verifier, ...[kind, asked, given]: Parameters<Run>): Promise<Result> => {
    const { limitMs = 0, ...terms } = given ?? {};
    const began = session.clock.now();
    session.emit({ type: 'experiment_start', iteration: record.iteration, kind });
    const checks = terms.mutant === undefined ? withBuilds(asked, study.checks) : asked;
    const signal = withDeadline(session.signal, limitMs);
    const testsOnly = kind === 'mutant' || kind === 'control';
    const request = { ...terms, ...about, checks, testsOnly, mustBeApart: kind === 'old-checks', signal };
    const { results, timedOut } = await verifier.probe(request);

    const ms = session.clock.now() - began;
    addTime(iteration, testsOnly ? 'mutants' : 'experiments', ms);
    const shown = results.map(({ output, command, tests, isolated, hasChosen, isWarm, exits, reached, ...it }) => it);
    session.emit({ type: 'experiment_end', iteration: record.iteration, kind, checks: shown, ms });
    session.signal.throwIfAborted();
    const result = resultOf(asked, results, timedOut, ms);
    return result.isWarm ? { ...result, related: terms.related } : result;
  };
  const paths = pathsOf(variant.flatMap(([file, version]) => (version === 'old' ? file : [])));
  const contents = new Map(variant.flatMap(([{ path }, it]) => (typeof it === 'object' ? [[path, it.text]] : [])));
  const tree = await treeWith(repo, change.tree, { from: change.base, paths, contents });
  const probe = (): Promise<T> => lane.inCheckTree(tree, (verifier) => use((...args) => run(verifier, ...args)));
  return runs.once(['probe', tree, key], probe, ({ timedOut }) => !timedOut);
}

/** Nothing says whether a command tests what another has built, so the builds run first. */
function withBuilds(asked: readonly NamedCheck[], all: readonly NamedCheck[]): NamedCheck[] {
  const needsBuilds = asked.some((check) => check.project === undefined && mayTest(check));
  return all.filter((check) => asked.includes(check) || (needsBuilds && isBuildCommand(check)));
}

function isBuildCommand(check: NamedCheck): boolean {
  return check.project === undefined && purposeOf(check) === 'build';
}

function resultOf(asked: readonly NamedCheck[], results: readonly Probed[], timedOut: boolean, ms: number): Result {
  const ofTests = asked.filter(mayTest).map((check) => results.find(({ name }) => name === check.name));
  const result: Result = {
    ...{ passed: [], failed: [], notRun: [], timedOut, ms },
    tests: results.flatMap(({ name, tests }) => tests.map((test) => ({ ...test, check: name }))),
    reached: results.flatMap(({ name, reached }) => reached.map((place) => ({ ...place, check: name }))),
    exits: results.flatMap(({ exits }) => exits),
    isolated: ofTests.every((each) => each?.isolated),
    isWarm: results.some(({ isWarm }) => isWarm),
    hasChosen: results.some(({ hasChosen }) => hasChosen),
  };
  const brokenBuild = results.find((check) => check.status === 'failed' && isBuildCommand(check));
  for (const check of asked) {
    const { status, output = '', denied, tests: all = [] } = results.find(({ name }) => name === check.name) ?? {};
    const tests = all.filter((test) => test.status === 'failed');
    if (timedOut || status === undefined || status === 'skipped' || denied) result.notRun.push(check.name);
    // What passes after a broken build may have run the last good one.
    else if (status !== 'failed' && brokenBuild && check.project === undefined && mayTest(check))
      result.failed.push({ check: check.name, kind: 'loading', output: brokenBuild.output ?? '', tests: [] });
    else if (status !== 'failed') result.passed.push(check.name);
    else if (tests.length > 0 || !foundNoTests(output)) {
      const kind = kindAmong(tests) ?? (mayTest(check) ? kindOfOutput(output) : 'static');
      result.failed.push({ check: check.name, kind, output, tests });
    }
  }
  return result;
}

/** The most telling way in which any of them failed. */
export function kindAmong(tests: readonly TestResult[]): FailureKind | undefined {
  return (['assertion', 'error', 'loading'] as const).find((kind) => tests.some((test) => test.kind === kind));
}
