import type { Runner, TestResult } from './runner.js';

const FAILURE = /^---- (.+) stdout ----\n([^]*?)(?=^---- |^failures:$)/gm;
const OTHER = /^test (.+?)(?: - (?:should panic|compile(?: fail)?))? \.\.\. (ok|ignored)\b/gm;

/** It has no stable format but its text. A Rust test states its verdict by a panic. */
export const cargo: Runner = {
  read({ output }) {
    // A test in the documentation stays the same when its line moves.
    const testOf = (name: string): Omit<TestResult, 'status'> => ({
      file: '',
      name: name.replace(/ \(line \d+\)/, ''),
    });
    const failed = [...output.matchAll(FAILURE)].map(([, name = '', text = '']): TestResult => {
      const [, actual, expected] = /^ +left: (.*)\n +right: (.*)/m.exec(text) ?? [];
      const [, place = '', message = text] =
        /panicked at (.*)\n([^]*?)(?=^note: run with|^stack backtrace|(?![^]))/m.exec(text) ?? [];
      const kind = /^(index out of bounds|attempt to |not (yet )?implemented)/.test(message) ? 'error' : 'assertion';
      return { ...testOf(name), status: 'failed', kind, error: `${message.trim()}\n    at ${place}`, expected, actual };
    });
    const others = [...output.matchAll(OTHER)].map(([, name = '', end]): TestResult => ({
      ...testOf(name),
      status: end === 'ok' ? 'passed' : 'skipped',
    }));
    const isQuiet = others.length === 0 && /^test result: \w+\. [1-9]\d* passed/m.test(output);
    return [...failed, ...(isQuiet ? [{ ...testOf(''), status: 'passed' as const }] : others)];
  },
};
