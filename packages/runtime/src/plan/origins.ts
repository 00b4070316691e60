/** How a plan tells what in it came from a forge. */
import type { Plan } from './plan.js';

/** The issues that the plan's pull request closes: those of its own `Closes #12` lines, never of a quoted one. */
export function issuesOf({ source }: Plan): number[] {
  const lines = source.prose.filter((line) => /^Closes #\d{1,9}(,? #\d{1,9})*\.?$/.test(line));
  return [...new Set(lines.flatMap((line) => line.match(/\d+/g) ?? []).map(Number))];
}

/** Whether a phase was made from a review, an inline comment or a failed check. */
export function isFeedback(key: string): boolean {
  return /^(REVIEW|LINE|CHECK)-\d+$/.test(key);
}
