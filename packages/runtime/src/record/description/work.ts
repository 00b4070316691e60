import { isClosing, type PhaseRef } from '../../events.js';
import type { Phase } from '../../plan/plan.js';
import type { State } from '../entries.js';
import { CLOSING_KEY, historyOf } from '../progress.js';
import { byPhase, type StoredIteration } from '../stored-iteration.js';
import { fingerprint } from '../../text/fingerprint.js';
import { groupBy } from '../../text/group.js';
import { oneLine } from '../../text/words.js';
import { hasLanded } from '../model.js';

export type PlanState = Pick<State, 'plan' | 'progress'>;

/** A phase, or the closing at position 0, with the iterations that were spent on it. */
export interface PhaseWork extends Pick<
  Phase,
  'key' | 'position' | 'title' | 'description' | 'criteria' | 'done' | 'optional'
> {
  project?: string;
  /** Oldest first, as are those that were accepted. */
  iterations: StoredIteration[];
  accepted: StoredIteration[];
  /** The one that ticked it, while it is ticked. */
  completion?: StoredIteration;
  /** The last that completed it or, for the closing, approved it. */
  judged?: StoredIteration;
  /** It is ticked, and no iteration did that. */
  byHand: boolean;
}

/** Every phase in the plan's order, and then the closing if any iteration was spent on it. */
export function workOf(state: PlanState, iterations: readonly StoredIteration[]): PhaseWork[] {
  const place = placer(state);
  const byPosition = groupBy(iterations.flatMap(byPhase), ({ phase }) => place(phase));
  const closing = {
    ...{ key: CLOSING_KEY, position: 0, title: 'Final review and repairs', description: '' },
    ...{
      criteria: state.plan.checklist,
      done: state.progress.closing?.done ?? false,
      optional: false,
      project: undefined,
    },
  };
  return [...state.plan.phases, ...(byPosition.has(closing.position) ? [closing] : [])].map(
    ({ key, position, title, description, criteria, done, optional, project }) => {
      // No project's name has a space, so such a bullet is a criterion after all.
      const named = project?.includes(' ') ? undefined : project;
      const isRegraded = historyOf(state.progress, key)?.proof === 'changed-expectations';
      const own = (byPosition.get(position) ?? []).map((each) => (isRegraded ? regraded(each) : each));
      const completion = done ? own.findLast(({ result }) => result === 'completed') : undefined;
      return {
        ...{ key, position, title, description, done, optional, completion, project: named },
        criteria: criteria.filter((criterion) => !named || !criterion.startsWith('project:')),
        iterations: own,
        accepted: own.filter(hasLanded),
        judged: own.findLast(({ result }) => result === 'completed' || result === 'approved'),
        byHand: done && !completion && !isClosing({ position }),
      };
    },
  );
}

/** The closing has taken back the grade with which it landed. */
function regraded(iteration: StoredIteration): StoredIteration {
  const { proof } = iteration;
  const reason = "It edited a test that, as it was at the plan's start, fails on the final source.";
  return proof?.grade === 'proven'
    ? { ...iteration, proof: { ...proof, grade: 'changed-expectations', reason } }
    : iteration;
}

/** Finds an iteration's phase in today's plan, which may have been reordered or reworded since. */
export function placer({
  plan,
  progress,
}: PlanState): (phase: Pick<PhaseRef, 'key' | 'title' | 'position'>) => number | undefined {
  const byKey = new Map(plan.phases.map(({ key, position }) => [fingerprint(key), position]));
  const byTitle = groupBy(plan.phases, ({ title }) => oneLine(title, 500));
  return ({ key, title, position }) => {
    if (isClosing({ position })) return position;
    const namesakes = byTitle.get(oneLine(title, 500)) ?? [];
    const named = namesakes.find((phase) => phase.position === position) ?? namesakes[0];
    // A reworded phase keeps its history in progress.json, and a new one in its place has none.
    return (
      byKey.get(fingerprint(key)) ??
      named?.position ??
      (progress.phases[position - 1]?.iterations ? position : undefined)
    );
  };
}
