/** What Ralph runs for a phase before any agent: its migration, its codemod, or both. */
import type { Verifier } from '../../checks/create.js';
import { nextStepsIn, PROMPT_ONLY } from '../../checks/measure.js';
import { Halt } from '../../errors.js';
import { measureChange } from '../../judge/measure/measure.js';
import type { Phase } from '../../plan/plan.js';
import { firstPartOf } from '../../roles/prompts/campaign.js';
import type { Lane } from '../../trees/lane.js';
import { takeRewrites } from '../../trees/rewrites.js';
import { forerunnersOf } from '../../work/campaign.js';
import { hasProvenMeasure, type Iteration } from '../../work/iteration.js';

type Ran = { passed: boolean; output: string };

/** No agent can stand in for a generator that did not run. */
const FIX_MIGRATION = 'Install the new packages if you have not, or fix what it reports. To skip it, tick its phase.';
/** For a codemod that has never worked, and so is most likely mistyped. Any other leaves its failure to the agent. */
const FIX_CODEMOD = 'Fix it in the plan, or take its line out of this phase. It runs at the workspace root.';

/**
 * Runs them, unless the tree holds their work already. Tells whether that can stand for the coder's claim: the phase
 * asks for nothing more, and their work alone has not been refused before.
 */
export async function generate(iteration: Iteration): Promise<boolean> {
  const { lane, assignment, record, inherited } = iteration;
  const { codemod, ref } = assignment;
  const migration = assignment.migration?.endsWith(PROMPT_ONLY) ? undefined : assignment.migration;
  if (migration === undefined && codemod === undefined) return false;
  const history = assignment.history();
  iteration.generatorOutput = '';
  if (history?.generated && (inherited.length > 0 || history.progressed)) return false;

  const advice = migration && nextStepsIn((await runStep(iteration, 'migrate', migration, FIX_MIGRATION)).output);
  // Not as a note, which would be committed.
  if (advice) lane.session.warn(`The migration says: ${advice}`);
  iteration.isFirstUse = codemod !== undefined && (await isFirstUse(lane, ref));
  const remedy = iteration.isFirstUse ? FIX_CODEMOD : undefined;
  const passed = codemod === undefined || (await runStep(iteration, 'codemod', codemod, remedy)).passed;
  record.generated = true;
  if (!passed || asksMore(assignment) || history?.refusal !== undefined) return false;
  return codemod === undefined || isNothingLeft(iteration);
}

/** Whether a phase has more to it than its migration or codemod. */
export function asksMore({ steps, criteria }: Pick<Phase, 'steps' | 'criteria'>): boolean {
  return steps.length > 0 || criteria.some((text) => !text.startsWith('project:'));
}

/** Whether a phase's codemod has yet to be accepted anywhere. */
export async function isFirstUse(lane: Lane, { key }: Pick<Phase, 'key'>): Promise<boolean> {
  const { plan } = lane.copy.store.state;
  const phase = plan.phases.find((each) => each.key === key);
  return !(phase && forerunnersOf(plan, phase).some(({ codemod }) => codemod)) && !(await firstPartOf(lane));
}

/** Runs the codemods of some phases, and takes in what they write. Returns the phases on which they failed. */
export async function runCodemods(lane: Lane, phases: readonly Phase[]): Promise<Phase[]> {
  const failed: Phase[] = [];
  await takeIn(lane, async (verifier) => {
    for (const phase of phases)
      if (!(await verifier.codemod(phase.codemod ?? '', lane.session.signal)).passed) failed.push(phase);
  });
  return failed;
}

/** Runs one of the two, and takes in what it writes. Where it fails and there is a `remedy`, the run stops. */
function runStep(iteration: Iteration, kind: 'migrate' | 'codemod', command: string, remedy?: string): Promise<Ran> {
  const { session, lane, assignment } = iteration;
  session.say('info', kind === 'migrate' ? `Running the migration ${command}.` : `Running the codemod: ${command}`);
  const failure =
    kind === 'migrate' ? `The migration ${command} failed:` : `The codemod of ${assignment.name} failed:\n${command}`;
  return takeIn(lane, async (verifier) => {
    const { passed, output } = await verifier[kind](command, session.signal);
    iteration.generatorOutput = [iteration.generatorOutput, output].filter(Boolean).join('\n');
    if (!passed && remedy) throw new Halt({ outcome: 'failed', message: `${failure}\n${output}`, remedy });
    if (!passed) session.warn(`The codemod failed on ${assignment.name}, so the agent goes on from what it left.`);
    return { passed, output };
  });
}

/** Brings what `run` writes in the check tree into the work. */
async function takeIn<T>(lane: Lane, run: (verifier: Verifier) => Promise<T>): Promise<T> {
  const { tree } = await lane.copy.change();
  const { result, tree: left } = await lane.rewriting(tree, run);
  await takeRewrites(lane.copy, tree, left);
  return result;
}

/** Only a measure can tell that a codemod has done all of the work. */
async function isNothingLeft(iteration: Iteration): Promise<boolean> {
  const { lane, assignment } = iteration;
  if (assignment.measure === undefined || !hasProvenMeasure(iteration)) return false;
  const found = await measureChange(iteration, (await lane.copy.change()).tree, assignment.measure);
  return 'value' in found && found.value === 0;
}
