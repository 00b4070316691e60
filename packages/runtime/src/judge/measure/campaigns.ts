import type { Refusal } from '../../events.js';
import { readBlobs } from '../../git/change.js';
import { answer, fields, type Repo } from '../../git/git.js';
import { readMeasure } from '../../plan/directives.js';
import { paragraphAfter } from '../../plan/origins.js';
import type { Plan } from '../../plan/plan.js';
import { parsePlan } from '../../plan/read.js';
import { groupBy } from '../../text/group.js';
import { oneLine, shellWord } from '../../text/words.js';
import { projectOf } from '../../checks/nx/graph.js';
import type { Project } from '../../checks/verifier.js';
import { fill, HELD, INTRO, taskOf } from '../../work/campaign.js';
import { note } from '../../work/iteration.js';
import { unlessRefused } from '../../errors.js';
import { PASSED, type Gate } from '../gate.js';
import { editedMeasure } from './hiding.js';
import type { Measure } from './instruments.js';
import { hiding, measureChange } from './measure.js';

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
    const edit = !iteration.assignment.allow.checkChanges && (await editedMeasure(iteration, change, measures));
    if (edit) return { refusals: [edit] };

    const refusals: Refusal[] = [];
    for (const { project, task, ...measure } of measures) {
      const { command } = measure;
      const name = `The measure of "${oneLine(task, 100)}" in ${project}`;
      const base = lane.base.survey.graph?.has(project)
        ? await measureChange(iteration, change.base, command)
        : { value: 0 };
      if ('fault' in base) {
        note(iteration, `${name} ${base.fault} on the base, and is left out.`);
        continue;
      }
      const found = await measureChange(iteration, change.tree, command);
      const start = { rule: 'measure', command };
      if ('fault' in found) refusals.push({ ...start, message: `${name} ${found.fault}.`, detail: found.output });
      else if (found.value <= base.value)
        refusals.push(...(await hiding(iteration, submission, { ...measure, ...found })));
      else refusals.push({ ...start, message: `${name} rose from ${base.value} to ${found.value}. It may only fall.` });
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
