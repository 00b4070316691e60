import type { ChangedFile } from '../../../git/change.js';
import { count } from '../../../text/words.js';
import { casesCovered, skipsByPlatform } from '../platform-skips.js';
import type { Contents, Rule } from '../rule.js';
import { readTestCode, titlesIn, type TestCode } from '../test-code.js';
import { isTestCode } from '../../../workspace/kinds/files.js';

const MARKERS = [
  ['skips', 'skip marker'],
  ['onlys', '"only" marker'],
] as const;
const MOST_EXCUSED = 100;

/** Counted over the whole change, so a skipped test may move from one file to another. */
export const skippedTests: Rule = {
  name: 'skipped-tests',
  liftable: true,
  compares: withMarkers,
  judge(facts) {
    const read = withMarkers(facts).map((file) => ({
      path: file.path,
      before: readTestCode(file.from ?? file.path, facts.textBefore(file)),
      after: readTestCode(file.path, facts.textAfter(file)),
    }));
    const old = new Set(read.flatMap(({ before }) => titlesIn(before)));
    const living = new Set(read.flatMap(({ after }) => titlesIn(after)));
    const onNewTests = (test: TestCode): number =>
      test.skips
        .slice(0, MOST_EXCUSED)
        .filter((at) => skipsByPlatform(test, at))
        .filter((at) => !casesCovered(test.code, at, test.cases).some(({ title }) => old.has(title))).length;

    const counted = read.map(({ path, before, after }) => {
      const skips = after.skips.length - before.skips.length;
      // A new test may be for some platforms only. An old one under a new title is not new.
      const mayExcuse = skips > 0 && before.cases.every(({ title }) => living.has(title));
      const excused = mayExcuse ? onNewTests(after) - onNewTests(before) : 0;
      return { path, skips: skips - excused, onlys: after.onlys.length - before.onlys.length };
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
function withMarkers({ files, textAfter }: Omit<Contents, 'textBefore'>): ChangedFile[] {
  return files.filter(
    (file) =>
      isTestCode(file.path) ||
      /(^|\/)conftest\.py$/.test(file.path) ||
      (file.path.endsWith('.rs') && /#\[.{0,200}\bignore\b/.test(textAfter(file))),
  );
}
