import { isDeepStrictEqual } from 'node:util';
import { OPTION_SPECS } from 'nx-ralph/internal';
import type { Options } from 'nx-ralph/runtime';

/** The target's options, its configuration and the command line, as Nx merged them. */
export type ExecutorOptions = Record<string, unknown> & { __unparsed__?: string[] };

/** What the command line or a configuration set. The loop reads the target's own options itself, and checks all. */
export function flagsOf(merged: ExecutorOptions, targetOptions: Record<string, unknown> = {}): Options {
  const { _, verbose, __unparsed__: words = [], ...options } = merged;
  const flags = Object.entries(options)
    .filter(([name, value]) => !isDeepStrictEqual(value, targetOptions[name]))
    .map(([name, value]) => [name, restored(value, typed(name, words))]);
  return Object.fromEntries(flags) as Options;
}

/** Nx makes numbers of the model `4.10` and the commit `12e4567`, and takes the outer quotes off `"a b" "c"`. */
function restored(value: unknown, word: string | undefined): unknown {
  const isNumber = typeof value === 'number' || value === null;
  const isUnquoted = typeof value === 'string' && /["']/.test(value) && word?.slice(1, -1) === value;
  return isNumber || isUnquoted ? (word ?? value) : value;
}

function typed(name: string, words: readonly string[]): string | undefined {
  const flag = OPTION_SPECS.find((spec) => spec.name === name)?.flag ?? name;
  const at = words.findLastIndex((word) => [`--${name}`, `--${flag}`].includes(word.replace(/=.*/s, '')));
  return at < 0 ? undefined : (/=(.*)/s.exec(words[at] ?? '')?.[1] ?? words[at + 1]);
}
