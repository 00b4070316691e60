import type { Reading } from '../reading.js';
import { LIMITS, Refusal, tooManyPhases } from '../refusal.js';
import { readEntry } from './entry.js';
import { kindOf, type Kind } from './label.js';
import type { Line } from './line.js';
import { readLines, type Hiding } from './lines.js';
import { hasBoxes, outline, type Candidate, type Outline } from './outline.js';

export function readMarkdown(text: string): Reading {
  const { lines, hidings } = readLines(text);
  const { title, candidates, checklist, prose } = chooseOutline(lines);
  const hasWork = candidates.some(({ section }) => !section);
  const isCheck = ({ section, head }: Candidate): boolean => hasWork && section === 'checklist' && head.kind === 'item';
  const phases = candidates.filter((candidate) => !isCheck(candidate));

  const unclosed = hidings.find((hiding) => hiding.unclosed);
  if (phases.length === 0) throw noPhases(unclosed ?? hidings[0]);
  if (unclosed)
    throw new Refusal(unclosed.line, `${describe(unclosed)} and is never closed`, `Close the ${unclosed.inside}.`);
  const excess = phases[LIMITS.phases];
  if (excess) throw tooManyPhases(excess.head.number);

  const checks = candidates.filter(isCheck).flatMap(({ head, body }) => [head, ...body]);
  return {
    title,
    prose: proseOf(prose),
    checklist: checklistOf([...checklist, ...checks].sort((a, b) => a.number - b.number)),
    entries: withWork(phases).map(readEntry),
  };
}

/** Requirements and stories that have no boxes only describe the work, where the plan lists that work elsewhere. */
function chooseOutline(lines: readonly Line[]): Outline {
  const whole = outline(lines);
  const unitsOf = (kind: Kind): Candidate[] =>
    whole.candidates.filter(({ head, label }) => head.kind === 'heading' && kindOf(label) === kind);
  const hasList = whole.candidates.some(({ head, section }) => head.kind === 'item' && !section);
  const hasUnits = [...unitsOf('story'), ...unitsOf('task')].some(({ section }) => !section);
  const kinds: Kind[] = hasList ? ['requirement', 'story'] : hasUnits ? ['requirement'] : [];
  const inProse = kinds.filter((kind) => unitsOf(kind).length > 0 && !unitsOf(kind).some(hasBoxes));
  return inProse.length > 0 ? outline(lines, inProse) : whole;
}

/** A backlog is put off only in favour of something else. Where it is all there is, it is the plan. */
function withWork(phases: Candidate[]): Candidate[] {
  const isAllBacklog = phases.every(({ section }) => section === 'backlog');
  return isAllBacklog ? phases.map((phase) => ({ ...phase, section: undefined })) : phases;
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

function noPhases(hiding: Hiding | undefined): Refusal {
  if (!hiding) {
    return new Refusal(
      1,
      'no phases',
      'Write each phase as a list item with a box, such as "1. [ ] Title: what to do".',
    );
  }
  const remedy = hiding.unclosed
    ? `Close the ${hiding.inside} above the phases.`
    : `Move the phases out of the ${hiding.inside}.`;
  return new Refusal(hiding.line, `no phases; ${describe(hiding)}`, remedy);
}

function describe({ boxes, inside, line }: Hiding): string {
  return `${boxes === 1 ? '1 box lies' : `${boxes} boxes lie`} inside the ${inside} that opens at line ${line}`;
}
