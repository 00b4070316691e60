import type { PhaseRef } from './events.js';

/** Whether this is the work after a plan's last phase: repair, review and deslop. */
export function isClosing({ position }: Pick<PhaseRef, 'position'>): boolean {
  return position === 0;
}
