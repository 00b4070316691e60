import { pathsOf } from '../git/change.js';
import { gapsOf } from '../proof.js';
import { count, listSome } from '../text/words.js';
import { changeOfPhase } from '../trees/history.js';
import { digestOf, type Iteration } from '../work/iteration.js';
import { isTestPath } from '../workspace/kinds/files.js';
import { checksSection, phaseSection, prompt, termsSections } from './briefing.js';
import { testsRequest } from './prompts/proof.js';
import { bullets, section } from './prompts/sections.js';
import type { RoleDefinition } from './role.js';

/** It is not shown the diff: a test that is written from faulty code tends to expect the fault. */
export const tester: RoleDefinition = {
  name: 'tester',
  access: 'write',
  answer: 'text',
  isDue(iteration) {
    const spared = reasonToSpare(iteration);
    const { length } = gapsIn(iteration);
    const why = spared ?? `the proof names ${length > 0 ? count(length, 'gap') : 'no gap'}`;
    return { due: !spared && length > 0, why };
  },
  mayWrite: (path, { lane }) => isTestPath(lane.local(path)),
  async prompt(iteration, change) {
    const { lane, assignment } = iteration;
    const { files } = await changeOfPhase(lane, assignment.key, change);
    return prompt(
      'tester',
      iteration,
      'The coder says that the work below is finished, but its tests leave gaps. Close them, in the style of the ' +
        "project's own tests. Take what a test expects from the task, never from what the code does now: it may be wrong.",
      phaseSection(iteration),
      termsSections(iteration),
      section(
        'The gaps',
        bullets(gapsIn(iteration)),
        'Pass over an edit that would change no behaviour.',
        `The work is in ${listSome(pathsOf(files).map(lane.local), 40)}.`,
      ),
      checksSection(iteration),
      section('Name the tests', testsRequest(assignment.criteria)),
      section(
        'Rules',
        'Touch only tests and their fixtures: any other edit is undone. ' +
          (assignment.allow.checkChanges ? 'Do not put back what the work had to change. ' : 'Never weaken a test. ') +
          'Where a correct test shows a fault in the code, leave it failing, and say in your final message what is ' +
          'wrong: the coder reads that next. Leave git to Ralph.',
      ),
    );
  },
};

/** Whether a gap in the proof of this claim would have the tester called. */
export function awaitsTester(iteration: Iteration): boolean {
  const { assignment, testing } = iteration;
  return assignment.roles.has('tester') && testing.digest === undefined && !reasonToSpare(iteration);
}

function reasonToSpare({ job, lane: { copy }, assignment }: Iteration): string | undefined {
  if (job.settings.proof === 'off' || !job.settings.verify) return 'the proof is off';
  if (assignment.measure !== undefined) return 'a measure proves the phase';
  if (assignment.allow.noProof) return 'the phase needs no proof';
  return assignment.history()?.tested === digestOf(copy.attempt) ? 'it has seen this work' : undefined;
}

function gapsIn({ record }: Iteration): string[] {
  return record.proof ? gapsOf(record.proof) : [];
}
