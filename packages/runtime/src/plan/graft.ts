import type { Comparison } from './compare.js';
import { applyEdits, indentAt, lineEnding, type Edit } from './edit.js';
import type { Phase, PhaseSpan, Plan, Source } from './plan.js';

/**
 * Texts that may hold all of `before` and the phases that `after` added, those that keep most of the edit first.
 * Both plans must be freshly parsed, and the caller checks each text by reading it.
 */
export function* grafts(before: Plan, after: Plan, { origins, added, altered }: Comparison): Generator<string> {
  const restored = after.phases.flatMap((phase, index) => {
    const was = origins[index];
    return was && altered.has(was) ? { ...spanOf(after, phase), text: textOf(before, was, after) } : [];
  });
  yield applyEdits(after.source.text, restored);

  const { source } = before;
  let neighbour: Phase | undefined;
  const inPlace = after.phases.flatMap((phase, index) => {
    neighbour = origins[index] ?? neighbour;
    return origins[index] ? [] : insertion(source, neighbour, carried(after, phase, before));
  });
  yield applyEdits(source.text, inPlace);

  const texts = added.map((phase) => carried(after, phase, before));
  const atEnd = texts.map((phase) => insertion(source, before.phases.at(-1), phase));
  yield applyEdits(source.text, atEnd);
  if (source.format === 'markdown')
    yield [source.text, '# Added phases', ...texts, ''].join(lineEnding(source.text).repeat(2));
}

/** Puts a phase after its neighbour, or first of all. It is given as text, or as the fields of a JSON object. */
export function insertion(source: Source, neighbour: Phase | undefined, phase: string | object): Edit {
  const { start = 0, end = 0 } = source.spans[(neighbour?.position ?? 1) - 1] ?? {};
  const gap = gapAt(source, start, typeof phase === 'string' && phase.startsWith('#'));
  const indent = gap.startsWith(',') ? 2 : 0;
  const text = typeof phase === 'string' ? phase : JSON.stringify(phase, null, indent).replaceAll('\n', gap.slice(1));
  return neighbour ? { start: end, end, text: gap + text } : { start, end: start, text: text + gap };
}

/** What stands between two phases, the first of which begins at `start`. */
function gapAt({ text, format }: Source, start: number, isHeading: boolean): string {
  const eol = lineEnding(text);
  if (format === 'markdown') return eol.repeat(isHeading ? 2 : 1);
  const dash = format === 'yaml' && /^[ \t]*- +(?![^])/m.exec(text.slice(Math.max(0, start - 200), start));
  if (dash) return eol + dash[0];
  const indent = indentAt(text, start);
  return indent === undefined ? ', ' : `,${eol}${indent}`;
}

/** A phase that a heading made optional leaves that heading behind, so it takes a star along. */
function carried(from: Plan, phase: Phase, to: Plan): string {
  const text = textOf(from, phase, to);
  return phase.optional && from.source.format === 'markdown' ? text.replace(/^([^\r\n[]*\[.?\])(?=\s)/, '$1*') : text;
}

function textOf(from: Plan, phase: Phase, to: Plan): string {
  const { start, end } = spanOf(from, phase);
  return from.source.text.slice(start, end).replace(/\r\n?|\n/g, lineEnding(to.source.text));
}

function spanOf(plan: Plan, phase: Phase): Pick<PhaseSpan, 'start' | 'end'> {
  const { start = 0, end = 0 } = plan.source.spans[phase.position - 1] ?? {};
  return { start, end };
}
