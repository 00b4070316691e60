import type { TestResult } from '../../checks/runners/runner.js';
import type { Broken } from '../../proof.js';
import { oneLine } from '../../text/words.js';
import type { Failure, Result } from './experiments.js';

export const MOST_BROKEN = 100;
const MOST_LINES = 8;

/** Each old test that fails. `onOldSource` has the tests as they are now. */
export function brokenIn(failures: readonly Failure[], onOldSource?: Result): Broken[] {
  const passes = new Set(onOldSource?.tests.filter(({ status }) => status === 'passed').map(titleOf));
  return failures.flatMap(({ check, tests, output }): Broken[] => {
    if (tests.length === 0) return [{ check, failures: linesOf(output) }];
    return tests.map((test) => {
      const { expected, actual, error = '' } = test;
      const values = `expected ${oneLine(expected ?? '', 160)}, now ${oneLine(actual ?? '', 160)}`;
      const why = expected === undefined ? oneLine(error.split(/\n\s+at /)[0] ?? '', 320) : values;
      return { check, test: titleOf(test), failures: [why], ...(passes.has(titleOf(test)) && { loosened: true }) };
    });
  });
}

export function titleOf({ file, name }: TestResult): string {
  return oneLine([file, name].filter(Boolean).join(' > '), 200);
}

/** Of output that names no test: from where it first speaks of a failure, or else its end. */
function linesOf(output: string): string[] {
  const lines = output.split('\n').filter((line) => line.trim() !== '' && !line.startsWith('It exited with code'));
  const first = lines.findIndex((line) => /error|fail|not ok/i.test(line));
  const shown = lines.slice(first < 0 ? -MOST_LINES : first).map((line) => oneLine(line, 160));
  return shown.length > MOST_LINES
    ? [...shown.slice(0, MOST_LINES), `and ${shown.length - MOST_LINES} more lines`]
    : shown;
}
