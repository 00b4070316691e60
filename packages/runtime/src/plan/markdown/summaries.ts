import type { Summary } from '../plan.js';
import type { Heading, Headings } from './headings.js';
import type { Box, Line } from './line.js';
import { isPutOff } from './label.js';
import { hasBoxes, isMarked, type Candidate } from './outline.js';
import { hasDirectives } from './entry.js';

export interface Summarized {
  phases: Candidate[];
  /** Each with the box that it is. */
  summaries: (Summary & { candidate: Candidate })[];
}

/**
 * A box that only sums up the work under a heading of its name is no phase, or that work would be done twice.
 * Where the heading is a task with no mark of its own, the box is the phase, and the heading's text its details.
 */
export function findSummaries(candidates: readonly Candidate[], headings: Headings): Summarized {
  const boxes = boxesByHeading(candidates, headings);
  if (boxes.size === 0) return { phases: [...candidates], summaries: [] };

  const naming = new Set(boxes.values());
  const details = groupUnder(
    headings,
    candidates.filter((each) => !naming.has(each) && !isPutOff(each.section)),
  );
  const dropped = new Set<Candidate>();
  const merged = new Map<Candidate, Candidate>();
  const summing = new Map<Heading, Candidate>();
  for (const [heading, box] of boxes) {
    const [first, second] = details.get(heading) ?? [];
    if (first?.head === heading.line && !second && !isMarked(first)) {
      dropped.add(first);
      merged.set(box, { ...box, details: first.body });
    } else if (first && !hasDirectives(box.body)) {
      dropped.add(box);
      summing.set(heading, box);
    }
  }

  const phases = candidates.flatMap((each) => (dropped.has(each) ? [] : (merged.get(each) ?? each)));
  const indexes = new Map(phases.map((phase, index) => [phase, index]));
  const members = groupUnder(headings, phases);
  const summaries = [...summing].flatMap(([heading, candidate]) => {
    const own = (members.get(heading) ?? []).flatMap((phase) => indexes.get(phase) ?? []);
    return candidate.head.box ? { ...summaryOf(candidate.head, candidate.head.box, own), candidate } : [];
  });
  return { phases, summaries };
}

export function summaryOf({ number }: Line, { start, end, done }: Box, members: readonly number[]): Summary {
  const flip = [{ start, end, text: done ? ' ' : 'x' }];
  return { line: number, members, done, marks: done ? { done: [], open: flip } : { done: flip, open: [] } };
}

/** A heading that several boxes name is summed up by none. */
function boxesByHeading(candidates: readonly Candidate[], headings: Headings): Map<Heading, Candidate> {
  const boxes = new Map<Heading, Candidate>();
  const contested = new Set<Heading>();
  for (const candidate of candidates) {
    const { head, label, body } = candidate;
    if (head.kind !== 'item' || hasBoxes(body)) continue;
    const heading = headings.named(label, head.number);
    if (heading && boxes.has(heading)) contested.add(heading);
    if (heading) boxes.set(heading, candidate);
  }
  for (const heading of contested) boxes.delete(heading);
  return boxes;
}

function groupUnder(headings: Headings, candidates: readonly Candidate[]): Map<Heading, Candidate[]> {
  const groups = new Map(headings.all.map((heading): [Heading, Candidate[]] => [heading, []]));
  for (const candidate of candidates) {
    for (const heading of headings.over(candidate.head.number)) groups.get(heading)?.push(candidate);
  }
  return groups;
}
