import { count } from './text/words.js';

/**
 * What running the checks on the old and the new source has shown.
 * - `proven`: a test fails without the change, and the tests cover its files, its criteria and half of its mutants.
 * - `changed-expectations`: the checks as they were fail on the new source.
 * - `unproven`: anything less. The reason says what is missing.
 */
export type Grade = 'proven' | 'changed-expectations' | 'unproven';

const GRADES: readonly Grade[] = ['proven', 'changed-expectations', 'unproven'];

/** A grade, with the evidence for it. A list that would be empty is left out. */
export interface Proof {
  grade: Grade;
  /** What was run and what it showed, in a sentence or two. */
  reason: string;
  /** The old tests that fail on the new source. */
  broken?: Broken[];
  /** The checks that failed before the change, and pass with it. */
  mended?: string[];
  /** The test files that were deleted, or lost tests, together with the code that they tested. */
  removed?: string[];
  /** Once committed, `survivors` lists only the first few of those that `survived`. `of` is how many there were, where time ran out. */
  mutants?: { tried: number; of?: number; survived: number; survivors: Mutant[] };
  /** Each criterion of the phase, with the test that was named for it. */
  criteria?: Criterion[];
  /** The source files whose changed lines no test runs. */
  unreached?: string[];
  /** Code has changed, and no test fails without the change. */
  untested?: boolean;
  /** What patterns have found. They block nothing. */
  hints?: string[];
}

/** An old test that fails on the new source, or a whole check where its runner names no test. */
export interface Broken {
  check: string;
  /** Its file and its name. */
  test?: string;
  /** The old and the new value, or the lines of output that say why. They are never committed. */
  failures?: string[];
  /** As edited, it passes on the old source too. */
  loosened?: boolean;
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
  const counts = GRADES.map((name) => [name, grades.filter((grade) => grade === name).length]);
  return Object.fromEntries(counts) as GradeCounts;
}

/** `5 phases: 4 proven, 1 unproven`. */
export function gradesText(counts: GradeCounts): string {
  const total = GRADES.reduce((sum, grade) => sum + counts[grade], 0);
  const parts = GRADES.filter((grade) => counts[grade] > 0).map((grade) => `${counts[grade]} ${grade}`);
  return `${count(total, 'phase')}: ${parts.join(', ')}`;
}

/** The evidence, one fact to a line, the grade first. The lines hold an agent's text, so escape them where you put them. */
export function proofLines(proof: Proof): string[] {
  const { grade, reason, broken = [], criteria = [], removed = [], mutants, hints = [] } = proof;
  return [
    `Proof: ${grade}. ${reason}`,
    ...broken.map(brokenText),
    ...criteria.map((criterion) => `Criterion: ${criterionText(criterion)}`),
    ...removed.map((file) => `Tests went with their code: ${file}`),
    ...(mutants
      ? [`Mutants: ${mutants.tried}${mutants.of ? ` of ${mutants.of}` : ''} tried, ${mutants.survived} survived`]
      : []),
    ...(mutants?.survivors ?? []).map((mutant) => `Survived: ${mutantText(mutant)}`),
    ...(mutants && mutants.survived > mutants.survivors.length
      ? [`Survived: ${mutants.survived - mutants.survivors.length} more, which "ralph report" shows where the loop ran`]
      : []),
    ...hints.map((hint) => `Hint: ${hint}`),
  ];
}

export function brokenText({ check, test, failures, loosened }: Broken): string {
  const what = [test, failures?.join(' | ')].filter(Boolean).join(': ') || 'it fails';
  return `No longer holds (${check}): ${what}${loosened ? '. As edited, it passes on the old source too' : ''}`;
}

function criterionText({ text, status, test }: Criterion): string {
  const evidence = {
    'needs-change': `test "${test}", which needs the change`,
    passes: `test "${test}", which does not need the change`,
    unchecked: `test "${test}", not checked`,
    excused: `no test: ${test}`,
    missing: test === undefined ? 'no test named' : `no test "${test}" passed`,
  };
  return `${text} (${evidence[status]})`;
}

/** The criteria of a phase, each with its test where the proof names one. */
export function criteriaWith(proof: Proof | undefined, criteria: readonly string[]): readonly string[] {
  return proof?.criteria?.length === criteria.length ? proof.criteria.map(criterionText) : criteria;
}

function mutantText({ file, line, original, replacement }: Mutant): string {
  const quoted = (code: string): string => (code === '' ? 'nothing' : `\`${code}\``);
  return `${file}:${line}: ${quoted(original)} replaced by ${quoted(replacement)}`;
}

/** What more tests could add to a proof, one gap to a line. With none, a tester has nothing to do. */
export function gapsOf({ untested, criteria = [], unreached = [], mutants }: Proof): string[] {
  return [
    ...(untested ? ['No test fails without the change.'] : []),
    ...criteria.filter(({ status }) => status === 'missing').map(({ text }) => `No test for the criterion: ${text}`),
    ...unreached.map((place) => `No test runs ${place}`),
    ...(mutants?.survivors ?? []).map((mutant) => `No test failed with ${mutantText(mutant)}`),
  ];
}
