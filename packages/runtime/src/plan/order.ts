import type { Phase, Plan } from './plan.js';

/** The phases that can be worked on now, best first. Empty only when the plan is finished. */
export function readyPhases(plan: Plan): Phase[] {
  // What an open phase depends on is optional only if it was cancelled.
  const settled = new Set(plan.phases.filter((phase) => !isOpen(phase)).map((phase) => phase.key));
  const rank = (phase: Phase): number => phase.priority ?? Number.MAX_SAFE_INTEGER;
  return plan.phases
    .filter((phase) => isOpen(phase) && phase.dependsOn.every((key) => settled.has(key)))
    .sort((a, b) => Number(b.doing ?? false) - Number(a.doing ?? false) || rank(a) - rank(b));
}

export function isFinished(plan: Plan): boolean {
  return !plan.phases.some(isOpen);
}

/** Whether the plan declares a phase independent of all that are running. Silence means one after another. */
export function canRunBeside(plan: Plan, phase: Phase, running: readonly Phase[]): boolean {
  const firstSerial = plan.phases.find((other) => isOpen(other) && !other.parallel)?.position ?? Infinity;
  const overtakes = (later: Phase): boolean =>
    later.parallel ? later.position < firstSerial : later.statesDependencies === true;
  return running.every((other) => {
    if (other.key === phase.key || phase.dependsOn.includes(other.key) || other.dependsOn.includes(phase.key)) {
      return false;
    }
    return overtakes(phase.position > other.position ? phase : other);
  });
}

/** Whether Ralph still has to work on it. */
export function isOpen(phase: Partial<Pick<Phase, 'done' | 'optional'>>): boolean {
  return !phase.done && !phase.optional;
}
