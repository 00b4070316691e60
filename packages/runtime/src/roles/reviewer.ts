import { changeOfPhase, changeOfPlan } from '../trees/history.js';
import type { Iteration } from '../work/iteration.js';
import { phaseDiffSection, phaseSection, prompt, repairsSection, termsSections } from './briefing.js';
import { remarksOf, remarksText } from './prompts/history.js';
import { proofSection } from './prompts/proof.js';
import { bullets, fenced, section, VERDICT } from './prompts/sections.js';
import type { RoleDefinition } from './role.js';
import { signOffTier } from './tiers.js';

export const reviewer: RoleDefinition = {
  name: 'reviewer',
  access: 'read',
  answer: 'verdict',
  isDue: () => ({ due: true, why: 'the phase is claimed' }),
  async prompt(iteration, change) {
    const { lane, assignment, record, red } = iteration;
    const whole = signsOff(iteration) ? await changeOfPlan(lane, change) : undefined;
    iteration.signOff = whole && (record.tier === 'thorough' ? record.tier : signOffTier(lane, whole).tier);
    const { checklist } = lane.copy.store.state.plan;
    const remarks = remarksText(remarksOf(iteration));
    return prompt(
      'reviewer',
      iteration,
      'The coder says that the work below is finished. Judge the change for correctness, security and performance, ' +
        'and against every criterion. Ralph runs the checks itself, so look for what they would miss. ' +
        'Where nothing has changed, approve only if the code as it stands already meets the criteria.',
      phaseSection(iteration),
      termsSections(iteration),
      repairsSection(assignment.history()?.failedBefore ?? red.map(({ message }) => message)),
      whole &&
        section(
          'This is also the final review',
          'The plan has no other phase. Decide whether the work does all that it asks, and whether you would maintain it.',
          checklist.length > 0 && `Confirm each of these:\n${bullets(checklist, 100)}`,
        ),
      section(
        'Earlier findings, and the answers',
        remarks,
        remarks &&
          'Settle these first: say of each whether it is fixed, rightly disputed or still open. Then raise only what must change.',
      ),
      section('What the coder claims', record.summary && `Check this against the change:\n${fenced(record.summary)}`),
      await phaseDiffSection(iteration, whole ?? (await changeOfPhase(lane, assignment.key, change))),
      proofSection(iteration.testing.proof),
      section('Worth a closer look', bullets(record.notes)),
      VERDICT,
    );
  },
};

/** The architect would read the same change again, unless the user has given that role to another agent or model. */
function signsOff({ session: { roster }, job, lane }: Iteration): boolean {
  const { plan, progress } = lane.copy.store.state;
  const isSameAgent = roster.firstChoice('reviewer') === roster.firstChoice('architect');
  return job.roles.has('architect') && plan.phases.length === 1 && !progress.rejections && isSameAgent;
}
