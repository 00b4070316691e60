import type { CheckResult, ExperimentKind } from '../../events.js';
import { pathsOf, type Change } from '../../git/change.js';
import type { Repo } from '../../git/git.js';
import { treeWith } from '../../git/overlay.js';
import { withDeadline } from '../../process/deadline.js';
import { NX_ITSELF, type NamedCheck, type Survey } from '../../checks/verifier.js';
import type { Iteration } from '../../work/iteration.js';
import type { Edit, Version } from './edits.js';
import { failureKind, type FailureKind } from './failure.js';
import { mayTest, purposeOf } from './reach.js';

export interface Failure {
  check: string;
  kind: FailureKind;
  output: string;
}

/** What one experiment showed. Each check that was asked for is in one list at most: a runner with no tests is in none. */
export interface Result {
  passed: string[];
  failed: Failure[];
  /** They say nothing: Nx failed, a task before them did, the sandbox was in the way, or the time ran out. */
  notRun: string[];
  timedOut: boolean;
}

/** The tree with the change, but for some files. */
export type Variant = readonly { edit: Edit; version: Version }[];

export const NOTHING_RAN: Result = { passed: [], failed: [], notRun: [], timedOut: false };

/** Runs checks on variants of a change, in the check tree. */
export class Experiments {
  /** The longest that one has taken, of those that came to their end and ran something. */
  slowestMs = 0;

  constructor(
    private readonly iteration: Iteration,
    private readonly subject: { repo: Repo; change: Change; survey: Survey; checks: readonly NamedCheck[] },
  ) {}

  async run(kind: ExperimentKind, variant: Variant, asked: readonly NamedCheck[], limitMs = 0): Promise<Result> {
    if (asked.length === 0) return NOTHING_RAN;
    const { session, lane, record, runs } = this.iteration;
    const { survey, change } = this.subject;
    const differing = variant.filter(({ version }) => version !== 'new');
    const isVariant = differing.length > 0;
    const began = session.clock.now();
    session.emit({ type: 'experiment_start', iteration: record.iteration, kind });

    const tree = await this.#treeOf(differing);
    const request = { checks: this.#withBuilds(asked), survey, files: lane.localPaths(change.files), isVariant };
    const { results, timedOut } = await runs.once(
      ['probe', tree, request.checks],
      () =>
        lane.inCheckTree(tree, (verifier) =>
          verifier.probe({ ...request, signal: withDeadline(session.signal, limitMs) }),
        ),
      (found) => !found.timedOut,
    );

    const ms = session.clock.now() - began;
    record.checksMs += ms;
    if (!timedOut && results.every(({ status }) => status !== 'cached')) this.slowestMs = Math.max(this.slowestMs, ms);
    const shown = results.map(({ output, command, ...check }) => check);
    session.emit({ type: 'experiment_end', iteration: record.iteration, kind, checks: shown, ms });
    session.signal.throwIfAborted();
    return timedOut ? { ...NOTHING_RAN, notRun: asked.map(({ name }) => name), timedOut } : resultOf(asked, results);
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

function resultOf(asked: readonly NamedCheck[], results: readonly CheckResult[]): Result {
  const result: Result = { passed: [], failed: [], notRun: [], timedOut: false };
  const brokenBuild = results.find(
    (check) =>
      check.status === 'failed' &&
      check.project === undefined &&
      check.name !== NX_ITSELF &&
      purposeOf(check) === 'build',
  );
  for (const check of asked) {
    const { status, output = '', denied } = results.find(({ name }) => name === check.name) ?? {};
    const kind = failureKind(output, { isTest: mayTest(check) });
    if (status === undefined || status === 'skipped' || denied) result.notRun.push(check.name);
    // What passes after a broken build may have run the last good one.
    else if (status !== 'failed' && brokenBuild && check.project === undefined && mayTest(check))
      result.failed.push({ check: check.name, kind: 'loading', output: brokenBuild.output ?? '' });
    else if (status !== 'failed') result.passed.push(check.name);
    else if (kind !== 'empty') result.failed.push({ check: check.name, kind, output });
  }
  return result;
}
