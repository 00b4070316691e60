import { lacksCode } from '../../checks/runners/failure.js';
import type { Proof } from '../../proof.js';
import { count } from '../../text/words.js';
import { mentions } from '../guards/test-fates.js';
import { isCode } from '../../workspace/kinds/files.js';
import { changesCode, isSource, type Edit } from './edits.js';
import type { Failure, Result } from './experiments.js';
import { listed } from './grade.js';
import type { Tried } from './mutants/trial.js';
import { sourceChangeIn } from './removals.js';

export interface Evidence {
  edits: readonly Edit[];
  /** The checks that fail on the old source. */
  caught: readonly Failure[];
  /** The new tests on the new source. */
  now: Result;
  tried: Tried;
  /** The tests that no longer run. */
  lost: readonly string[];
}

/** Why a change that some check needs is still not `proven`, apart from its criteria. */
export function shortfallOf({ mended, mutants, unreached }: Proof, evidence: Evidence): string | undefined {
  const { edits, now, tried, lost } = evidence;
  const changed = edits.filter(changesCode);
  if (changed.length === 0 && !mended) return 'No code changed.';
  const exited = edits.filter((edit) => isSource(edit) && now.exits.some((stack) => stack.includes(`/${edit.path}:`)));
  if (exited.length > 0) return `${listed(exited.map(({ path }) => path))} ends the process while the tests run.`;
  const unheard = [...now.notRun, ...now.failed.map(({ check }) => check)];
  if (unheard.length > 0) return `${listed(unheard)} did not pass when it was run again to list its tests.`;
  if (lost.length > 0) return `${listed(lost)} ran before, and no longer ${lost.length > 1 ? 'run' : 'runs'}.`;
  if (unreached) return `No test runs the changed lines of ${listed(unreached)}.`;
  if (mutants && mutants.survived * 2 > mutants.tried) {
    const some = mutants.survived === mutants.tried ? 'any' : mutants.survived;
    return `No test noticed ${some} of ${count(mutants.tried, 'mutant')} of the changed lines.`;
  }
  if (tried.unnoticed?.length) return `No test noticed any mutant of ${listed(tried.unnoticed)}.`;

  const excused = (reason: string): string => [reason, tried.excuse].join(' ').trim();
  const doubt = mended || mutants ? undefined : doubtWithoutMutants(evidence);
  if (doubt) return excused(`${doubt}, which shows nothing without mutants.`);
  // Where one file is all that differs between a failure and a pass, it was run.
  const unseen = changed.flatMap(({ path, file }) =>
    changed.length > 1 && isCode(path) && file.status !== 'deleted' && !tried.seen?.includes(path) ? path : [],
  );
  return unseen.length > 0 ? excused(`Nothing shows that a test runs ${listed(unseen)}.`) : undefined;
}

/** A test of new code fails on the old source whatever it asserts: as it loads, or where it first names that code. */
function doubtWithoutMutants({ edits, caught }: Evidence): string | undefined {
  const loaded = caught.filter(({ kind }) => kind !== 'loading');
  if (loaded.length === 0) return 'The new tests do not load on the old source';
  const understood = loaded.filter(({ kind }) => kind !== 'unknown');
  if (understood.length === 0) return 'The runner does not say why the new tests fail on the old source';
  const { gained } = sourceChangeIn(edits);
  const namesNew = edits.some(({ material, code: { after } }) => material && mentions(after, after.code, gained));
  const findsDifference = ({ tests, output }: Failure): boolean =>
    tests.length > 0 ? !tests.every(lacksCode) : !lacksCode({ error: output });
  const isMissing = namesNew || !understood.some(findsDifference);
  return isMissing ? 'The new tests use code that the old source lacks' : undefined;
}
