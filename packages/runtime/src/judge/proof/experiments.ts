import type { ExperimentKind } from '../../events.js';
import { pathsOf, type Change, type ChangedFile } from '../../git/change.js';
import type { Repo } from '../../git/git.js';
import { treeWith } from '../../git/overlay.js';
import { withDeadline } from '../../process/deadline.js';
import { NX_ITSELF, type NamedCheck, type Probed, type ProbeRequest, type Survey } from '../../checks/verifier.js';
import type { Verifier } from '../../checks/create.js';
import { foundNoTests, kindOfOutput } from '../../checks/runners/failure.js';
import type { FailureKind, TestResult, TestRun } from '../../checks/runners/runner.js';
import { addTime, type Iteration } from '../../work/iteration.js';
import type { Version } from './edits.js';
import { mayTest, purposeOf } from '../../checks/purpose.js';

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
export type Variant = readonly { edit: { file: Pick<ChangedFile, 'path' | 'from'> }; version: Version }[];

export const NOTHING_RAN: Result = {
  passed: [],
  failed: [],
  notRun: [],
  timedOut: false,
  ms: 0,
  tests: [],
  isolated: false,
  hasChosen: false,
  isWarm: false,
  exits: [],
  reached: [],
};

type Terms = Pick<ProbeRequest, 'only' | 'related' | 'mutant' | 'batches'> & { limitMs?: number };
export type Run = (kind: ExperimentKind, asked: readonly NamedCheck[], terms?: Terms) => Promise<Result>;

/** Runs checks on variants of a change, in the check tree. */
export class Experiments {
  constructor(
    private readonly iteration: Iteration,
    private readonly subject: { repo: Repo; change: Change; survey: Survey; checks: readonly NamedCheck[] },
  ) {}

  async run(kind: ExperimentKind, variant: Variant, asked: readonly NamedCheck[], terms?: Terms): Promise<Result> {
    if (asked.length === 0) return NOTHING_RAN;
    const result = await this.within(variant, [asked, terms?.only], (run) => run(kind, asked, terms));
    const isHeard = (file: string): boolean =>
      result.tests.some((test) => test.file === file || (test.file === '' && test.kind === 'loading'));
    // A file that the runner does not pick up may be one that other tests import.
    const isPartial = result.hasChosen && !result.timedOut && terms?.only?.every(isHeard) === false;
    return isPartial ? this.run(kind, variant, asked, { ...terms, only: undefined }) : result;
  }

  /** For several runs on one variant. Nothing is cleaned between them. `key` says what `use` runs. */
  async within<T extends Result>(variant: Variant, key: unknown, use: (run: Run) => Promise<T>): Promise<T> {
    const { session, lane, record, runs } = this.iteration;
    const { survey, change } = this.subject;
    const differing = variant.filter(({ version }) => version !== 'new');
    const about = { survey, files: lane.localPaths(change.files), isVariant: differing.length > 0 };
    const runWith =
      (verifier: Verifier): Run =>
      async (kind, asked, { limitMs = 0, ...terms } = {}) => {
        const began = session.clock.now();
        session.emit({ type: 'experiment_start', iteration: record.iteration, kind });
        const checks = terms.mutant === undefined ? this.#withBuilds(asked) : asked;
        const signal = withDeadline(session.signal, limitMs);
        const testsOnly = kind === 'mutant' || kind === 'control';
        const request = { ...terms, ...about, checks, testsOnly, mustBeApart: kind === 'old-checks', signal };
        const { results, timedOut } = await verifier.probe(request);

        const ms = session.clock.now() - began;
        addTime(this.iteration, testsOnly ? 'mutants' : 'experiments', ms);
        const shown = results.map(
          ({ output, command, tests, isolated, hasChosen, isWarm, exits, reached, ...check }) => check,
        );
        session.emit({ type: 'experiment_end', iteration: record.iteration, kind, checks: shown, ms });
        session.signal.throwIfAborted();
        const result = resultOf(asked, results, timedOut, ms);
        return result.isWarm ? { ...result, related: terms.related } : result;
      };
    const tree = await this.#treeOf(differing);
    const probe = (): Promise<T> => lane.inCheckTree(tree, (verifier) => use(runWith(verifier)));
    return runs.once(['probe', tree, key], probe, ({ timedOut }) => !timedOut);
  }

  #treeOf(variant: Variant): Promise<string> {
    const { repo, change } = this.subject;
    const paths = pathsOf(variant.flatMap(({ edit, version }) => (version === 'old' ? edit.file : [])));
    const texts = new Map(
      variant.flatMap(({ edit, version }) =>
        typeof version === 'object' ? [[edit.file.path, version.text] as const] : [],
      ),
    );
    return treeWith(repo, change.tree, { from: change.base, paths, contents: texts });
  }

  /** Nothing says whether a command tests what another has built, so the builds run first. */
  #withBuilds(asked: readonly NamedCheck[]): NamedCheck[] {
    const needsBuilds = asked.some((check) => check.project === undefined && mayTest(check));
    return this.subject.checks.filter(
      (check) => asked.includes(check) || (needsBuilds && check.project === undefined && purposeOf(check) === 'build'),
    );
  }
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
  const brokenBuild = results.find(
    (check) =>
      check.status === 'failed' &&
      check.project === undefined &&
      check.name !== NX_ITSELF &&
      purposeOf(check) === 'build',
  );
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
