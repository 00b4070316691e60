import type { PhaseRef } from './events.js';
import { listSome } from './text/words.js';

/** Whether this is the work after a plan's last phase: repair, review and deslop. */
export function isClosing({ position }: Pick<PhaseRef, 'position'>): boolean {
  return position === 0;
}

/** What is said of a plan that closed with checks that were allowed to fail. */
export function knownFailuresText(names: readonly string[]): string {
  return `These known failures remain, and no other: ${listSome(names)}`;
}
