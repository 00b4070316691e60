/** Keeps a pull request mergeable. The merge is work on the whole plan, so it lands only once all of that passes. */
import { projectOf } from '../../checks/nx/graph.js';
import { draftMerge, type Merge } from '../../deliver/merge.js';
import type { Stop } from '../../events.js';
import { pathsOf } from '../../git/change.js';
import { answer, type Repo } from '../../git/git.js';
import { isOfPhase, isOfPlan, readCommits, WITH_PATHS } from '../../git/history.js';
import { measureAll } from '../../judge/measure/measure.js';
import { isFinished, type Phase } from '../../plan/plan.js';
import { readIterations } from '../../record/iterations.js';
import { listSome } from '../../text/words.js';
import type { Lane } from '../../trees/lane.js';
import { planAssignment, type Assignment } from '../../work/assignment.js';
import type { Iteration } from '../../work/iteration.js';
import type { Branches } from '../pull-request/branch.js';
import { turnToWholePlan } from './baseline.js';
import { runCodemods } from './generate.js';
import { workOnPlan } from './phase.js';

/** By file that conflicts, the phases whose codemods can change it again. None where it needs the agent. */
type Makers = ReadonlyMap<string, readonly Phase[]>;

/** Merges a base that conflicts, and leaves any other alone. Returns why the run must stop, if it must. */
export async function mergeBase(lane: Lane, branches: Branches | undefined): Promise<Stop | undefined> {
  const { session, job, copy, lander } = lane;
  const { plan } = copy.store.state;
  if (!branches || !job.settings.worktree || !lander.standOn) return undefined;
  // A plan that has landed work on failing checks may not pass as a whole before its last phase.
  if (!isFinished(plan) && readIterations(copy.root, plan.path).some(({ checks }) => checks.some((c) => c.excused)))
    return undefined;

  const { repo, own, base } = branches;
  const [tip, baseTip] = [copy.base, await base.tip()];
  if (baseTip === undefined) return undefined;
  const haveFork = async (): Promise<boolean> => (await answer(repo, ['merge-base', tip, baseTip])) !== undefined;
  for (const remote of [own, base]) await remote.deepen(haveFork);
  const isHandWritten = (path: string): boolean => copy.own.isHandWritten(path);
  const merge = await draftMerge(repo, [tip, baseTip], { plan, paths: copy.store.paths, isHandWritten });
  if (!merge) return undefined;

  session.say('info', `The pull request conflicts with ${base.name}, so Ralph merges that.`);
  const makers = await makersOf(lane, repo, merge);
  await lander.standOn(merge);
  turnToWholePlan(lane);
  let turns = 0;
  const prepare = async (iteration: Iteration): Promise<boolean> => {
    const stands = turns++ === 0 && (await redo(iteration, merge, makers));
    // The architect reads what an agent adds to a closed plan.
    if (!stands && copy.store.state.progress.closing?.done)
      copy.record({ kind: 'reopen', refusal: `The branch conflicts with ${base.name}.` });
    return stands;
  };
  const stop = await workOnPlan(lane, () => assignmentFor(lane, base.name, merge, makers), prepare);
  if (stop) return stop;
  // Either branch may have moved meanwhile.
  await lander.catchUp();
  return mergeBase(lane, branches);
}

function assignmentFor(lane: Lane, base: string, { fork, parents }: Merge, makers: Makers): Assignment {
  const files = [...makers].flatMap(([path, phases]) => (phases.length === 0 ? lane.local(path) : []));
  const text = [
    `Ralph has merged ${base} into this branch. Make the plan's finished work hold on it, and keep what the base changed.`,
    files.length > 0 &&
      `Resolve the conflicts in ${listSome(files, 100)}. In the markers, HEAD is the base. A file that one side has ` +
        `deleted, or that is binary, has none. "git diff ${fork.slice(0, 12)} ${parents[0].slice(0, 12)}" shows this branch's work.`,
  ];
  const assignment = planAssignment(lane, `Merge ${base}`, text.filter(Boolean).join('\n\n'));
  const checkChanges = [assignment, ...assignment.finished()].some(({ allow }) => allow.checkChanges);
  return { ...assignment, allow: { ...assignment.allow, checkChanges } };
}

/** Runs the codemods that have work again, and marks the other conflicts. Tells whether no agent is needed. */
async function redo({ lane, inherited, record }: Iteration, merge: Merge, makers: Makers): Promise<boolean> {
  const { copy } = lane;
  const { plan, progress } = copy.store.state;
  // An earlier run's attempt has settled the files that it holds.
  const lost = [...makers].filter(([path]) => !pathsOf(inherited).includes(path));
  const measured = plan.phases.filter(({ done, codemod, measure }) => done && codemod && measure);
  const counts = await measureAll(lane, (await copy.change()).tree, measured);
  const again = new Set(lost.flatMap(([, phases]) => phases.map(({ key }) => key)));
  const due = measured.filter(({ key }, at) => again.has(key) || counts[at] !== 0);
  const failed = await runCodemods(lane, due);
  const byHand = lost.flatMap(([path, phases]) => (phases.length === 0 ? path : []));
  await copy.take(merge.marked, byHand);
  await copy.change();
  const needsAgent = failed.length > 0 || [...makers.values()].some((phases) => phases.length === 0);
  const stands = !needsAgent && progress.closing?.refusal === undefined;
  if (stands && due.length > 0) record.generated = true;
  return stands;
}

/** Taking the base's side of a file loses nothing where codemods alone have changed it. */
async function makersOf({ copy, base, local }: Lane, repo: Repo, { parents, conflicts }: Merge): Promise<Makers> {
  const { plan } = copy.store.state;
  const commits = await readCommits(repo, [...WITH_PATHS, parents[0], '--not', parents[1]]);
  const unaided = readIterations(copy.root, plan.path).flatMap(({ iteration, generated, roles }) =>
    generated && roles.every(({ role }) => role === 'reviewer') ? iteration : [],
  );
  const { graph } = base.survey;
  const makersFor = (path: string): Phase[] => {
    const edits = commits.filter(({ paths }) => paths.includes(path));
    if (!edits.every((edit) => isOfPlan(edit, plan.path) && unaided.includes(edit.iteration ?? 0))) return [];
    const phases = plan.phases.filter(
      ({ key, done, codemod, measure }) => done && codemod && measure && edits.some((edit) => isOfPhase(edit, key)),
    );
    const home = phases.filter(({ project }) => graph && project === projectOf(graph, local(path))?.name);
    return home.length > 0 ? home : phases;
  };
  return new Map(conflicts.map((path) => [path, makersFor(path)]));
}
