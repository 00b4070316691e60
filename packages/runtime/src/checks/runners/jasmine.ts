import type { Runner } from './runner.js';

interface Spec {
  fullName: string;
  filename?: string;
  status: string;
  failedExpectations: { matcherName?: string }[];
}

interface Jasmine {
  env: { addReporter(reporter: object): void; configure(settings: object): void };
  loadSpecs(): Promise<void>;
}

export const jasmine: Runner = {
  preload: (kit) => {
    const specDone = ({ fullName: name, filename: file = '', status, failedExpectations: [error] }: Spec): void => {
      const known = status === 'passed' || status === 'failed' ? status : 'skipped';
      kit.report({ file, name, status: known, error, kind: error?.matcherName ? 'assertion' : undefined });
    };
    kit.onLoad<{ prototype: Jasmine }>(/\/jasmine\/lib\/jasmine\.js$/, ({ prototype }) => {
      const { loadSpecs } = prototype;
      prototype.loadSpecs = function () {
        kit.claim(false);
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
