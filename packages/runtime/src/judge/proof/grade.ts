import type { TestResult } from '../../checks/runners/runner.js';
import type { Broken, Proof } from '../../proof.js';
import { listSome, oneLine } from '../../text/words.js';
import type { Failure, Result } from './experiments.js';
import type { Findings } from './findings.js';

export const MOST_BROKEN = 100;
const MOST_LINES = 8;

/** `isMeasured`: the work took the phase's measure to 0. */
export function gradeOf(findings: Findings, isMeasured: boolean): Proof {
  const { oldChecks, oldSource, mended, untried, dependencies, hasMaterial } = findings;
  if (oldChecks.failed.length > 0) {
    const broken = brokenIn(oldChecks.failed, oldSource);
    const more = broken.length > MOST_BROKEN ? ` Of ${broken.length} failures, ${MOST_BROKEN} are listed.` : '';
    return {
      grade: 'changed-expectations',
      reason: `With the tests and settings as they were, ${named(oldChecks.failed)} on the new source.${more}`,
      broken: broken.slice(0, MOST_BROKEN),
    };
  }
  const blind = [...oldChecks.notRun, ...untried];
  if (blind.length > 0) return unproven(`The old version of ${listed(blind)} could not be run on the new source.`);
  if (isMeasured) return { grade: 'proven', reason: "The phase's measure has fallen to 0." };
  if (mended.length > 0) {
    const reason = `${listed(mended)} failed before the change, and ${mended.length > 1 ? 'pass' : 'passes'} with it.`;
    return { grade: 'proven', reason, mended: mended.slice(0, 12) };
  }

  const lacksDependency = ({ kind, output }: Failure): boolean =>
    kind === 'loading' && dependencies.some((name) => output.includes(`'${name}`) || output.includes(`"${name}`));
  const caught = oldSource.failed.filter((failure) => !lacksDependency(failure));
  if (caught.length > 0) return { grade: 'proven', reason: `${named(caught)} on the old source, and not on the new.` };

  const stuck = [...oldSource.notRun, ...oldSource.failed.map(({ check }) => check)];
  if (stuck.length > 0) return unproven(`${listed(stuck)} could not be run on the old source.`);
  if (dependencies.length > 0) return unproven(`No experiment puts back the old ${listed(dependencies)}.`);
  if (oldSource.passed.length > 0) return unproven(`${listed(oldSource.passed)} passed on the old source too.`);
  if (hasMaterial) return unproven('No new check tells the new source from the old.');
  return unproven('No test changed, and none failed before.');
}

function unproven(reason: string): Proof {
  return { grade: 'unproven', reason };
}

function named(failures: readonly Failure[]): string {
  return `${listed(failures.map(({ check }) => check))} ${failures.length > 1 ? 'fail' : 'fails'}`;
}

export function listed(names: readonly string[]): string {
  const shown = names.map((name) => oneLine(name, 80));
  return listSome(shown, 4);
}

/** Each old test that fails. `onOldSource` has the tests as they are now. */
export function brokenIn(failures: readonly Failure[], onOldSource?: Result): Broken[] {
  const passes = new Set(onOldSource?.tests.filter(({ status }) => status === 'passed').map(titleOf));
  return failures.flatMap(({ check, tests, output }): Broken[] => {
    if (tests.length === 0) return [{ check, failures: linesOf(output) }];
    return tests.map((test) => {
      const [expected, actual] = [test.expected, test.actual].map((value = '') => oneLine(value, 160));
      const message = oneLine(test.error?.split(/\n\s+at /)[0] ?? '', 320);
      const why = expected === actual ? message : `expected ${expected}, now ${actual}`;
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
  const more = shown.splice(MOST_LINES).length;
  return more > 0 ? [...shown, `and ${more} more lines`] : shown;
}
