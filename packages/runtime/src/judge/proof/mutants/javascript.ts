import type { Instrumenter } from '@stryker-mutator/instrumenter';
import type { Hunk } from '../../../git/hunks.js';
import type { Mutation } from './mutation.js';

const never = (): boolean => false;
const SILENT = {
  ...{ trace: never, debug: never, info: never, warn: never, error: never, fatal: never },
  ...{ isTraceEnabled: never, isDebugEnabled: never, isInfoEnabled: never },
  ...{ isWarnEnabled: never, isErrorEnabled: never, isFatalEnabled: never },
} satisfies ConstructorParameters<typeof Instrumenter>[0];

export function isJavaScript(path: string): boolean {
  return /\.[cm]?[jt]sx?$/.test(path);
}

/** Stryker's mutations of the changed lines. None where the file does not parse. */
export async function javascriptMutations(path: string, text: string, hunks: readonly Hunk[]): Promise<Mutation[]> {
  const { Instrumenter } = await import('@stryker-mutator/instrumenter');
  const mutate = hunks
    .filter(({ after }) => after.to > after.from)
    .map(({ after }) => ({ start: { line: after.from, column: 0 }, end: { line: after.to - 1, column: Infinity } }));
  // Stryker's parser for JavaScript would load the project's Babel configuration into this process. That for TSX loads none.
  const name = /\.[cm]?ts$/.test(path) ? 'source.ts' : 'source.tsx';
  const { mutants } = await new Instrumenter(SILENT)
    .instrument([{ name, content: text, mutate }], { plugins: null, excludedMutations: [], ignorers: [] })
    .catch(() => ({ mutants: [] }));

  // Babel counts these as line breaks too.
  const starts = [0, ...[...text.matchAll(/\r\n|[\n\r\u2028\u2029]/g)].map((match) => match.index + match[0].length)];
  const offsetOf = ({ line, column }: { line: number; column: number }): number => (starts[line] ?? 0) + column;
  return (
    mutants
      // A text is often a message that no test reads, so these come last.
      .toSorted((a, b) => Number(a.mutatorName === 'StringLiteral') - Number(b.mutatorName === 'StringLiteral'))
      .map(({ location, replacement }) => ({
        start: offsetOf(location.start),
        end: offsetOf(location.end),
        replacement,
      }))
      // Without its exports a module fails any test that imports it, whatever that asserts.
      .filter(
        ({ start }) => !/(module\.exports\s*=|export default)\s*$/.test(text.slice(Math.max(0, start - 40), start)),
      )
  );
}
