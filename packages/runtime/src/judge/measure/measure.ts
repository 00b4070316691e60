import type { Measurement } from '../../checks/measure.js';
import { projectOf, type Project } from '../../checks/nx/graph.js';
import { unlessRefused } from '../../errors.js';
import type { CheckResult, Refusal } from '../../events.js';
import { readBlobs } from '../../git/change.js';
import { answer, fields, type Repo } from '../../git/git.js';
import { readMeasure } from '../../plan/directives.js';
import { paragraphAfter } from '../../plan/origins.js';
import type { Phase, Plan } from '../../plan/plan.js';
import { parsePlan } from '../../plan/read.js';
import { provenMeasures } from '../../record/measures.js';
import { groupBy } from '../../text/group.js';
import { count, oneLine, shellWord } from '../../text/words.js';
import type { Lane } from '../../trees/lane.js';
import { fill, HELD, INTRO, taskOf } from '../../work/campaign.js';
import { note, type Iteration } from '../../work/iteration.js';
import { PASSED, type Gate, type Submission } from '../gate.js';
import { editedMeasure, hiding } from './hiding.js';
import type { Measure } from './instruments.js';

type Titled = Measure & { title: string };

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
    const edit = assignment.mayEditMeasures || all.length === 0 ? undefined : await editedMeasure(lane, change, all);
    if (edit) return { refusals: [edit] };
    return {
      refusals: [...(await judgePhase(iteration, submission)), ...(await judgeFinished(iteration, submission))],
    };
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
  return (await measureEach(lane, tree, measures)).map(([, each]) => ('value' in each ? each.value : NaN));
}

/** The measures that the closing has just seen at 0, as one check. */
export function closingMeasures({ job, lane, assignment }: Iteration, work: Submission): CheckResult[] {
  const counts = job.settings.verify && (work.claimed || work.committed);
  const proven = provenMeasures(lane.copy.store.state);
  const { length } = counts ? measuresOf(lane, assignment.finished()).filter(({ command }) => proven.has(command)) : [];
  return length > 0 ? [{ name: `${count(length, 'measure')} at 0`, status: 'passed', ms: 0 }] : [];
}

async function judgePhase(iteration: Iteration, submission: Submission): Promise<Refusal[]> {
  const { lane, assignment, record } = iteration;
  const [own] = measuresOf(lane, [assignment]);
  if (!own) return [];
  const { command } = own;
  const base = await measureBase(lane, command);
  if ('fault' in base) return [refusal(own, `The measure ${base.fault}, even without this change.`, base.output)];
  const before = base.value;
  record.measure = { before };
  const found = await measureChange(iteration, submission.change.tree, command);
  if ('fault' in found) return [refusal(own, `The measure ${found.fault}.`, found.output)];
  const { value } = found;

  const hidden = value > before ? [] : await hiding(iteration, submission, { ...own, value });
  if (hidden.length > 0) return hidden;
  record.measure = { before, after: value };
  if (value > before) return [refusal(own, `The measure rose from ${before} to ${value}. It may only fall.`)];
  if (!submission.claimed || value === 0) return [];
  return [refusal(own, `The phase was claimed, but its measure prints ${value}. It must print 0.`)];
}

async function judgeFinished(iteration: Iteration, submission: Submission): Promise<Refusal[]> {
  const { session, lane, assignment } = iteration;
  const { claimed, committed, change } = submission;
  const measures = measuresOf(lane, assignment.together ?? assignment.finished());
  if (measures.length === 0) return [];
  if (!assignment.together) session.say('info', `Running the plan's ${count(measures.length, 'measure')}.`);
  const refusals: Refusal[] = [];
  for (const [each, found] of await measureEach(lane, change.tree, measures)) {
    const name = `The measure of "${oneLine(each.title, 100)}"`;
    if ('fault' in found) refusals.push(refusal(each, `${name} ${found.fault}.`, found.output));
    else if (found.value > 0 && (claimed || committed))
      refusals.push(refusal(each, `${name} prints ${found.value}. It must print 0.`));
    else if (!committed) refusals.push(...(await hiding(iteration, submission, { ...each, ...found })));
  }
  return refusals;
}

