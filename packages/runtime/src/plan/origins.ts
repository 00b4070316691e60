/** How a plan tells where it came from: a forge, or a campaign whose other parts lie in its folder. */
import { posix } from 'node:path';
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

export interface Part {
  /** As CODEOWNERS has them. Empty where nobody owns its projects. */
  owner: string;
  /** The paths of the parts that must be merged before it starts. */
  waitsFor: string[];
}

export const PART = 'This plan is one part of a campaign.';

/** The paragraphs by which `partOf` knows a part. An owner stands in backticks, so that a pull request mentions nobody. */
export function partText({ owner, waitsFor }: Part): string {
  const waits = waitsFor.length > 0 ? `\n\nWaits for: ${waitsFor.map((path) => posix.basename(path)).join(', ')}` : '';
  return `${PART}${owner && ` Owner: \`${owner}\``}${waits}`;
}

export function partOf(plan: Plan): Part | undefined {
  const rest = paragraphAfter(plan, PART);
  if (rest === undefined) return undefined;
  const names = paragraphAfter(plan, 'Waits for:')?.match(/[^\s,/\\`]+\.md/g) ?? [];
  return {
    owner: /`(.*)`/.exec(rest)?.[1] ?? '',
    waitsFor: names.map((name) => posix.join(posix.dirname(plan.path), name)),
  };
}

/** The rest of the plan's own paragraph that begins so. A formatter may have wrapped it. */
export function paragraphAfter({ source }: Plan, start: string): string | undefined {
  const paragraphs = source.prose.join('\n').split('\n\n');
  return paragraphs
    .map((text) => text.trim().replaceAll('\n', ' '))
    .find((text) => text.startsWith(start))
    ?.slice(start.length)
    .trim();
}
