import type { Runner } from './runner.js';

interface Test {
  file?: string;
  titlePath(): string[];
}

interface Mocha {
  prototype: { suite: Record<'suites' | 'tests', Test[]>; loadFilesAsync(...args: unknown[]): Promise<void> };
  Suite: { prototype: { bail(): unknown } };
  Runner: { prototype: { emit(event: string, test: Test, error?: unknown): boolean } };
}

export const mocha: Runner = {
  preload: (kit) => {
    kit.onLoad<Mocha>(/\/mocha\/lib\/mocha\.c?js$/, ({ prototype, Suite, Runner: { prototype: runner } }) => {
      const [{ loadFilesAsync }, { emit }] = [prototype, runner];
      Suite.prototype.bail = function (...given: unknown[]) {
        return given.length > 0 && this;
      };
      prototype.loadFilesAsync = async function (...args) {
        kit.claim(false);
        await loadFilesAsync.apply(this, args).catch((error: unknown) => {
          kit.report({ file: '', name: '', status: 'failed', kind: 'loading', error });
          throw error;
        });
        // Every file is loaded, since any may hold hooks for all.
        for (const kind of ['suites', 'tests'] as const)
          this.suite[kind] = this.suite[kind].filter(({ file = '' }) => kit.sharedFiles?.includes(file) ?? true);
      };
      runner.emit = function (...args) {
        const [event, test, error] = args;
        const status = ({ pass: 'passed', fail: 'failed', pending: 'skipped' } as const)[event];
        if (status) kit.report({ file: test.file ?? '', name: test.titlePath().join(' > '), status, error });
        return emit.apply(this, args);
      };
    });
  },
};
