/** How a plan tells that it is one part of a campaign. The other parts lie in its folder. */
import { posix } from 'node:path';
import type { Plan } from './plan.js';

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
