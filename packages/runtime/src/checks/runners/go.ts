import type { Runner } from './runner.js';

const FAILURE = /^ *--- FAIL: (\S+) \(.*\n((?:(?! *--- )[ \t].*\n|panic: .*\n)*)/gm;

/** Only failures are known. A Go test that fails without a panic has said so itself, by whichever library. */
export const go: Runner = {
  read: ({ output }) =>
    [...output.matchAll(FAILURE)]
      // One with nothing to say has failed through its subtests.
      .filter(([, name, text]) => text !== '' || !output.includes(`--- FAIL: ${name}/`))
      .map(([, name = '', text = '']) => {
        const [, expected, actual] = /\bexpected: (.*)\n\s*actual *: (.*)/.exec(text) ?? [];
        const kind = /^panic: /m.test(text) ? 'error' : 'assertion';
        return { file: '', name, status: 'failed', kind, error: text.trim(), expected, actual };
      }),
};
