import { groupBy } from '../../text/group.js';
import { clip } from '../../text/words.js';
import { LONGEST_GOAL, type Entry } from '../reading.js';
import type { Heading, Headings } from './headings.js';
import type { Line } from './line.js';

/** Of the sections over a phase, the nearest gets most of the room. */
const [LONGEST_NEAREST, LONGEST_OUTER] = [4000, 1000];

/**
 * Sorts the prose into the goal, which holds for every phase, and the sections that hold for some.
 * A phase has those that it stands under, and the one that bears its name.
 */
export function sortProse(
  headings: Headings,
  prose: readonly Line[],
  entries: readonly Entry[],
): { goal: string[]; sections: string[] } {
  const chains = entries.map(({ id, content }) => {
    const named = headings.named({ id, title: content.title }, content.line);
    return [...(named ? [named] : []), ...headings.over(content.line)];
  });
  const holders = new Set(chains.flat());
  const required = chains.filter((_, index) => !entries[index]?.span.optional);
  const common = new Set<Heading | undefined>(
    headings
      .over(entries.find(({ span }) => !span.optional)?.content.line ?? 0)
      .filter((heading) => required.every((chain) => chain.includes(heading))),
  );

  const ownerOf = (line: Line): Heading | undefined => headings.over(line.number).find((each) => holders.has(each));
  const owned = groupBy(prose, (line) => (common.has(ownerOf(line)) ? undefined : ownerOf(line)));
  const texts = new Map([...owned].map(([heading, lines]) => [heading, heading && sectionText(heading, lines)]));
  const sections = chains.map((chain) =>
    chain
      .flatMap((heading) => texts.get(heading) || [])
      .map((text, distance) => (distance === 0 ? text : clip(text, LONGEST_OUTER)))
      .reverse()
      .join('\n\n'),
  );
  const general = owned.get(undefined) ?? [];
  const goal = proseOf(general);
  if (goal.join('\n').length <= LONGEST_GOAL) return { goal, sections };
  // The goal will be cut, so the prose that stands over the phases goes first.
  const parts = groupBy(general, (line) => (ownerOf(line)?.line.marker ?? '#') !== '#');
  return { goal: [true, false].flatMap((isOverPhases) => proseOf(parts.get(isOverPhases) ?? [])), sections };
}

/** Without the headings that have no prose of their own, and with no two blank lines in a row. */
export function proseOf(lines: readonly Line[]): string[] {
  const prose: string[] = [];
  let heading: Line | undefined;
  for (const line of lines) {
    if (line.kind === 'heading') {
      heading = line;
    } else if (line.kind !== 'blank') {
      if (heading) prose.push(`${heading.marker} ${heading.text}`, '');
      prose.push(line.kind === 'text' ? line.text : line.raw.trimEnd());
      heading = undefined;
    } else if (prose.at(-1)) {
      prose.push('');
    }
  }
  return prose;
}

function sectionText(heading: Heading, lines: readonly Line[]): string {
  const text = proseOf(lines.filter((line) => line !== heading.line))
    .join('\n')
    .trim();
  return text && clip(`${heading.line.marker} ${heading.line.text}\n\n${text}`, LONGEST_NEAREST);
}
