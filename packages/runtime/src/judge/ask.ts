import { bullets, paragraphs, refusalsText } from '../roles/prompts/sections.js';
import { count } from '../text/words.js';
import { refusalsIn } from '../trees/verdict.js';
import type { Iteration } from '../work/iteration.js';
import { leftoversOf } from '../work/leftovers.js';
import { Runs } from '../work/runs.js';
import { judge } from './judge.js';
import { gapsOf } from '../proof.js';

/** What a claim on the tree as it is would hear. The agent is still at work, so nothing is written there or recorded. */
export async function answerCheck(iteration: Iteration): Promise<{ passed: boolean; text: string }> {
  const { session, lane, assignment } = iteration;
  const { copy } = lane;
  const record = { ...iteration.record, checks: [], checksMs: 0, notes: [], generated: undefined };
  const look: Iteration = { ...iteration, record, testing: { ...iteration.testing }, runs: new Runs(iteration.runs) };

  const whole = await copy.change();
  const leftovers = copy.repo ? Object.values(await leftoversOf(copy.repo, whole, assignment)).flat() : [];
  const verdict = await judge(look, await copy.overlaid(whole, whole.base, leftovers), { claimed: true, asked: true });
  iteration.record.checksMs += record.checksMs;

  const refusals = refusalsIn(verdict);
  const passed = refusals.length === 0;
  const gaps = look.record.proof ? bullets(gapsOf(look.record.proof)) : '';
  const text = passed
    ? paragraphs(
        gaps && `These gaps in the tests do not block the work, but close those that matter:\n${gaps}`,
        `Passed: ${count(verdict.change.files.length, 'changed file')}, ${count(record.checks.length, 'check')}.`,
      )
    : paragraphs('Ralph would refuse this work.', refusalsText(refusals));
  return { passed, text: session.redactor.text(text) };
}
