import type { Runner } from './runner.js';

type Options = Record<string, unknown>;

interface Outcome {
  testFilePath: string;
  testExecError?: unknown;
  testResults: {
    ancestorTitles: string[];
    title: string;
    status: string;
    failureMessages: string[];
    failureDetails?: { matcherResult?: object }[];
  }[];
}

/** Jest's program, Nx's executor and Angular's builder all call `runCLI`. */
export const jest: Runner = {
  preload: (kit) => {
    const report = ({ testFilePath: file, testExecError, testResults }: Outcome): void => {
      if (testExecError) kit.report({ file, name: '', status: 'failed', kind: 'loading', error: testExecError });
      for (const { ancestorTitles, title, status, failureMessages, failureDetails } of testResults) {
        const [stack] = failureMessages;
        const compared = failureDetails?.[0]?.matcherResult;
        kit.report({
          file,
          name: [...ancestorTitles, title].join(' > '),
          status: status === 'passed' || status === 'failed' ? status : 'skipped',
          kind: compared && 'assertion',
          error: stack && { ...compared, message: '', stack },
        });
      }
    };
    // Jest 30 wants paths, and Jest 29 objects. Each passes over the other's.
    const only = (files: string[]): Options => ({
      filter: kit.moduleOf((paths: string[]) => ({
        filtered: paths.filter((path) => files.includes(path)).flatMap((test) => [test, { test }]),
      })),
      passWithNoTests: true,
    });

    /** Jest 30 compiles every package anew for each run of a test file, which is over a quarter of a mutant's work. */
    const compileOnce = (): void => {
      const vm = kit.require('node:vm') as typeof import('node:vm');
      const [{ compileFunction }, scripts] = [vm, new Map<string, InstanceType<typeof vm.Script>>()];
      vm.compileFunction = (code, parameters = [], options = {}) => {
        const { filename = '', parsingContext } = options;
        // An `import()` is tied to the run that compiled it.
        if (!parsingContext || !filename.includes('node_modules') || /^#!|\bimport\s*\(/.test(code))
          return compileFunction(code, parameters, options);
        const source = `(function (${parameters.join()}) {\n${code}\n})`;
        const script = scripts.get(filename + source) ?? new vm.Script(source, { filename, lineOffset: -1 });
        scripts.set(filename + source, script);
        return script.runInContext(parsingContext);
      };
    };

    type Core = { runCLI(options: Options, projects: unknown): Promise<{ results: { testResults: Outcome[] } }> };
    kit.onLoad<Core>(/\/@jest\/core\/build\/(index|jest)\.js$/, (core) => {
      const runCLI: Core['runCLI'] = async (given, projects) => {
        kit.claim(true);
        const runBatches = kit.stayWarm();
        const bare = (kit.files || kit.testsOnly) && { coverage: false, collectCoverage: false };
        const options: Options = { ...given, ...bare, ...(kit.cache && { cacheDirectory: kit.cache }), bail: 0 };
        // Related files would take the place of those that the command names.
        const isNamed = [given._, given.testPathPattern, given.testPathPatterns].flat().some(Boolean);
        const related = kit.related && !isNamed && { _: kit.related, findRelatedTests: true, passWithNoTests: true };
        const outcome = await core.runCLI({ ...options, ...related, ...(kit.files && only(kit.files)) }, projects);
        outcome.results.testResults.forEach(report);

        compileOnce();
        await runBatches(async ({ file, ids, pattern: testNamePattern = given.testNamePattern }, switchTo) => {
          let at = 0;
          const reporter = kit.moduleOf(() => ({
            onTestFileStart: () => switchTo(ids[at++ % ids.length]),
            onTestFileResult: (_test: unknown, result: Outcome) => report(result),
          }));
          // A filter would be part of the cache's keys.
          const testSequencer = kit.moduleOf(() => ({
            sort: (all: { path: string }[]) => all.flatMap((test) => (test.path === file ? ids.map(() => test) : [])),
            cacheResults: () => {},
          }));
          const inTurn = { runInBand: true, maxWorkers: undefined, reporters: [reporter], testSequencer };
          await core.runCLI({ ...options, ...inTurn, testNamePattern, passWithNoTests: true }, projects);
        });
        return outcome;
      };
      return Object.defineProperties({ runCLI }, { ...Object.getOwnPropertyDescriptors(core), runCLI: {} });
    });
  },
};
