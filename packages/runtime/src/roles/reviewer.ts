import {
  bullets,
  diffText,
  fenced,
  phaseSection,
  prompt,
  section,
  VERDICT,
  type Briefing,
  type Diff,
} from './prompts/sections.js';
import { repairsSection, termsSections } from './prompts/terms.js';
import { proofSection } from './prompts/proof.js';
import type { Proof } from '../proof.js';
import { briefingOf, failedBefore } from './briefing.js';
import { phaseDiffOf } from './diff.js';
import type { RoleDefinition } from './role.js';

export const reviewer: RoleDefinition = {
  name: 'reviewer',
  access: 'read',
  answer: 'verdict',
  turn: 'review',
  prompt: async (iteration, change) =>
    reviewerPrompt(briefingOf(iteration), {
      diff: await phaseDiffOf(iteration, change),
      notes: iteration.record.notes,
      proof: iteration.testing.proof,
      summary: iteration.record.summary,
      failedBefore: failedBefore(iteration),
    }),
};

interface Work {
  diff: Diff;
  notes: readonly string[];
  proof?: Proof;
  /** The coder's own. */
  summary?: string;
  failedBefore?: readonly string[];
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
    section('What the coder claims', work.summary && `Check this against the change:\n${fenced(work.summary)}`),
    section('The change since the phase began', diffText(work.diff)),
    proofSection(work.proof),
    section('Worth a closer look', bullets(work.notes)),
    VERDICT,
  );
}
