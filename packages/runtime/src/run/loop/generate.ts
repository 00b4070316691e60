/** What Ralph runs for a phase before any agent: its migration, its codemod, or both. */
import { measureChange } from '../../judge/measure/measure.js';
import { firstPartOf } from '../../roles/example.js';
import { Halt } from '../../session/halt.js';
import { historyOf } from '../../record/progress.js';
import { takeRewrites } from '../../trees/rewrites.js';
import { nextStepsIn, PROMPT_ONLY } from '../../checks/nx/migrate.js';
import type { Verifier } from '../../checks/verifier.js';
import { forerunnersOf } from '../../work/campaign.js';
import { hasProvenMeasure, type Iteration } from '../../work/iteration.js';

/**
 * Runs them, unless the tree holds their work already. Tells whether that can stand for the coder's claim: the phase
 * asks for nothing more, and their work alone has not been refused before.
 */
export async function generate(iteration: Iteration): Promise<boolean> {
  const { lane, assignment, record, inherited } = iteration;
  const { codemod, criteria, steps, ref } = assignment;
  const migration = assignment.migration?.endsWith(PROMPT_ONLY) ? undefined : assignment.migration;
  if (migration === undefined && codemod === undefined) return false;
  const history = historyOf(lane.copy.store.state.progress, ref.key);
  iteration.generatorOutput = '';
  if (history?.generated && (inherited.length > 0 || history.progressed)) return false;

  if (migration !== undefined) await migrate(iteration, migration);
  const passed = codemod === undefined || (await applyCodemod(iteration, codemod));
  record.generated = true;
  const asksMore = steps.length > 0 || criteria.some((text) => !text.startsWith('project:'));
  if (!passed || asksMore || history?.refusal !== undefined) return false;
  return codemod === undefined || isNothingLeft(iteration);
}

async function migrate(iteration: Iteration, migration: string): Promise<void> {
  const { session } = iteration;
  session.say('info', `Running the migration ${migration}.`);
  const { output, take, passed } = await rewrite(iteration, (verifier) => verifier.migrate(migration, session.signal));
  if (!passed) {
    // No agent can stand in for a generator that did not run, so none is called.
    throw new Halt({
      outcome: 'failed',
      message: `The migration ${migration} failed:\n${output}`,
      remedy: 'Install the new packages if you have not, or fix what it reports. To skip it, tick its phase.',
    });
  }
  await take();
  const advice = nextStepsIn(output);
  // Not as a note, which would be committed.
  if (advice) session.warn(`The migration says: ${advice}`);
}

/** One that has worked elsewhere leaves a project on which it fails to the agent. Any other is most likely mistyped. */
async function applyCodemod(iteration: Iteration, codemod: string): Promise<boolean> {
  const { session, lane, assignment } = iteration;
  const { plan } = lane.copy.store.state;
  const phase = plan.phases.find(({ key }) => key === assignment.ref.key);
  const hasForerunner = phase && forerunnersOf(plan, phase).some((earlier) => earlier.codemod);
  iteration.isFirstUse = !hasForerunner && !(await firstPartOf(lane));
  session.say('info', `Running the codemod: ${codemod}`);
  const { output, take, passed } = await rewrite(iteration, (verifier) => verifier.codemod(codemod, session.signal));
  if (!passed && iteration.isFirstUse) {
    throw new Halt({
      outcome: 'failed',
      message: `The codemod of ${assignment.name} failed:\n${codemod}\n${output}`,
      remedy: 'Fix it in the plan, or take its line out of this phase. It runs at the workspace root.',
    });
  }
  if (!passed) session.warn(`The codemod failed on ${assignment.name}, so the agent goes on from what it left.`);
  await take();
  return passed;
}

/** `take` brings what it has written into the work. */
async function rewrite(
  iteration: Iteration,
  run: (verifier: Verifier) => ReturnType<Verifier['codemod']>,
): Promise<{ passed: boolean; output: string; take(): Promise<unknown> }> {
  const { lane } = iteration;
  const { tree } = await lane.copy.change();
  const { result, tree: left } = await lane.rewriting(tree, run);
  iteration.generatorOutput = [iteration.generatorOutput, result.output].filter(Boolean).join('\n');
  return { ...result, take: () => takeRewrites(lane.copy, tree, left) };
}

/** Only a measure can tell that a codemod has done all of the work. */
async function isNothingLeft(iteration: Iteration): Promise<boolean> {
  const { lane, assignment } = iteration;
  if (assignment.measure === undefined || !hasProvenMeasure(iteration)) return false;
  const found = await measureChange(iteration, (await lane.copy.change()).tree, assignment.measure);
  return 'value' in found && found.value === 0;
}
