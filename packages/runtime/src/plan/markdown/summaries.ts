import { groupBy } from '../../text/group.js';
import type { Summary } from '../plan.js';
import { toggling } from '../status.js';
import type { Heading, Headings } from './headings.js';
import { isPutOff } from './label.js';
import { hasBoxes, isMarked, type Candidate } from './outline.js';
import { flip, hasDirectives } from './entry.js';
import type { Box, Line } from './line.js';

interface Summarized {
  phases: Candidate[];
  /** Each with its box. */
  summaries: (Summary & { candidate: Candidate })[];
}

/**
 * A box that only sums up the work under a heading of its name is not a phase, or that work would be done twice.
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

export function summaryOf({ number }: Line, box: Box, members: readonly number[]): Summary {
  return { line: number, members, done: box.done, marks: toggling(box.done, [flip(box)]) };
}

/** A heading that several boxes name is summed up by none. */
function boxesByHeading(candidates: readonly Candidate[], headings: Headings): Map<Heading, Candidate> {
  const boxes = candidates.filter(({ head, body }) => head.kind === 'item' && !hasBoxes(body));
  const naming = groupBy(boxes, ({ label, head }) => headings.named(label, head.number));
  return new Map([...naming].flatMap(([heading, [box, other]]) => (heading && box && !other ? [[heading, box]] : [])));
}

function groupUnder(headings: Headings, candidates: readonly Candidate[]): Map<Heading, Candidate[]> {
  const groups = new Map(headings.all.map((heading): [Heading, Candidate[]] => [heading, []]));
  for (const candidate of candidates) {
    for (const heading of headings.over(candidate.head.number)) groups.get(heading)?.push(candidate);
  }
  return groups;
}
