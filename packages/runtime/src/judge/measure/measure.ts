import type { CheckResult, Refusal } from '../../events.js';
import type { Phase } from '../../plan/plan.js';
import { provenMeasures } from '../../record/measures.js';
import { count, oneLine } from '../../text/words.js';
import type { Lane } from '../../trees/lane.js';
import type { Measurement } from '../../checks/verifier.js';
import { note, type Iteration } from '../../work/iteration.js';
import { PASSED, type Gate, type Submission } from '../gate.js';
import { editedMeasure, hiddenFrom } from './hiding.js';
import type { Measure } from './instruments.js';

/** A ratchet: progress lands only if the phase's number has not risen, and a claim only at 0. The closing measures all. */
export const measure: Gate = {
  name: 'measure',
  judgesCommits: true,
  async judge(iteration, submission) {
    const { lane, assignment } = iteration;
    const { pushing, change } = submission;
    if (pushing) return PASSED;

    const { phases } = lane.copy.store.state.plan;
    // What a codemod does lands unread, so it is no more the agent's to edit than a measure is.
    const codemods = phases.flatMap((phase) => (phase.codemod ? { ...phase, measure: phase.codemod } : []));
    const all = measuresOf(lane, [...phases, ...codemods]);
    const edit =
      assignment.mayEditMeasures || all.length === 0 ? undefined : await editedMeasure(iteration, change, all);
    if (edit) return { refusals: [edit] };
    const others = assignment.together ?? assignment.finished();
    const own = await judgePhase(iteration, submission);
    return { refusals: [...own, ...(await judgeFinished(iteration, submission, others))] };
  },
};

/** What a measure prints on the lane's base. It is run once for each base. */
export async function measureBase(lane: Lane, command: string): Promise<Measurement> {
  if (lane.base.measured?.command === command) return lane.base.measured;
  const found = await measureOn(lane, lane.copy.base, command);
  if ('value' in found) lane.base = { ...lane.base, measured: { command, value: found.value } };
  return found;
}

/** What a measure prints on a tree. It is not run twice on the same one. */
export function measureChange({ runs, lane }: Iteration, tree: string, command: string): Promise<Measurement> {
  return runs.once(['measure', tree, command], () => measureOn(lane, tree, command));
}

/** What the measure of each phase prints on a tree. NaN where it fails. */
export async function measureAll(lane: Lane, tree: string, phases: readonly Phase[]): Promise<number[]> {
  const measures = phases.map(({ measure = '' }) => ({ command: measure }));
  return (await measureEach(lane, tree, measures)).map((each) => ('value' in each ? each.value : NaN));
}

/** The measures that the closing has just seen at 0, as one check. */
export function closingMeasures(
  { job, lane, assignment }: Iteration,
  { claimed, committed }: Submission,
): CheckResult[] {
  const counts = job.settings.verify && (claimed || committed);
  const proven = provenMeasures(lane.copy.store.state);
  const { length } = counts ? measuresOf(lane, assignment.finished()).filter(({ command }) => proven.has(command)) : [];
  return length > 0 ? [{ name: `${count(length, 'measure')} at 0`, status: 'passed', ms: 0 }] : [];
}

async function judgePhase(iteration: Iteration, submission: Submission): Promise<Refusal[]> {
  const { lane, assignment, record } = iteration;
  const [own] = measuresOf(lane, [assignment]);
  if (!own) return [];
  const { command } = own;
  const refused = (message: string, detail?: string): Refusal[] => [{ rule: 'measure', message, command, detail }];

  const base = await measureBase(lane, command);
  if ('fault' in base) return refused(`The measure ${base.fault}, even without this change.`, base.output);
  const before = base.value;
  record.measure = { before };
  const found = await measureChange(iteration, submission.change.tree, command);
  if ('fault' in found) return refused(`The measure ${found.fault}.`, found.output);
  const { value } = found;

  const hidden = value > before ? [] : await hiding(iteration, submission, { ...own, value });
  if (hidden.length > 0) return hidden;
  record.measure = { before, after: value };
  if (value > before) return refused(`The measure rose from ${before} to ${value}. It may only fall.`);
  if (!submission.claimed || value === 0) return [];
  return refused(`The phase was claimed, but its measure prints ${value}. It must print 0.`);
}

async function judgeFinished(
  iteration: Iteration,
  submission: Submission,
  phases: readonly Phase[],
): Promise<Refusal[]> {
  const { session, lane, assignment } = iteration;
  const { claimed, committed } = submission;
  const measures = measuresOf(lane, phases);
  if (measures.length === 0) return [];
  if (!assignment.together) session.say('info', `Running the plan's ${count(measures.length, 'measure')}.`);
  const found = await measureEach(lane, submission.change.tree, measures);

  const refusals: Refusal[] = [];
  for (const [at, each] of measures.entries()) {
    const result = found[at];
    const start = { rule: 'measure', command: each.command };
    const name = `The measure of "${oneLine(each.title, 100)}"`;
    if (!result) continue;
    if ('fault' in result) refusals.push({ ...start, message: `${name} ${result.fault}.`, detail: result.output });
    else if (result.value > 0 && (claimed || committed))
      refusals.push({ ...start, message: `${name} prints ${result.value}. It must print 0.` });
    else if (!committed) refusals.push(...(await hiding(iteration, submission, { ...each, ...result })));
  }
  return refusals;
}

/** Refuses what hides work from a measure, unless the checks may be changed. */
export async function hiding(
  iteration: Iteration,
  { change }: Submission,
  own: Measure & { value: number },
): Promise<Refusal[]> {
  const refusal = await hiddenFrom(iteration, change, own);
  if (!refusal || !iteration.assignment.allow.checkChanges) return refusal ? [refusal] : [];
  note(iteration, `Allowed as a check change: ${refusal.message}`);
  return [];
}

/** Each command once. */
function measuresOf(
  { base }: Lane,
  phases: readonly Pick<Phase, 'measure' | 'project' | 'title'>[],
): (Measure & { title: string })[] {
  const measures = phases.flatMap(({ measure: command, project = '', title }) =>
    command === undefined ? [] : { command, title, home: base.survey.graph?.get(project)?.root },
  );
  return [...new Map(measures.map((each) => [each.command, each])).values()];
}

/** One after another, since two measures may write the same file. */
function measureEach(lane: Lane, tree: string, measures: readonly Measure[]): Promise<Measurement[]> {
  return lane.inCheckTree(tree, async (verifier) => {
    const all: Measurement[] = [];
    for (const { command } of measures) all.push(await verifier.measure(command, lane.session.signal));
    return all;
  });
}

function measureOn(lane: Lane, tree: string, command: string): Promise<Measurement> {
  return lane.inCheckTree(tree, (verifier) => verifier.measure(command, lane.session.signal));
}