function refusal({ command }: Measure, message: string, detail?: string): Refusal {
  return { rule: 'measure', message, command, detail };
}

/** Each command once. */
function measuresOf({ base }: Lane, phases: readonly Pick<Phase, 'measure' | 'project' | 'title'>[]): Titled[] {
  const measures = phases.flatMap(({ measure: command, project = '', title }) =>
    command === undefined ? [] : { command, title, home: base.survey.graph?.get(project)?.root },
  );
  return [...new Map(measures.map((each) => [each.command, each])).values()];
}

/** One after another, since two measures may write the same file. */
function measureEach<T extends Measure>(lane: Lane, tree: string, measures: readonly T[]): Promise<[T, Measurement][]> {
  return lane.inCheckTree(tree, async (verifier) => {
    const all: [T, Measurement][] = [];
    for (const each of measures) all.push([each, await verifier.measure(each.command, lane.session.signal)]);
    return all;
  });
}

function measureOn(lane: Lane, tree: string, command: string): Promise<Measurement> {
  return lane.inCheckTree(tree, (verifier) => verifier.measure(command, lane.session.signal));
}

/** Keeps campaigns done: a person's branch may raise no measure in a project that it touches. */
export const campaigns: Gate = {
  name: 'campaigns',
  async judge(iteration, submission) {
    const { lane } = iteration;
    const { change, byHand } = submission;
    const plans = byHand && lane.copy.repo ? await campaignsIn(lane.copy.repo, change.base) : [];
    const graph = plans.length > 0 && (await lane.workingSurveyOf(change)).graph;
    if (!graph) return PASSED;
    const touched = new Set(lane.localPaths(change.files).flatMap((path) => projectOf(graph, path) ?? []));
    const measures = [...touched].flatMap((project) => measuresIn(project, plans));
    const edit = !iteration.assignment.allow.checkChanges && (await editedMeasure(lane, change, measures));
    if (edit) return { refusals: [edit] };

    const refusals: Refusal[] = [];
    for (const { project, task, ...measure } of measures) {
      const { command } = measure;
      const name = `The measure of "${oneLine(task, 100)}" in ${project}`;
      const isOld = lane.base.survey.graph?.has(project);
      const base = isOld ? await measureChange(iteration, change.base, command) : { value: 0 };
      if ('fault' in base) {
        note(iteration, `${name} ${base.fault} on the base, and is left out.`);
        continue;
      }
      const found = await measureChange(iteration, change.tree, command);
      if ('fault' in found) refusals.push(refusal(measure, `${name} ${found.fault}.`, found.output));
      else if (found.value <= base.value)
        refusals.push(...(await hiding(iteration, submission, { ...measure, ...found })));
      else refusals.push(refusal(measure, `${name} rose from ${base.value} to ${found.value}. It may only fall.`));
    }
    return { refusals };
  },
};

/** From the base, so that a branch cannot free itself by deleting one. */
async function campaignsIn(repo: Repo, base: string): Promise<Plan[]> {
  const names = fields((await answer(repo, ['grep', '-lzF', '-e', INTRO, base, '--', '*.md'])) ?? '');
  const blobs = names.length > 0 ? await readBlobs(repo, names) : [];
  return [...blobs].flatMap(
    ([name, bytes]) => unlessRefused(() => parsePlan(bytes, name.slice(base.length + 1))) ?? [],
  );
}

/** One for each campaign, however many plans that has. A project whose phase is struck through has been let off. */
function measuresIn(project: Project, plans: readonly Plan[]): (Measure & { project: string; task: string })[] {
  const byTask = groupBy(plans, ({ phases }) => phases.map(taskOf).find(Boolean) ?? '');
  return [...byTask].flatMap(([task, some]) => {
    const own = some.flatMap(({ phases }) => phases).findLast((phase) => phase.project === project.name);
    const general = some.map((plan) => readMeasure(paragraphAfter(plan, HELD) ?? '')).findLast(Boolean);
    const command = own ? !own.optional && own.measure : general && fill(general, project, shellWord);
    return command ? { command, home: project.root, project: project.name, task } : [];
  });
}
