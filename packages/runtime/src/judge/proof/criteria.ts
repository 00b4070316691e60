import type { TestResult } from '../../checks/runners/runner.js';
import type { Criterion } from '../../proof.js';
import { oneLine } from '../../text/words.js';
import { listed, titleOf } from './grade.js';

interface Runs {
  /** The tests on the new source. */
  now: readonly TestResult[];
  onOldSource: readonly TestResult[];
  /** Some runner does not name its tests. */
  isPartial: boolean;
}

const RANKS: readonly Criterion['status'][] = ['needs-change', 'passes', 'unchecked', 'excused', 'missing'];

/** Holds the lines of a `<tests>` block against what ran. Of several lines for one criterion, the best counts. */
export function criteriaOf(criteria: readonly string[], named: string, runs: Runs): Criterion[] {
  const lines = [...named.matchAll(/^[ \t*-]*(\d+)[:.)][ \t]*(\S.*)/gm)];
  return criteria.map((text, at) => {
    const found = lines.filter(([, number]) => Number(number) === at + 1).map(([, , words = '']) => find(words, runs));
    const [best] = found.sort((a, b) => RANKS.indexOf(a.status) - RANKS.indexOf(b.status));
    return { text: oneLine(text, 200), ...(best ?? { status: 'missing' }) };
  });
}

/** It fails on the old source, or its file does not load there. */
export function needsChange({ file, name }: TestResult, onOldSource: readonly TestResult[]): boolean {
  return onOldSource.some((old) => old.status === 'failed' && old.file === file && [name, ''].includes(old.name));
}

function find(words: string, { now, onOldSource, isPartial }: Runs): Omit<Criterion, 'text'> {
  const gist = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '');
  const wanted = gist(words);
  // The words may begin with the test's file, but a file alone names no test.
  const titled = gist(words.replace(/^\S+\.\w+\b/, ''));
  const isMeant = (test: TestResult): boolean =>
    gist(test.name) !== '' &&
    wanted !== '' &&
    (gist(test.name).includes(wanted) ||
      titled === gist(test.name) ||
      (titled !== '' && titled !== wanted && gist(titleOf(test)).includes(wanted)));
  const [, excuse] = /^none\b[\s,:;.(—-]*(.*)/i.exec(words) ?? [];
  const meant = excuse === '' ? [] : now.filter(isMeant);
  const passed = meant.filter(({ status }) => status === 'passed');
  const needing = passed.find((test) => needsChange(test, onOldSource));
  const test = needing ?? passed[0];
  if (test) return { status: needing ? 'needs-change' : 'passes', test: oneLine(test.name, 120) };
  if (excuse) return { status: 'excused', test: oneLine(excuse, 120) };
  const isUnknown = isPartial && meant.length === 0 && excuse === undefined;
  return { status: isUnknown ? 'unchecked' : 'missing', test: oneLine(words, 120) };
}

/** `couldNeed`: some test is known to need the change. */
export function gapIn(criteria: readonly Criterion[], couldNeed: boolean): string | undefined {
  const textsWith = (wanted: Criterion['status']): string[] =>
    criteria.filter(({ status }) => status === wanted).map(({ text }) => `"${text}"`);
  const [missing, unchecked] = [textsWith('missing'), textsWith('unchecked')];
  if (missing.length > 0) return `No passing test was named for ${listed(missing)}.`;
  if (unchecked.length > 0) return `The runner names no tests, so that for ${listed(unchecked)} could not be checked.`;
  const isBeside = couldNeed && criteria.length > 0 && textsWith('needs-change').length === 0;
  return isBeside ? 'None of the tests that were named for the criteria needs the change.' : undefined;
}
