import { changeOfPhase } from '../trees/history.js';
import { phaseDiffSection, phaseSection, prompt, termsSections } from './briefing.js';
import { historySection, refusalsOf } from './prompts/history.js';
import { refusalsText, section } from './prompts/sections.js';
import type { RoleDefinition } from './role.js';

/** It is asked before an iteration and not after one, so that a run that stops spends no call on it. */
export const oracle: RoleDefinition = {
  name: 'oracle',
  access: 'read',
  answer: 'text',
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
    const refusals = refusalsOf(iteration);
    return prompt(
      'oracle',
      iteration,
      'A coder is about to go on with the work below. You cannot change files. Read what you need, then advise it in ' +
        'a few sentences: the real cause of any failure, what to try next, and what to stop trying.',
      phaseSection(iteration),
      termsSections(iteration),
      historySection(iteration, refusals),
      section('Why the last attempt was refused', refusalsText(refusals)),
      await phaseDiffSection(iteration, await changeOfPhase(iteration.lane, iteration.assignment.key, change)),
    );
  },
};
