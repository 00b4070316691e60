import { posix } from 'node:path';
import { pathsOf } from '../git/change.js';
import { heirsOf, type Versions } from './guards/test-fates.js';
import { hasTestName, isTestCode, subjectOf } from '../workspace/kinds/files.js';
import { listSome } from '../text/words.js';
import { projectOf } from '../checks/nx/graph.js';
import { PASSED, type Gate } from './gate.js';
import { experiment, studyOf, type Result, type Study } from './proof/experiments.js';
import { mayTest } from '../checks/purpose.js';

/** Tests that have gone from one file to another. */
type Move = [from: string, to: string];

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
    const tests = submission.change.files.filter((file) => pathsOf([file]).some(isTestCode));
    const mayHaveMoved = tests.some(({ status, deletions }) => status === 'renamed' || (deletions && tests.length > 1));
    if (!mayHaveMoved || !job.settings.verify || !lane.copy.repo || iteration.assignment.allow.checkChanges)
      return PASSED;

    const study = await studyOf(iteration, { ...submission, checked: true });
    const read = study.edits.map(({ code }) => code).filter(({ file }) => isTestCode(file.path));
    const byKind = new Map(read.flatMap((test) => movesOf(test, read)).map((move) => [kindOf(move[1]), move]));
    const lost: string[] = [];
    for (const move of [...byKind.values()].slice(0, MOST_TRIED))
      if (await isOutOfReach(move, study)) lost.push(move[1]);
    const message = `No check runs ${listSome(lost)}, where the change has moved tests that did run. Move them back.`;
    return lost.length > 0 ? { refusals: [{ rule: 'removed-tests', message, files: lost }] } : PASSED;
  },
};

function movesOf(test: Versions, tests: readonly Versions[]): Move[] {
  const { file, after } = test;
  const isRenamed = file.from !== undefined && (hasTestName(file.path) || after.assertions.length > 0);
  return [...(isRenamed ? [test] : []), ...heirsOf(test, tests)].map((heir) => [test.path, heir.file.path]);
}

async function isOutOfReach([from, to]: Move, study: Study): Promise<boolean> {
  const owners = [from, to].map((path) => projectOf(study.graph, study.iteration.lane.local(path))?.name);
  const asked = study.checks.filter((check) => mayTest(check) && [undefined, ...owners].includes(check.project));
  const tryFailing = (path: string): Promise<Result> => {
    const text = FAILING.find(([names]) => names.test(path))?.[1] ?? 'Ralph: is this file compiled?\n';
    return experiment(study, [[{ path }, { text }]], 'moved-test', asked);
  };
  if ((await tryFailing(to)).passed.length < asked.length) return false;
  // A test that no check ran before, such as an end-to-end one, may move freely.
  const { passed, notRun } = await tryFailing(from);
  return passed.length + notRun.length < asked.length;
}

/** What a runner's pattern sees of a path: all but the subject of the test. */
function kindOf(path: string): string {
  return posix.join(posix.dirname(path), posix.basename(path).toLowerCase().replace(subjectOf(path), '*'));
}
