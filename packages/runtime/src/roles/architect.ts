import type { CheckResult, Refusal } from '../events.js';
import type { Plan } from '../plan/plan.js';
import type { Proof } from '../proof.js';
import type { PhaseHistory } from '../record/progress.generated.js';
import { clip } from '../text/words.js';
import { taskOf } from '../work/campaign.js';
import {
  bullets,
  diffText,
  fenced,
  prompt,
  refusalsText,
  section,
  VERDICT,
  type Briefing,
  type Diff,
} from './prompts/sections.js';
import { allowLines, repairsSection, termsSections } from './prompts/terms.js';
import { findingsOf } from '../work/whole-plan.js';
import { briefingOf } from './briefing.js';
import { diffOf } from './diff.js';
import { sampleOf, type Sample } from './example.js';
import { exampleSection, sampleSection } from './prompts/campaign.js';
import { notProvenSection, proofSection } from './prompts/proof.js';
import type { RoleDefinition } from './role.js';

/** The closing calls it with the change of the whole plan. */
export const architect: RoleDefinition = {
  name: 'architect',
  access: 'read',
  answer: 'verdict',
  async prompt(iteration, change) {
    const { lane, record } = iteration;
    const { plan, progress } = lane.copy.store.state;
    const diff = await diffOf(iteration, change);
    const sample = 'file' in diff ? await sampleOf(lane, change) : undefined;
    return architectPrompt(briefingOf(iteration), {
      plan,
      checks: record.checks,
      diff,
      sample,
      findings: findingsOf(lane),
      grades: progress.phases,
      proof: iteration.testing.proof,
      failedBefore: [...new Set(progress.phases.flatMap((phase) => phase.failedBefore ?? []))],
    });
  },
};

export function architectPrompt(
  briefing: Briefing,
  work: {
    plan: Plan;
    diff: Diff;
    /** Of a campaign whose diff is too large to show. */
    sample?: Sample;
    checks: readonly CheckResult[];
    findings: readonly Refusal[];
    grades?: readonly PhaseHistory[];
    proof?: Proof;
    failedBefore?: readonly string[];
  },
): string {
  const { plan, checks, diff } = work;
  const phases = plan.phases
    .filter(({ optional }) => !optional)
    .map((phase, at, all) => {
      const { title, description, criteria, allow } = phase;
      // A campaign's instruction is said once.
      const isRepeat = at > 0 && taskOf(phase) !== undefined && taskOf(phase) === taskOf(all[at - 1] ?? phase);
      return [title, ...allowLines(allow), !isRepeat && description, ...criteria].filter(Boolean).join('; ');
    });
  const outputs = checks.filter(({ status, output }) => status === 'failed' && output?.trim()).slice(0, 8);
  return prompt(
    'architect',
    briefing,
    'Every phase of this plan has been accepted. Decide whether the work as a whole does what the plan asks, and ' +
      'whether you would maintain it. Trust the code and the evidence below, not what anyone says about them.',
    section(
      'The plan',
      briefing.context === undefined && plan.goal,
      clip([...new Set(plan.phases.flatMap((phase) => phase.section ?? []))].join('\n\n'), 4000),
      bullets(phases),
      briefing.planPath && `Read it whole in ${briefing.planPath}.`,
    ),
    termsSections(briefing.terms),
    repairsSection(work.failedBefore),
    section('Confirm each of these', bullets(plan.checklist, 100)),
    section(
      'The checks, just run',
      bullets(checks.map(({ name, status }) => `${name}: ${status}`)) || 'None ran.',
      ...outputs.map(({ name, output = '' }) => `The end of ${name}:\n${fenced(output.slice(-1500))}`),
    ),
    notProvenSection(work.grades),
    proofSection(work.proof),
    section('The last review, which you must see answered', refusalsText(work.findings)),
    work.sample && sampleSection(work.sample),
    exampleSection(work.sample?.example),
    section(
      'The change since the plan began',
      'text' in diff && diff.text === '' ? 'Ralph has no diff to show. Judge the code as it stands.' : diffText(diff),
    ),
    VERDICT,
  );
}
