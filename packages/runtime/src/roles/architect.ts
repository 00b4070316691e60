import type { CheckResult } from '../events.js';
import type { Plan } from '../plan/plan.js';
import { clip } from '../text/words.js';
import { findingsOf } from '../work/assignment.js';
import { taskOf } from '../work/campaign.js';
import { allowLines, diffOf, prompt, repairsSection, termsSections } from './briefing.js';
import { sampleSections } from './prompts/campaign.js';
import { notProvenSection, proofSection } from './prompts/proof.js';
import { bullets, fenced, refusalsText, section, VERDICT } from './prompts/sections.js';
import type { RoleDefinition } from './role.js';

const NO_DIFF = 'Ralph has no diff to show. Judge the code as it stands.';

/** The closing calls it with the change of the whole plan. */
export const architect: RoleDefinition = {
  name: 'architect',
  access: 'read',
  answer: 'verdict',
  async prompt(iteration, change) {
    const { lane, record } = iteration;
    const { state, layout, context } = lane.copy.store;
    const { plan, progress } = state;
    const diff = await diffOf(iteration, change);
    return prompt(
      'architect',
      iteration,
      'Every phase of this plan has been accepted. Decide whether the work as a whole does what the plan asks, and ' +
        'whether you would maintain it. Trust the code and the evidence below, not what anyone says about them.',
      section(
        'The plan',
        context === undefined && plan.goal,
        clip([...new Set(plan.phases.flatMap((phase) => phase.section ?? []))].join('\n\n'), 4000),
        bullets(phasesOf(plan)),
        layout.plan && `Read it whole in ${lane.local(layout.plan)}.`,
      ),
      termsSections(iteration),
      repairsSection([...new Set(progress.phases.flatMap((phase) => phase.failedBefore ?? []))]),
      section('Confirm each of these', bullets(plan.checklist, 100)),
      resultsSection(record.checks),
      notProvenSection(progress.phases),
      proofSection(iteration.testing.proof),
      section('The last review, which you must see answered', refusalsText(findingsOf(lane))),
      diff.isTooLarge && (await sampleSections(lane, change)),
      section('The change since the plan began', diff.text || NO_DIFF),
      VERDICT,
    );
  },
};

function phasesOf({ phases }: Plan): string[] {
  const required = phases.filter(({ optional }) => !optional);
  return required.map((phase, at) => {
    const { title, description, criteria, allow } = phase;
    // A campaign's instruction is said once.
    const isRepeat = at > 0 && taskOf(phase) !== undefined && taskOf(phase) === taskOf(required[at - 1] ?? phase);
    return [title, ...allowLines(allow), !isRepeat && description, ...criteria].filter(Boolean).join('; ');
  });
}

function resultsSection(checks: readonly CheckResult[]): string {
  const outputs = checks.filter(({ status, output }) => status === 'failed' && output?.trim()).slice(0, 8);
  return section(
    'The checks, just run',
    bullets(checks.map(({ name, status }) => `${name}: ${status}`)) || 'None ran.',
    ...outputs.map(({ name, output = '' }) => `The end of ${name}:\n${fenced(output.slice(-1500))}`),
  );
}
