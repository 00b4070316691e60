/** Where a release told something that was wrong, and what is right. Its stored files are never edited. */
import type { Facts, Told } from './facts.js';

const CORRECTIONS: Record<string, (facts: Facts) => void> = {
  // The failure was mended before the plan closed.
  '5179315 closed': ({ status }) => status.forEach((loop) => (loop.lastFailure = null)),
  // A label before a title is the phase's id.
  '5179315 numbered-titles': ({ status }) =>
    status.flatMap(({ phases }) => phases).forEach((phase) => (phase.id = phase.id.replace('phase_', 'Task '))),
};

export function corrected(scene: string, told: Told): Told {
  for (const facts of [told.inPlace, told.inClone]) CORRECTIONS[scene]?.(facts);
  return told;
}

/** Release 5179315 drew a lesson from every refusal. Recovery applies the journal again, and draws none. */
export function withoutBareRefusals(lessons: string): string {
  return lessons.replace(/^- An attempt at ".*was refused\..*\n/gm, '');
}
