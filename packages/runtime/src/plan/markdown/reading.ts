import type { Summary } from '../plan.js';
import { LONGEST_GOAL, Refusal, type Entry, type Reading } from '../reading.js';
import { describeHiding, type Document } from './document.js';
import { readEntry } from './entry.js';
import type { Candidate, Outline } from './outline.js';
import { passedOver } from './passed-over.js';
import { findSummaries } from './summaries.js';
import { groupBy } from '../../text/group.js';
import { clip } from '../../text/words.js';
import type { Heading, Headings } from './headings.js';
import type { Line } from './line.js';

/** What a dialect found in a Markdown file. */
interface Findings extends Pick<Outline, 'title' | 'checklist' | 'prose'> {
  entries: Entry[];
  summaries?: Summary[];
}

/** The last step of every Markdown dialect: each phase gets its section, and what was passed over is named. */
export function readingOf(document: Document, { title, checklist, prose, entries, summaries }: Findings): Reading {
  const unclosed = document.hidings.find((hiding) => hiding.unclosed);
  if (unclosed) {
    const cause = `${describeHiding(unclosed)} and is never closed`;
    throw new Refusal(unclosed.line, cause, `Close the ${unclosed.inside}.`);
  }
  const { goal, sections } = sortProse(document.headings, prose, entries);
  for (const [index, { content }] of entries.entries()) if (sections[index]) content.section = sections[index];
  return {
    format: 'markdown',
    title,
    goal,
    prose: proseOf(prose),
    checklist: checklistOf(checklist),
    entries,
    summaries,
    warnings: passedOver(document, prose, entries),
  };
}

/** Reads a file whose phases are the boxes and headings of its outline. */
export function readOutline(document: Document, { title, candidates, checklist, prose }: Outline): Reading | undefined {
  const hasWork = candidates.some(({ section }) => !section);
  const isCheck = ({ section, head }: Candidate): boolean => hasWork && section === 'checklist' && head.kind === 'item';
  const listed = withWork(candidates.filter((candidate) => !isCheck(candidate)));
  if (listed.length === 0) return undefined;

  const { phases, summaries } = findSummaries(listed, document.headings);
  const entries = phases.map(readEntry);
  for (const { members, candidate } of summaries) {
    const { label, number } = candidate;
    const names = [label.id, label.title, number ?? label.ordinal].filter((name) => name !== undefined);
    for (const entry of members.flatMap((index) => entries[index] ?? [])) (entry.partOf ??= []).push(...names);
  }
  // A summary's words stay prose, without its mark.
  const summedUp = summaries.flatMap(({ candidate: { head, body } }): Line[] => [
    { ...head, kind: 'text', text: `- ${head.text}`, box: undefined },
    ...body,
  ]);
  return readingOf(document, {
    title,
    entries,
    summaries: summaries.map(({ candidate, ...summary }) => summary),
    prose: inOrder(prose, summedUp),
    checklist: inOrder(checklist, candidates.filter(isCheck).flatMap(linesOf)),
  });
}

/** Sorts every line of an outline into checklist or prose, for a file whose phases stand elsewhere. */
export function asProse({ title, candidates, checklist, prose }: Outline): Omit<Findings, 'entries'> {
  const linesWhere = (isCheck: boolean): Line[] =>
    candidates.filter(({ section }) => (section === 'checklist') === isCheck).flatMap(linesOf);
  return { title, checklist: inOrder(checklist, linesWhere(true)), prose: inOrder(prose, linesWhere(false)) };
}

function linesOf({ head, body }: Candidate): Line[] {
  return [head, ...body];
}

function inOrder(lines: readonly Line[], more: readonly Line[]): Line[] {
  return [...lines, ...more].sort((a, b) => a.number - b.number);
}

/** A backlog is put off only in favour of something else. Where it is all there is, it is the plan. */
function withWork(phases: Candidate[]): Candidate[] {
  const isAllBacklog = phases.every(({ section }) => section === 'backlog');
  return isAllBacklog ? phases.map((phase) => ({ ...phase, section: undefined })) : phases;
}

function checklistOf(lines: readonly Line[]): string[] {
  const checks: string[] = [];
  let continues = false;
  for (const { kind, text } of lines) {
    const isContent = kind !== 'blank' && kind !== 'heading' && !/^(?:```|~~~)/.test(text);
    if (isContent) checks.push(continues && kind === 'text' ? `${checks.pop()} ${text}` : text);
    continues = isContent;
  }
  return checks.filter(Boolean);
}

/** Of the sections over a phase, the nearest gets most of the room. */
const [LONGEST_NEAREST, LONGEST_OUTER] = [4000, 1000];

/**
 * Sorts the prose into the goal, which holds for every phase, and the sections that hold for some.
 * A phase has those that it stands under, and the one that bears its name.
 */
function sortProse(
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
function proseOf(lines: readonly Line[]): string[] {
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
