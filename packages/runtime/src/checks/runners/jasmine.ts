import type { Runner } from './runner.js';

interface Spec {
  fullName: string;
  filename?: string;
  status: string;
  failedExpectations: { matcherName?: string; message: string; stack: string }[];
}

interface Jasmine {
  env: { addReporter(reporter: object): void; configure(settings: object): void };
  specFiles: string[];
  loadSpecs(): Promise<void>;
}

export const jasmine: Runner = {
  preload: (kit) => {
    const specDone = ({ fullName: name, filename: file = '', status, failedExpectations: [first] }: Spec): void => {
      const known = status === 'passed' || status === 'failed' ? status : 'skipped';
      const error = first && { ...first, stack: `${first.message}\n${first.stack}` };
      kit.report({ file, name, status: known, error, kind: first?.matcherName ? 'assertion' : undefined });
    };
    kit.onLoad<{ prototype: Jasmine }>(/\/jasmine\/lib\/jasmine\.js$/, ({ prototype }) => {
      const { loadSpecs } = prototype;
      prototype.loadSpecs = function () {
        kit.claim(false);
        const { resolve } = kit.require('node:path') as typeof import('node:path');
        this.specFiles = this.specFiles.filter((file) => kit.sharedFiles?.includes(resolve(file)) ?? true);
        this.env.addReporter({ specDone });
        this.env.configure({ stopOnSpecFailure: false });
        return loadSpecs.call(this).catch((error: unknown) => {
          kit.report({ file: '', name: '', status: 'failed', kind: 'loading', error });
          throw error;
        });
      };
    });
  },
};
