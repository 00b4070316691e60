import type { TestResult } from '../../checks/runners/runner.js';
import type { Edit } from './edits.js';
import type { Result } from './experiments.js';
import { titleOf } from './grade.js';

type Tests = Result['tests'];

/** The tests that ran in either experiment and do not `now`, and those among them that an edit to their own file skips. */
export function lostAmong(
  oldChecks: Tests,
  oldSource: Tests,
  now: Result,
  edits: readonly Edit[],
): Record<'lost' | 'skips', string[]> {
  const tests = edits.filter(({ material }) => material === 'test');
  const paths = new Set(tests.flatMap(({ path, file }) => [path, file.from?.slice(file.path.length - path.length)]));
  // Tests may move among the edited files. Go and Cargo name no file.
  const isEdited = ({ file }: TestResult): boolean => paths.has(file) || (file === '' && paths.size > 0);
  const keyOf = (test: TestResult): string => `${isEdited(test) ? '' : test.file}\n${test.name}`;
  const keysOf = (some: readonly TestResult[], ...statuses: string[]): Set<string> =>
    new Set(some.filter(({ name, status }) => name !== '' && statuses.includes(status)).map(keyOf));
  const [passed, skipped] = [keysOf(now.tests, 'passed'), keysOf(now.tests, 'skipped')];

  // A runner that is told to be quiet only counts what passes.
  const onlyCount = new Set(now.tests.flatMap(({ check, file, name }) => (file + name === '' ? check : [])));
  const ran = (some: Tests): Tests =>
    some.filter(({ check, status }) => status !== 'skipped' && now.passed.includes(check) && !onlyCount.has(check));
  const isMissing = (test: TestResult): boolean => test.name !== '' && !passed.has(keyOf(test));
  const [ofOld, ofNew] = [ran(oldChecks).filter(isMissing), ran(oldSource).filter(isMissing)];
  const silent = ran([...oldChecks, ...oldSource])
    .map(({ check }) => check)
    .filter((name) => !now.tests.some(({ check }) => check === name));

  // A title is a weak identity. A test has only been renamed if its assertions live on, and a new test runs in its place.
  const hasNew = tests.some(({ code }) => code.after.assertions.length > code.before.assertions.length);
  const [old, needing] = [keysOf(oldChecks, 'passed', 'failed'), keysOf(hasNew ? oldSource : [], 'failed')];
  const heirs = [...passed].filter((key) => key.startsWith('\n') && !old.has(key) && !needing.has(key));
  const living = new Set(edits.flatMap(({ material, code }) => (material ? code.after.assertions : [])));
  const areRenamed =
    ofOld.length <= heirs.length &&
    ofOld.every((test) => isEdited(test) && !skipped.has(keyOf(test))) &&
    tests.every(({ code }) => code.before.assertions.every((line) => living.has(line)));

  const titlesOf = (some: readonly TestResult[]): string[] => [...new Set(some.map(titleOf))];
  const lost = titlesOf([...(areRenamed ? [] : ofOld), ...ofNew]);
  return {
    lost: lost.length > 0 ? lost : [...new Set(silent)].map((check) => `A test of ${check}`),
    skips: titlesOf(ofOld.filter((test) => isEdited(test) && skipped.has(keyOf(test)))),
  };
}
