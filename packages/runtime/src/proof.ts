import { count } from './text/words.js';

/**
 * What running the checks on the old and the new source has shown.
 * - `proven`: a check fails without the change, and passes with it.
 * - `changed-expectations`: the checks as they were fail on the new source.
 * - `unproven`: no check tells the new source from the old.
 */
export type Grade = 'proven' | 'changed-expectations' | 'unproven';

const GRADES: readonly Grade[] = ['proven', 'changed-expectations', 'unproven'];

/** A grade, with the evidence for it. A list that would be empty is left out. */
export interface Proof {
  grade: Grade;
  /** What was run and what it showed, in a sentence or two. */
  reason: string;
  /** The old checks that fail on the new source, each with the lines of its output that say why. Those are never committed. */
  broken?: { check: string; failures?: string[] }[];
  /** The checks that failed before the change, and pass with it. */
  mended?: string[];
  /** The test files that were deleted, or lost tests, together with the code that they tested. */
  removed?: string[];
  /** Once committed, `survivors` lists only the first few of those that `survived`. */
  mutants?: { tried: number; survived: number; survivors: Mutant[] };
  /** Each criterion of the phase, where the coder has named tests. */
  criteria?: Criterion[];
  /** Changed code that no test runs: `src/cart.ts` for a whole file, or `src/cart.ts:12`. */
  unreached?: string[];
  /** Code has changed, and no test fails without the change. */
  untested?: boolean;
  /** What patterns have found. They bar nothing. */
  hints?: string[];
}

/** A criterion, with the test that the coder named for it. */
export interface Criterion {
  text: string;
  /**
   * - `needs-change`: the test passes, and fails on the old source.
   * - `passes`: it passes, and is not known to fail there.
   * - `excused`: the coder says why there can be no test.
   * - `unchecked`: the runner does not report single tests.
   * - `missing`: no test was named, or no such test ran and passed.
   */
  status: 'needs-change' | 'passes' | 'excused' | 'unchecked' | 'missing';
  /** The test's name, or the coder's words where none was found. */
  test?: string;
}

/** A small fault that was put into a changed line, to see whether a test notices. */
export interface Mutant {
  /** From the workspace root. */
  file: string;
  line: number;
  original: string;
  replacement: string;
}

export type GradeCounts = Record<Grade, number>;

/** Undefined where none has a grade. */
export function countGrades(grades: readonly (Grade | undefined)[]): GradeCounts | undefined {
  if (grades.every((grade) => grade === undefined)) return undefined;
  return Object.fromEntries(
    GRADES.map((name) => [name, grades.filter((grade) => grade === name).length]),
  ) as GradeCounts;
}

/** `5 phases: 4 proven, 1 unproven`. */
export function gradesText(counts: GradeCounts): string {
  const total = GRADES.reduce((sum, grade) => sum + counts[grade], 0);
  const parts = GRADES.filter((grade) => counts[grade] > 0).map((grade) => `${counts[grade]} ${grade}`);
  return `${count(total, 'phase')}: ${parts.join(', ')}`;
}

/** The evidence, one fact to a line, the grade first. The lines hold an agent's text, so escape them where you put them. */
export function proofLines({ grade, reason, broken = [], removed = [], mutants, hints = [] }: Proof): string[] {
  return [
    `Proof: ${grade}. ${reason}`,
    ...broken.map(({ check, failures }) => `No longer holds (${check}): ${failures?.join(' | ') || 'it fails'}`),
    ...removed.map((file) => `Tests went with their code: ${file}`),
    ...(mutants ? [`Mutants: ${mutants.tried} tried, ${mutants.survived} survived`] : []),
    ...(mutants?.survivors ?? []).map((mutant) => `Survived: ${mutantText(mutant)}`),
    ...(mutants && mutants.survived > mutants.survivors.length
      ? [`Survived: ${mutants.survived - mutants.survivors.length} more, which "ralph report" shows where the loop ran`]
      : []),
    ...hints.map((hint) => `Hint: ${hint}`),
  ];
}

export function mutantText({ file, line, original, replacement }: Mutant): string {
  const quoted = (code: string): string => (code === '' ? 'nothing' : `\`${code}\``);
  return `${file}:${line}: ${quoted(original)} replaced by ${quoted(replacement)}`;
}
