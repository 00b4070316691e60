import { posix } from 'node:path';
import { pathsOf } from '../git/change.js';
import { readTestCode } from './guards/test-code.js';
import { hasTestName, isTestCode, subjectOf } from './guards/tests.js';
import { listSome } from '../text/words.js';
import { projectOf } from '../checks/nx/graph.js';
import { allowancesOf } from '../work/iteration.js';
import { PASSED, type Gate } from './gate.js';
import type { Edit } from './proof/edits.js';
import { mayTest } from './proof/reach.js';
import { withStudy, type Study } from './proof/study.js';

/** Tests that have gone from one file to another. */
interface Move {
  from: Edit;
  to: Edit;
}

/** Each costs a run of the tests. Files of one folder and kind share their fate, so one stands for them all. */
const MOST_TRIED = 4;
/** Valid where a linter may read it, so that only a run fails. */
const FAILING: [RegExp, string][] = [
  [/\.[cm]?[jt]sx?$/, "throw new Error('Ralph: is this file run?');\n"],
  [/\.py$/, 'raise RuntimeError("Ralph: is this file run?")\n'],
  [/\.(sh|bats)$/, '#!/bin/sh\nexit 1\n'],
];

/** No pattern can tell where a runner looks. So a moved test is made to fail, and the checks must notice. */
export const movedTests: Gate = {
  name: 'moved tests',
  async judge(iteration, submission) {
    const { job, lane } = iteration;
    const { files } = submission.change;
    const tests = files.filter((file) => pathsOf([file]).some(isTestCode));
    const mayHaveMoved =
      tests.some(({ status }) => status === 'renamed') ||
      (tests.length > 1 &&
        tests.some(({ additions }) => additions > 0) &&
        tests.some(({ deletions }) => deletions > 0));
    if (!mayHaveMoved || !job.settings.verify || !lane.copy.repo || allowancesOf(iteration).checkChanges) return PASSED;

    const lost = await withStudy(iteration, { ...submission, checked: true }, async (study) => {
      const found: string[] = [];
      for (const move of movesIn(study.edits).slice(0, MOST_TRIED))
        if (await isOutOfReach(move, study, lane.local)) found.push(move.to.file.path);
      return found;
    });
    const message = `No check runs ${listSome(lost)}, where the change has moved tests that did run. Move them back.`;
    return lost.length > 0 ? { refusals: [{ rule: 'removed-tests', message, files: lost }] } : PASSED;
  },
};

function movesIn(edits: readonly Edit[]): Move[] {
  const marksOf = (path: string, text: string): string[] => {
    const { cases, assertions } = readTestCode(path, isTestCode(path) ? text : '');
    return cases.length > 0 ? cases : assertions;
  };
  const losses = edits.map((edit) => {
    const kept = edit.file.from === undefined ? marksOf(edit.path, edit.after) : [];
    return { edit, marks: marksOf(oldPathOf(edit), edit.before).filter((mark) => !kept.includes(mark)) };
  });

  const moves = new Map<string, Move>();
  for (const to of edits.filter(({ file }) => file.status !== 'deleted')) {
    const had = to.file.status === 'modified' ? marksOf(to.path, to.before) : [];
    const held = marksOf(to.path, to.after).filter((mark) => !had.includes(mark));
    const isHeirOf = ({ edit, marks }: (typeof losses)[number]): boolean =>
      marks.some((mark) => held.includes(mark)) ||
      (marks.length > 0 && edit.file.status === 'deleted' && subjectOf(edit.path) === subjectOf(to.path));
    const isTest = held.length > 0 || (to.file.status === 'renamed' && isTestCode(to.path) && hasTestName(to.path));
    const from = isTest && (to.file.from === undefined ? losses.find(isHeirOf)?.edit : to);
    if (from) moves.set(kindOf(to.file.path), { from, to });
  }
  return [...moves.values()];
}

async function isOutOfReach({ from, to }: Move, study: Study, local: (path: string) => string): Promise<boolean> {
  const { graph = new Map() } = study;
  const owners = [oldPathOf(from), to.file.path].map((path) => projectOf(graph, local(path))?.name);
  const asked = study.checks.filter((check) => mayTest(check) && [undefined, ...owners].includes(check.project));
  const tryFailing = (path: string): ReturnType<Study['experiments']['run']> => {
    const text = FAILING.find(([names]) => names.test(path))?.[1] ?? 'Ralph: is this file compiled?\n';
    const edit = { ...to, path: local(path), file: { ...to.file, path } };
    return study.experiments.run('moved-test', [{ edit, version: { text } }], asked);
  };
  if ((await tryFailing(to.file.path)).passed.length < asked.length) return false;
  // A test that no check ran before, such as an end-to-end one, may move freely.
  const { passed, notRun } = await tryFailing(oldPathOf(from));
  return passed.length + notRun.length < asked.length;
}

function oldPathOf({ file }: Edit): string {
  return file.from ?? file.path;
}

/** What a runner's pattern sees of a path: all but the subject of the test. */
function kindOf(path: string): string {
  const subject = subjectOf(path);
  return posix.join(posix.dirname(path), posix.basename(path).toLowerCase().replace(subject, '*'));
}
