/** How a plan tells what in it came from a forge. */
import type { Phase, Plan } from './plan.js';

/** The issues that the plan's pull request closes: those of its own `Closes #12` lines, never of a quoted one. */
export function issuesOf({ source }: Plan): number[] {
  const lines = source.prose.filter((line) => /^Closes #\d{1,9}(,? #\d{1,9})*\.?$/.test(line));
  return [...new Set(lines.flatMap((line) => line.match(/\d+/g) ?? []).map(Number))];
}

/** The plan's goal, and the words of its issues, which stand with their phases. */
export function askedIn({ goal, phases }: Plan): string {
  const texts = phases.flatMap(({ key, section = '', description }) =>
    /^#\d+\.\d+$/.test(key) ? section : /^#\d+$/.test(key) ? [section, description] : [],
  );
  return [...new Set([goal, ...texts])].filter(Boolean).join('\n\n');
}

/** A description, ending in the lines by which a merge closes those issues. */
export function closingIssues(description: string, plan: Plan): string {
  const lines = issuesOf(plan).map((number) => `Closes #${number}\n`);
  return lines.length > 0 ? `${description}\n${lines.join('')}` : description;
}

/**
 * The review, inline comment or failed check that a phase was made from, such as `REVIEW-7`.
 * Where a plan's phases go by their numbers, it opens the title.
 */
export function feedbackOf({ key, title }: Pick<Phase, 'key' | 'title'>): string | undefined {
  return [key, title].map((text) => /^(?:REVIEW|LINE|CHECK)-\d+\b/.exec(text)?.[0]).find(Boolean);
}
