import { phaseName } from '../../deliver/messages.js';
import type { IterationRecord } from '../../events.js';
import type { Phase } from '../../plan/plan.js';
import type { State } from '../../record/entries.js';
import { openQuestions } from '../../record/exchanges.js';
import { byPhase } from '../../record/stored-iteration.js';
import type { CampaignProject, CampaignStatus } from './standing.js';
import { hasLanded, sum } from '../../record/model.js';

type Measured = Pick<IterationRecord, 'iteration' | 'startedAt' | 'phase' | 'result' | 'measure' | 'together'>;

/** Null for a plan with no project and no measure, whose iterations are then not read. */
export function campaignStatusOf(
  { plan, progress }: Pick<State, 'plan' | 'progress'>,
  iterations: () => readonly Measured[],
): CampaignStatus | null {
  if (!plan.phases.some(({ project, measure }) => project ?? measure)) return null;
  const histories = new Map(progress.phases.map((history) => [history.key, history]));
  const byKey = new Map(plan.phases.map((phase) => [phase.key, phase]));
  const needsOf = (phase: Phase): Phase[] => phase.dependsOn.flatMap((key) => byKey.get(key) ?? []);
  const levels = levelsOf(plan.phases);
  const questions = new Map(openQuestions(progress).map(({ key, question }) => [key, question]));

  const projects = plan.phases.flatMap((phase): CampaignProject | [] => {
    const { measure, tries = 0, refusal, progressed, aside: why } = histories.get(phase.key) ?? {};
    const isWaiting = needsOf(phase).some(({ done, optional }) => !done && !optional);
    const isFailing = refusal !== undefined || (tries > 0 && !progressed);
    const question = questions.get(phase.key);
    const reason = phase.done ? undefined : (question ?? why?.replace(`${phaseName(phase)}: `, ''));
    if (phase.project === undefined || phase.optional) return [];
    return {
      name: phase.project,
      phase: phase.id,
      position: phase.position,
      state: phase.done ? 'done' : reason ? 'set-aside' : isWaiting ? 'waiting' : isFailing ? 'failing' : 'ready',
      ...(reason && { aside: { reason, asks: question !== undefined } }),
      needs: needsOf(phase).map(({ id }) => id),
      level: levels.get(phase.key) ?? 1,
      measure: measure ? { first: measure.first, now: measure.now } : null,
    };
  });

  const measured = progress.phases.flatMap(({ key, measure }) => (measure ? { key, ...measure } : []));
  if (measured.length === 0) return { projects, measure: null };
  const sumOf = (field: 'first' | 'now'): number => sum(measured, (each) => each[field]);
  const history = historyOf(new Map(measured.map(({ key, first }) => [key, first])), iterations());
  return { projects, measure: { first: sumOf('first'), now: sumOf('now'), history } };
}

/** `values` are the first of each phase, by key. */
function historyOf(
  values: Map<string, number>,
  iterations: readonly Measured[],
): NonNullable<CampaignStatus['measure']>['history'] {
  let total = sum([...values.values()], Number);
  return iterations.flatMap(byPhase).flatMap(({ iteration, startedAt, phase, result, measure }) => {
    const was = values.get(phase.key);
    const now = hasLanded({ result }) ? measure?.after : measure?.before;
    if (was === undefined || now === undefined || now === was) return [];
    values.set(phase.key, now);
    total += now - was;
    return { iteration, at: startedAt, total };
  });
}

/** A plan has no circle, so each round settles the phases whose dependencies have a level. */
function levelsOf(phases: readonly Phase[]): Map<string, number> {
  const levels = new Map<string, number>();
  for (let left = phases, before = Infinity; left.length < before;) {
    before = left.length;
    left = left.filter(({ key, dependsOn }) => {
      if (!dependsOn.every((need) => levels.has(need))) return true;
      levels.set(key, 1 + dependsOn.reduce((most, need) => Math.max(most, levels.get(need) ?? 0), 0));
      return false;
    });
  }
  return levels;
}
