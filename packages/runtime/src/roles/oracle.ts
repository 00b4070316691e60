import type { Refusal } from '../events.js';
import type { Progress } from '../record/progress.generated.js';
import {
  diffText,
  historySection,
  phaseSection,
  prompt,
  refusalsText,
  section,
  type Briefing,
  type Diff,
} from './prompts/sections.js';
import { termsSections } from './prompts/terms.js';
import { briefingOf, historyFor, refusalsOf } from './briefing.js';
import { phaseDiffOf } from './diff.js';
import type { RoleDefinition } from './role.js';

/** It is asked before an iteration and not after one, so that a run that stops spends no call on it. */
export const oracle: RoleDefinition = {
  name: 'oracle',
  access: 'read',
  answer: 'text',
  turn: 'before-coder',
  model: ({ oracleModel }) => oracleModel,
  isDue(iteration) {
    const { oracleEvery, oracleOnVerifyFail } = iteration.job.settings;
    const done = iteration.record.iteration - 1;
    if (oracleEvery > 0 && done > 0 && done % oracleEvery === 0) return { due: true, why: '--oracle-every' };
    const due =
      (oracleOnVerifyFail || oracleEvery === 0) && refusalsOf(iteration).some(({ rule }) => rule === 'checks');
    return { due, why: due ? 'a check failed' : 'it is not due' };
  },
  async prompt(iteration, change) {
    const diff = await phaseDiffOf(iteration, change);
    return oraclePrompt(briefingOf(iteration), {
      progress: historyFor(iteration),
      refusals: refusalsOf(iteration),
      diff,
    });
  },
};

function oraclePrompt(
  briefing: Briefing,
  work: { progress: Pick<Progress, 'logs' | 'results'>; refusals: readonly Refusal[]; diff: Diff },
): string {
  return prompt(
    'oracle',
    briefing,
    'A coder is about to go on with the work below. You cannot change files. Read what you need, then advise it in ' +
      'a few sentences: the real cause of any failure, what to try next, and what to stop trying.',
    phaseSection(briefing),
    termsSections(briefing.terms),
    historySection(work.progress, work.refusals),
    section('Why the last attempt was refused', refusalsText(work.refusals)),
    section('The change since the phase began', diffText(work.diff)),
  );
}
