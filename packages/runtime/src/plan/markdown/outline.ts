import { LIMITS, tooMany } from '../reading.js';
import { readLabel, readUnit, sectionOf, withoutEmphasis, type Label, type Section } from './label.js';
import { readStamp } from './stamp.js';
import type { Line } from './line.js';

/** A box or a heading that may be a phase, with the lines that belong to it. */
export interface Candidate {
  head: Line;
  label: Label;
  /** The number before it, in its label or as its list marker. */
  number?: string;
  section?: Section;
  body: Line[];
  /** The text under a heading of the same name, which belongs to it too. */
  details?: Line[];
  /** Where it starts, if that is before its head. */
  start?: number;
}

export interface Outline {
  title: string;
  candidates: Candidate[];
  /** The lines of no candidate: those of a checklist, and the others. */
  checklist: Line[];
  prose: Line[];
  sections: Map<Line, Section>;
}

type ReadWork = (heading: string) => Label | undefined;

/** Sorts the lines of a file. A heading that `readWork` gives a label takes all beneath it. */
export function outline(lines: readonly Line[], readWork: ReadWork = readUnit): Outline {
  const titleLine = findTitle(lines, readWork);
  const result: Outline = {
    title: withoutEmphasis(titleLine?.text.slice(0, 200) ?? ''),
    candidates: [],
    checklist: [],
    prose: [],
    sections: new Map(),
  };
  let headings: { level: number; section?: Section }[] = [];
  let current: Candidate | undefined;
  let previous: Line | undefined;
  // Counting here refuses an oversized plan before its phases are read.
  const counts = { phases: 0, checks: 0 };

  const announced = boxesBeforeHeadings(lines, readWork);
  const announcing = new Set(announced.values());

  for (const written of lines) {
    if (written.kind === 'comment' || written === titleLine || announcing.has(written)) continue;
    const above = announced.get(written);
    const line = above ? { ...written, box: above.box } : written;
    const isHeading = line.kind === 'heading';
    const unit = isHeading ? unitOf(line, readWork) : undefined;
    if (isHeading) {
      headings = headings.filter(({ level }) => level < line.marker.length);
      headings.push({ level: line.marker.length, section: unit ? undefined : sectionOf(line.text) });
    }
    const section = headings.findLast((heading) => heading.section)?.section;
    if (section) result.sections.set(line, section);
    if (!unit && current && belongs(line, current, previous)) {
      current.body.push(line);
    } else if (unit || line.box) {
      // A story that only holds tasks groups them.
      if (unit && current && isParent(current, line) && !hasBoxes([current.head, ...current.body])) {
        result.candidates.pop();
        for (const text of current.body) result.prose.push(text);
      }
      const label = unit ?? readLabel(line.text);
      current = {
        head: line,
        label,
        number: label.number ?? /^\d+(?:\.\d+)*/.exec(line.marker)?.[0],
        section,
        body: [],
        ...(above && { start: above.start }),
        ...(above && !line.text.includes(above.text) && { details: [{ ...above, kind: 'text', box: undefined }] }),
      };
      result.candidates.push(current);
      const kind = section === 'checklist' ? 'checks' : 'phases';
      if (line.box && ++counts[kind] > LIMITS.phases) throw tooMany('phases', line.number, kind);
    } else {
      current = undefined;
      (section === 'checklist' ? result.checklist : result.prose).push(line);
    }
    previous = line;
  }
  return result;
}

/** A box just before a heading with the same id is that heading's mark, and not a step of the task above. */
function boxesBeforeHeadings(lines: readonly Line[], readWork: ReadWork): Map<Line, Line> {
  const boxes = new Map<Line, Line>();
  let above: Line | undefined;
  for (const line of lines) {
    if (line.kind === 'heading' && !line.box && above?.kind === 'item' && above.box) {
      const id = readWork(line.text)?.id?.toLowerCase();
      if (id !== undefined && id === readUnit(above.text)?.id?.toLowerCase()) boxes.set(line, above);
    }
    if (line.kind !== 'blank' && line.kind !== 'comment') above = line;
  }
  return boxes;
}

export function hasBoxes(lines: readonly Line[]): boolean {
  return lines.some((line) => line.box);
}

/** Whether the file says if it is done, by a box or in words. */
export function isMarked({ head, body }: Candidate): boolean {
  return head.box !== undefined || hasBoxes(body) || readStamp(head, body) !== undefined;
}

/** A first heading that stands above all others names the plan, even if it reads "Backlog" or "Task 7". */
function findTitle(lines: readonly Line[], readWork: ReadWork): Line | undefined {
  const [first, second] = lines.filter((line) => line.marker === '#' && !line.box);
  const isTop = first === lines.find((line) => line.kind === 'heading' || line.box);
  if (!first || !isTop) return undefined;
  return second && (readWork(first.text) ?? sectionOf(first.text)) ? undefined : first;
}

function unitOf(heading: Line, readWork: ReadWork): Label | undefined {
  return readWork(heading.text) ?? (heading.box && (readUnit(heading.text) ?? readLabel(heading.text)));
}

function isParent({ head }: Candidate, heading: Line): boolean {
  return head.kind === 'heading' && head.marker.length < heading.marker.length;
}

function belongs(line: Line, candidate: Candidate, previous: Line | undefined): boolean {
  const { head, number } = candidate;
  if (line.kind === 'heading') return isParent(candidate, line);
  if (head.kind === 'heading' || line.kind === 'blank' || line.indent >= head.indent + 2) return true;
  if (line.box)
    return (
      number !== undefined &&
      [line.marker, withoutEmphasis(line.text.slice(0, 200))].some((text) => isPartOf(text, number))
    );
  if (previous?.kind === 'blank') return false;
  // Text straight after an item continues it, and so do bullets straight after a numbered one.
  return line.kind !== 'item' || (/^\d/.test(head.marker) && !/^\d/.test(line.marker));
}

function isPartOf(text: string, number: string): boolean {
  return text.startsWith(`${number}.`) && /\d/.test(text.charAt(number.length + 1));
}
