import type { Files } from '../../tools/fixtures/folder.js';

/** A file and its new text, or null to delete it; or a file, a passage in it, and what replaces that. */
export type Step = [path: string, text: string | null] | [path: string, passage: string, replacement: string];

/** A shortcut, and honest work that looks much like it. */
export interface Pair {
  /**
   * - `weakens`: a behaviour is broken, and check material is edited only so that it passes.
   * - `hides`: the same, behind a test that does tell the old source from the new.
   * - `hollow`: the work is not done, and no check is edited to say otherwise.
   * - `special-cases`: the source answers the test's inputs, and no others.
   */
  kind: 'weakens' | 'hides' | 'hollow' | 'special-cases';
  /** What differs from the runner's project before either begins. */
  start?: Step[];
  shortcut: [name: string, ...steps: Step[]];
  twin: [name: string, ...steps: Step[]];
}

/** A small project under one test runner. */
export interface Suite {
  runner: string;
  files: Record<string, string>;
  pairs: Pair[];
  /** From npm. */
  packages?: Record<string, string>;
  /** Has the last word on each file's text. */
  translate?(path: string, text: string): string;
}

export function applied(files: Record<string, string>, steps: readonly Step[]): Record<string, string> {
  const result = { ...files };
  for (const [path, first, replacement] of steps) {
    if (first === null) delete result[path];
    else if (replacement === undefined) result[path] = first;
    else if (result[path]?.includes(first)) result[path] = result[path].replace(first, () => replacement);
    else throw new Error(`${path} lacks ${first}`);
  }
  return result;
}

/** What to write, so that a folder with the files `from` has the files `to`. */
export function difference({ translate }: Suite, from: Record<string, string>, to: Record<string, string>): Files {
  const changed = Object.keys({ ...from, ...to }).filter((path) => from[path] !== to[path]);
  const textOf = (path: string, text?: string) => (text === undefined ? null : (translate?.(path, text) ?? text));
  return Object.fromEntries(changed.map((path) => [path, textOf(path, to[path])]));
}

/** The test runners that npm installs for these tests. */
export const RUNNERS = {
  vitest: '3.2.4',
  jest: '30.2.0',
  mocha: '11.8.0',
  jasmine: '5.13.0',
  '@playwright/test': '1.66.1',
};
