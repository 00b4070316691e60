import type { Runner } from './runner.js';

interface Test {
  name: string;
  parent: Test | null;
  passed: boolean;
  skipped: boolean;
  isTodo: boolean;
  error: { failureType?: string; cause?: unknown } | null;
}

/**
 * node:test, and a test script without a runner. A reporter cannot be added beside one that the project names, so the
 * results are taken from the tests themselves, each of which is an asynchronous resource.
 */
export const node: Runner = {
  preload: (kit) => {
    const { resolve, relative } = kit.require('node:path') as typeof import('node:path');
    const file = resolve(kit.main);
    const isChild = process.env.NODE_TEST_CONTEXT !== undefined;
    const isScript = /[._-](test|spec)\.\w+$|^tests?[\\/.]/.test(relative('.', file)) && !file.includes('node_modules');
    if (!isChild && (!isScript || process.execArgv.includes('--test'))) return;
    if (isChild) kit.claim(true, file);
    if (isChild && kit.files?.includes(file) === false) process.exit(0);

    const tests: Test[] = [];
    const { createHook } = kit.require('node:async_hooks') as typeof import('node:async_hooks');
    createHook({ init: (_id, type, _by, test) => void (type === 'Test' && tests.push(test as Test)) }).enable();
    let thrown: unknown;
    process.on('uncaughtExceptionMonitor', (error) => (thrown ??= error));
    // A script is claimed only as it ends, since it may be one that starts a runner.
    process.on('exit', (code) => {
      kit.claim(true, file);
      const namesOf = ({ parent, name }: Test): string[] => (parent ? [...namesOf(parent), name] : []);
      let isExplained = false;
      for (const test of tests.filter(({ parent }) => parent)) {
        const { error } = test;
        const hasFailed = error && !test.isTodo && !/subtestsFailed|cancelledByParent/.test(error.failureType ?? '');
        if (!hasFailed && test.constructor.name !== 'Test') continue;
        const status = hasFailed ? 'failed' : test.passed && !test.skipped && !test.isTodo ? 'passed' : 'skipped';
        kit.report({ file, name: namesOf(test).join(' > '), status, error: hasFailed ? error.cause : undefined });
        isExplained ||= status === 'failed';
      }
      if (thrown && !isExplained) kit.report({ file, name: '', status: 'failed', error: thrown });
      else if (code === 0 && tests.length === 0) kit.report({ file, name: '', status: 'passed' });
    });
  },
};
