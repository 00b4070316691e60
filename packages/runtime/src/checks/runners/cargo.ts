import type { Runner } from './runner.js';

const FAILURE = /^---- (.+) stdout ----\n([^]*?)(?=^---- |^failures:$)/gm;

/** It has no stable format but its text, so only failures are known. A Rust test states its verdict by a panic. */
export const cargo: Runner = {
  read: ({ output }) =>
    [...output.matchAll(FAILURE)].map(([, name = '', text = '']) => {
      const [, actual, expected] = /^ +left: (.*)\n +right: (.*)/m.exec(text) ?? [];
      const error = text.replace(/^[^]*?panicked at .*\n/, '').trim();
      const isCrash = /^(index out of bounds|attempt to |not (yet )?implemented)/.test(error);
      return { file: '', name, status: 'failed', kind: isCrash ? 'error' : 'assertion', error, expected, actual };
    }),
};
