import { isTestPath } from '../judge/guards/tests.js';
import type { Mutant } from '../proof.js';
import { changeOfPhase } from '../trees/history.js';
import { briefingOf } from './briefing.js';
import { phaseDiffOf } from './diff.js';
import { survivorsSection } from './prompts/proof.js';
import {
  checksSection,
  diffText,
  phaseSection,
  prompt,
  section,
  type Briefing,
  type Diff,
} from './prompts/sections.js';
import { termsSections } from './prompts/terms.js';
import type { RoleDefinition } from './role.js';

export const tester: RoleDefinition = {
  name: 'tester',
  access: 'write',
  answer: 'text',
  turn: 'after-claim',
  // Tests of its own would make a claim with no change look like work.
  isDue: async ({ lane, assignment }, change) =>
    !change || (await changeOfPhase(lane, assignment.ref.key, change)).files.length > 0,
  mayWrite: (path, { lane }) => isTestPath(lane.local(path)),
  async prompt(iteration, change) {
    return testerPrompt(briefingOf(iteration), {
      diff: await phaseDiffOf(iteration, change),
      survivors: iteration.testing.survivors,
    });
  },
};

function testerPrompt(briefing: Briefing, work: { diff: Diff; survivors?: readonly Mutant[] }): string {
  return prompt(
    'tester',
    briefing,
    'The coder says that the work below is finished. Add the tests that its criteria call for and that are still ' +
      "missing, in the style of the project's own. If none is missing, change nothing.",
    phaseSection(briefing),
    termsSections(briefing.terms),
    section('The change', diffText(work.diff)),
    survivorsSection(work.survivors),
    checksSection(briefing),
    section(
      'Rules',
      'Touch only tests and their fixtures: any other edit is undone. ' +
        (briefing.terms.allow.checkChanges
          ? 'Do not put back what the work had to change. '
          : 'Never weaken a test. ') +
        'Where a correct test shows a fault in the code, leave it failing for the coder. Leave git to Ralph.',
    ),
  );
}
