import {
  bullets,
  diffText,
  fenced,
  phaseSection,
  prompt,
  remarksText,
  section,
  VERDICT,
  type Briefing,
  type Diff,
  type Remark,
} from './prompts/sections.js';
import { repairsSection, termsSections } from './prompts/terms.js';
import { proofSection } from './prompts/proof.js';
import type { Proof } from '../proof.js';
import { changeOfPlan } from '../trees/history.js';
import type { Iteration } from '../work/iteration.js';
import { briefingOf, remarksOf } from './briefing.js';
import { diffOf, phaseDiffOf } from './diff.js';
import type { RoleDefinition } from './role.js';
import { signOffTier } from './tiers.js';
import { historyOf } from '../record/progress.js';

export const reviewer: RoleDefinition = {
  name: 'reviewer',
  access: 'read',
  answer: 'verdict',
  turn: 'review',
  isDue: () => ({ due: true, why: 'the phase is claimed' }),
  tier: ({ signOff }) => signOff,
  async prompt(iteration, change) {
    const { lane, assignment, record, red } = iteration;
    const whole = signsOff(iteration) ? await changeOfPlan(lane, change) : undefined;
    iteration.signOff = whole && (record.tier === 'thorough' ? record.tier : signOffTier(lane, whole).tier);
    return reviewerPrompt(briefingOf(iteration), {
      diff: await (whole ? diffOf(iteration, whole) : phaseDiffOf(iteration, change)),
      notes: record.notes,
      proof: iteration.testing.proof,
      summary: record.summary,
      remarks: remarksOf(iteration),
      failedBefore:
        historyOf(lane.copy.store.state.progress, assignment.key)?.failedBefore ?? red.map(({ message }) => message),
      checklist: whole && lane.copy.store.state.plan.checklist,
    });
  },
};

/** The architect would read the same change again, unless the user has given that role to another agent or model. */
function signsOff({ session: { roster }, job, lane }: Iteration): boolean {
  const { plan, progress } = lane.copy.store.state;
  const isSameAgent = roster.firstChoice('reviewer') === roster.firstChoice('architect');
  return job.roles.has('architect') && plan.phases.length === 1 && !progress.rejections && isSameAgent;
}

interface Work {
  diff: Diff;
  notes: readonly string[];
  proof?: Proof;
  /** The coder's own. */
  summary?: string;
  remarks?: readonly Remark[];
  failedBefore?: readonly string[];
  /** The plan's, where this reading is its sign-off too. */
  checklist?: readonly string[];
}

export function reviewerPrompt(briefing: Briefing, work: Work): string {
  return prompt(
    'reviewer',
    briefing,
    'The coder says that the work below is finished. Judge the change for correctness, security and performance, ' +
      'and against every criterion. Ralph runs the checks itself, so look for what they would miss. ' +
      'Where nothing has changed, approve only if the code as it stands already meets the criteria.',
    phaseSection(briefing),
    termsSections(briefing.terms),
    repairsSection(work.failedBefore),
    section(
      'This is also the final review',
      work.checklist &&
        'The plan has no other phase. Decide whether the work does all that it asks, and whether you would maintain it.',
      Boolean(work.checklist?.length) && `Confirm each of these:\n${bullets(work.checklist ?? [], 100)}`,
    ),
    section(
      'Earlier findings, and the answers',
      remarksText(work.remarks),
      Boolean(work.remarks?.length) &&
        'Settle these first: say of each whether it is fixed, rightly disputed or still open. Then raise only what must change.',
    ),
    section('What the coder claims', work.summary && `Check this against the change:\n${fenced(work.summary)}`),
    section('The change since the phase began', diffText(work.diff)),
    proofSection(work.proof),
    section('Worth a closer look', bullets(work.notes)),
    VERDICT,
  );
}
