import type { Proof } from '../../proof.js';
import { count } from '../../text/words.js';
import type { Iteration } from '../../work/iteration.js';
import { readTestCode } from '../guards/test-code.js';
import { titleOf } from './broken.js';
import { criteriaOf } from './criteria.js';
import { isSource, type Edit } from './edits.js';
import type { Result } from './experiments.js';
import type { Examined } from './findings.js';
import { listed } from './grade.js';
import { tryMutants, type Tried } from './mutants/trial.js';
import { purposeOf, testsNear } from './reach.js';
import type { Study } from './study.js';

export interface Confirmed {
  proof: Proof;
  /** The tests that ran before, and that an edit to them skips. */
  skips?: string[];
  /** All that it lacks is that no tests were named. */
  isUnnamed?: boolean;
}

interface Terms {
  graded: Proof;
  found: Examined;
  criteria: readonly string[];
  /** The grade does not rest on tests, so only skipped ones are looked for. */
  isFinal: boolean;
  /** Someone will read the survivors, whatever the grade. */
  wantsMutants: boolean;
  /** Of the budget for mutants. */
  share: number;
}

/** Runs the new tests on the new source, and holds a `proven` to its other conditions. */
export async function confirm(iteration: Iteration, study: Study, terms: Terms): Promise<Confirmed> {
  const { graded, found, isFinal, wantsMutants, share } = terms;
  const { edits, experiments } = study;
  const { named = '' } = iteration.testing;
  const decides = graded.grade === 'proven' && !isFinal;
  const tried: Tried = decides || wantsMutants ? await tryMutants(iteration, study, share) : {};

  const ranBefore = [...found.oldChecks.tests, ...found.oldSource.tests].filter(({ status }) => status !== 'skipped');
  const asksNames = named !== '' && terms.criteria.length > 0;
  const near = testsNear(edits, study);
  const isNeeded =
    asksNames ||
    found.oldChecks.tests.some(({ name }) => name) ||
    (decides && (graded.mended || ranBefore.some(({ kind }) => kind !== 'loading')));
  const only = asksNames || graded.mended ? undefined : found.only;
  const now = tried.control ?? (await experiments.run('control', [], isNeeded ? near : [], { only }));

  const hasNames = (check: string): boolean => now.tests.some((test) => test.check === check && test.name !== '');
  const isPartial =
    !near.some(({ name }) => hasNames(name)) ||
    near.some((check) => purposeOf(check) === 'test' && !hasNames(check.name));
  const runs = { now: now.tests, onOldSource: found.oldSource.tests, isPartial };
  const criteria = criteriaOf(terms.criteria, named, runs);
  const { mutants, unreached = [] } = tried;
  const proof: Proof = {
    ...graded,
    ...(mutants && { mutants }),
    ...(criteria.length > 0 && { criteria }),
    ...(unreached.length > 0 && { unreached }),
  };

  const { lost, skips } = lostAmong(ranBefore, now, edits);
  if (!decides) return { proof, skips };
  const shortfall = shortfallOf(proof, { found, tried, lost, exited: exitedIn(now, edits) });
  const passedOver = criteria.filter(({ status }) => status === 'missing').map(({ text }) => `"${text}"`);
  const reason =
    shortfall ?? (passedOver.length > 0 ? `No passing test was named for ${listed(passedOver)}.` : undefined);
  if (reason === undefined)
    return { proof: { ...proof, reason: [proof.reason, tried.excuse].join(' ').trim() }, skips };
  return {
    proof: { ...proof, grade: 'unproven', reason, mended: undefined },
    skips,
    isUnnamed: !shortfall && named === '',
  };
}

function shortfallOf(
  { mended, mutants, unreached }: Proof,
  { found, tried, lost, exited }: { found: Examined; tried: Tried; lost: string[]; exited: string[] },
): string | undefined {
  if (!found.changesCode && !mended) return 'No code changed.';
  if (exited.length > 0) return `${listed(exited)} ends the process while the tests run.`;
  if (lost.length > 0) return `${listed(lost)} ran before, and no longer ${lost.length > 1 ? 'run' : 'runs'}.`;
  if (unreached) return `No test runs the changed lines of ${listed(unreached)}.`;
  if (mutants && mutants.survived * 2 > mutants.tried) {
    const some = mutants.survived === mutants.tried ? 'any' : mutants.survived;
    return `No test noticed ${some} of ${count(mutants.tried, 'mutant')} of the changed lines.`;
  }
  if (tried.unnoticed?.length) return `No test noticed any mutant of ${listed(tried.unnoticed)}.`;
  if (mended || mutants || found.oldSource.failed.some(({ kind }) => kind !== 'loading')) return undefined;
  return `The new tests do not load on the old source, which shows nothing without mutants. ${tried.excuse ?? ''}`.trim();
}

/** A title is a weak identity, so a test whose assertions all live on has only been renamed. */
function lostAmong(
  ranBefore: Result['tests'],
  now: Result,
  edits: readonly Edit[],
): { lost: string[]; skips: string[] } {
  const namesWith = (status: string): Set<string> =>
    new Set(now.tests.flatMap((test) => (test.status === status ? test.name : [])));
  const [passed, skipped] = [namesWith('passed'), namesWith('skipped')];
  const heard = new Set(now.tests.map(({ check }) => check).filter((check) => now.passed.includes(check)));
  const missing = ranBefore.filter(({ check, name }) => name !== '' && heard.has(check) && !passed.has(name));
  const tests = missing.length > 0 ? edits.filter(({ material }) => material) : [];
  const living = new Set(tests.flatMap(({ path, after }) => readTestCode(path, after).assertions));
  const renamed = tests.filter(({ path, before }) =>
    readTestCode(path, before).assertions.every((line) => living.has(line)),
  );
  const isIn = (some: readonly Edit[], file: string): boolean =>
    some.some((edit) => edit.path === file || edit.file.from?.endsWith(file));
  const titlesOf = (some: Result['tests']): string[] => [...new Set(some.map(titleOf))];
  return {
    lost: titlesOf(missing.filter(({ name, file }) => skipped.has(name) || !isIn(renamed, file))),
    skips: titlesOf(
      missing.filter(
        ({ name, file }) =>
          skipped.has(name) &&
          isIn(
            tests.filter((edit) => edit.before),
            file,
          ),
      ),
    ),
  };
}

function exitedIn({ exits }: Result, edits: readonly Edit[]): string[] {
  const sources = edits.filter(isSource).map(({ path }) => path);
  return sources.filter((path) => exits.some((stack) => stack.includes(`/${path}:`)));
}
