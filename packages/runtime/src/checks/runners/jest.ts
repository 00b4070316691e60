import type { Runner } from './runner.js';

interface Options {
  _?: string[];
  [name: string]: unknown;
}

interface Outcome {
  results: {
    testResults: {
      testFilePath: string;
      testExecError?: unknown;
      testResults: {
        ancestorTitles: string[];
        title: string;
        status: string;
        failureMessages: string[];
        failureDetails?: { matcherResult?: object }[];
      }[];
    }[];
  };
}

/** Jest's program, Nx's executor and Angular's builder all call `runCLI`. */
export const jest: Runner = {
  preload: (kit) => {
    type Core = { runCLI(options: Options, projects: unknown): Promise<Outcome> };
    kit.onLoad<Core>(/\/@jest\/core\/build\/(index|jest)\.js$/, (core) => {
      const run = async (options: Options, projects: unknown, files?: string[]): Promise<Outcome> => {
        // Jest 30 wants paths, and Jest 29 objects. Each passes over the other's.
        const filter = (paths: string[]): object => ({
          filtered: paths.filter((path) => files?.includes(path)).flatMap((test) => [test, { test }]),
        });
        const some = files && { filter: kit.moduleOf(filter), passWithNoTests: true };
        const bare = (files || kit.testsOnly) && { coverage: false, collectCoverage: false };
        const outcome = await core.runCLI({ ...options, bail: 0, ...some, ...bare }, projects);
        for (const { testFilePath: file, testExecError, testResults } of outcome.results.testResults) {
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
        }
        return outcome;
      };
      const runCLI: Core['runCLI'] = async (options, projects) => {
        kit.claim(true);
        const runBatches = kit.stayWarm();
        // Related files would take the place of those that the command names.
        const isNamed = options._?.length || options.testPathPattern || options.testPathPatterns;
        const related = kit.related && !isNamed && { _: kit.related, findRelatedTests: true, passWithNoTests: true };
        const outcome = await run({ ...options, ...related }, projects, kit.files);
        await runBatches(async ({ file, ids, pattern = options.testNamePattern }, switchTo) => {
          for (const id of ids) {
            switchTo(id);
            await run({ ...options, runInBand: true, maxWorkers: undefined, testNamePattern: pattern }, projects, [
              file,
            ]);
          }
        });
        return outcome;
      };
      return Object.defineProperties({ runCLI }, { ...Object.getOwnPropertyDescriptors(core), runCLI: {} });
    });
  },
};
