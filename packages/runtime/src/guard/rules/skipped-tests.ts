import type { ChangedFile } from '../../git/change.js';
import { count } from '../../text/words.js';
import type { Contents, Rule } from '../rule.js';
import { readTestCode } from '../test-code.js';
import { isTestCode } from '../tests.js';

const MARKERS = [
  ['skips', 'skip marker'],
  ['onlys', '"only" marker'],
] as const;

/** Counted over the whole change, so a skipped test may move from one file to another. */
export const skippedTests: Rule = {
  name: 'skipped-tests',
  liftable: true,
  compares: (file, { textAfter }) => mayHoldMarkers(file, textAfter),
  judge({ files, textBefore, textAfter }) {
    const counted = files
      .filter((file) => mayHoldMarkers(file, textAfter))
      .map((file) => {
        const [before, after] = [
          readTestCode(file.from ?? file.path, textBefore(file)),
          readTestCode(file.path, textAfter(file)),
        ];
        return { path: file.path, skips: after.skips - before.skips, onlys: after.onlys - before.onlys };
      });
    return MARKERS.flatMap(([kind, noun]) => {
      const more = counted.reduce((sum, file) => sum + file[kind], 0);
      if (more <= 0) return [];
      return {
        message: `The change adds ${count(more, noun)}. Every test must run, and pass.`,
        files: counted.filter((file) => file[kind] > 0).map(({ path }) => path),
      };
    });
  },
};

/** Rust keeps unit tests in the source file. */
function mayHoldMarkers(file: ChangedFile, textAfter: Contents['textAfter']): boolean {
  if (isTestCode(file.path) || /(^|\/)conftest\.py$/.test(file.path)) return true;
  return file.path.endsWith('.rs') && /#\[.{0,200}\bignore\b/.test(textAfter(file));
}
