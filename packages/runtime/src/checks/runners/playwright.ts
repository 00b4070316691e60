import type { Runner } from './runner.js';

interface Test {
  location: { file: string };
  results: { error?: unknown }[];
  /** The root, the project and the file come first. */
  titlePath(): string[];
  outcome(): 'expected' | 'flaky' | 'unexpected' | 'skipped';
}

export const playwright: Runner = {
  preload: (kit) => {
    if (!/\/(@playwright\/test|playwright)\/cli\.js$/.test(kit.main) || process.argv[2] !== 'test') return;
    // Its files share the application that they test.
    kit.claim(false);
    const given = process.argv.splice(3).filter((word) => word !== '-x');
    // Its filters are regular expressions, and would add to any that the command has.
    const chosen = given.every((word) => word.startsWith('-')) ? (kit.sharedFiles ?? []) : [];
    process.argv.push(...chosen.map((file) => `${file.replace(/\W/g, '.')}$`), ...given, '--max-failures=0');
    const STATUS = { expected: 'passed', flaky: 'passed', unexpected: 'failed', skipped: 'skipped' } as const;
    let tests: Test[] = [];
    process.env.PW_TEST_REPORTER = kit.moduleOf(() => ({
      printsToStdio: () => false,
      onBegin: (_: unknown, suite: { allTests(): Test[] }) => (tests = suite.allTests()),
      onError: (error: { location?: Test['location'] }) =>
        error.location && kit.report({ file: error.location.file, name: '', status: 'failed', kind: 'loading', error }),
      onEnd() {
        for (const test of tests) {
          const [name, status] = [test.titlePath().slice(3).join(' > '), STATUS[test.outcome()]];
          kit.report({ file: test.location.file, name, status, error: test.results.at(-1)?.error });
        }
      },
    }));
  },
};
