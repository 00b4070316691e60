import type { Runner, TestResult } from './runner.js';

const STATUS: Record<string, TestResult['status']> = { PASS: 'passed', FAIL: 'failed', SKIP: 'skipped' };
/** Before what a test prints, and where it ends. */
const HEADING = /^(?:=== [A-Z]+ +| *--- (PASS|FAIL|SKIP): )(\S+).*\n/m;

/** `-json` would also reach `go vet`, which then never fails. A test that fails without a panic has said so itself. */
export const go: Runner = {
  variables: ({ env: { GOFLAGS = '' } }) => ({ GOFLAGS: `${GOFLAGS} -v`.trim() }),
  read({ output }) {
    const parts = output.split(/^(?:ok {2}|FAIL)\t(\S+)\t.*/m);
    const tests = parts.flatMap((text, at) => (at % 2 === 0 ? testsIn(text, parts[at + 1]?.replace(/^.*\//, '')) : []));
    const isQuiet = parts.length > 1 && !output.includes('=== RUN');
    return isQuiet ? [...tests, { file: '', name: '', status: 'passed' }] : tests;
  },
};

function testsIn(output: string, inPackage: string | undefined): TestResult[] {
  const parts = inPackage === undefined ? [] : output.split(HEADING);
  const [printed, ends] = [new Map<string, string>(), new Map<string, TestResult['status']>()];
  for (let at = 1; at < parts.length; at += 3) {
    const [end = '', name = '', text = ''] = parts.slice(at, at + 3);
    printed.set(name, (printed.get(name) ?? '') + text.replace(/^(FAIL|exit status \d+)$/gm, ''));
    if (STATUS[end]) ends.set(name, STATUS[end]);
  }
  const groups = new Set([...ends.keys()].map((name) => name.replace(/\/?[^/]*$/, '')));
  return [...ends].flatMap(([name, status]): TestResult | [] => {
    const [test, error = ''] = [{ file: '', name: `${inPackage} > ${name}`, status }, printed.get(name)?.trim()];
    // One with nothing to say has only run its subtests.
    if (groups.has(name) && (status !== 'failed' || error === '')) return [];
    if (status !== 'failed') return test;
    const [, expected, actual] = /\bexpected: (.*)\n\s*actual *: (.*)/.exec(error) ?? [];
    return { ...test, kind: /^panic: /m.test(error) ? 'error' : 'assertion', error, expected, actual };
  });
}
