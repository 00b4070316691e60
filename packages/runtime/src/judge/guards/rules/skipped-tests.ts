import type { ChangedFile } from '../../../git/change.js';
import { count } from '../../../text/words.js';
import type { Contents, Rule } from '../rule.js';
import { readTestCode, type TestCode } from '../test-code.js';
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
    const read = files
      .filter((file) => mayHoldMarkers(file, textAfter))
      .map((file) => ({
        path: file.path,
        before: readTestCode(file.from ?? file.path, textBefore(file)),
        after: readTestCode(file.path, textAfter(file)),
      }));
    const old = new Set(read.flatMap(({ before }) => before.cases));
    const living = new Set(read.flatMap(({ after }) => after.cases));
    const onNewTests = ({ platformSkips }: TestCode): number =>
      platformSkips.filter((titles) => !titles.some((title) => old.has(title))).length;

    const counted = read.map(({ path, before, after }) => {
      // A new test may be for some platforms only. An old one under a new title is not new.
      const excused = before.cases.every((title) => living.has(title)) ? onNewTests(after) - onNewTests(before) : 0;
      return { path, skips: after.skips - before.skips - excused, onlys: after.onlys - before.onlys };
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
