import { Halt } from '../../session/halt.js';
import { historyOf } from '../../record/progress.js';
import { takeRewrites } from '../../trees/rewrites.js';
import { nextStepsIn, PROMPT_ONLY } from '../../checks/nx/migrate.js';
import type { Iteration } from '../../work/iteration.js';

/**
 * Runs the generator of the phase's migration, unless the tree holds its work already. Tells whether that can stand
 * for the coder's claim: the phase asks for nothing more, and the generator's work alone has not been refused before.
 */
export async function migrate(iteration: Iteration): Promise<boolean> {
  const { session, lane, assignment, record, inherited } = iteration;
  const { migration, criteria, steps, ref } = assignment;
  if (migration === undefined || migration.endsWith(PROMPT_ONLY)) return false;
  const history = historyOf(lane.copy.store.state.progress, ref.key);
  if (history?.generated && (inherited.length > 0 || history.progressed)) {
    iteration.generatorOutput = '';
    return false;
  }

  session.say('info', `Running the migration ${migration}.`);
  const { tree } = await lane.copy.change();
  const { result, tree: left } = await lane.rewriting(tree, (verifier) => verifier.migrate(migration, session.signal));
  const { passed, output } = result;
  if (!passed) {
    // No agent can stand in for a generator that did not run, so none is called.
    throw new Halt({
      outcome: 'failed',
      message: `The migration ${migration} failed:\n${output}`,
      remedy: 'Install the new packages if you have not, or fix what it reports. To skip it, tick its phase.',
    });
  }
  await takeRewrites(lane.copy, tree, left);
  const advice = nextStepsIn(output);
  // Not as a note, which would be committed.
  if (advice) session.warn(`The migration says: ${advice}`);
  record.generated = true;
  iteration.generatorOutput = output;
  return criteria.length === 0 && steps.length === 0 && history?.refusal === undefined;
}
