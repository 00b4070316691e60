import type { Edit, Phase, Source } from './plan.js';

/** The edits must not overlap. Those at one offset keep their order. */
export function applyEdits(text: string, edits: readonly Edit[]): string {
  let result = '';
  let from = 0;
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    result += text.slice(from, edit.start) + edit.text;
    from = edit.end;
  }
  return result + text.slice(from);
}

export function lineEnding(text: string): string {
  return /\r\n?|\n/.exec(text)?.[0] ?? '\n';
}

export function countLineBreaks(text: string): number {
  return text.match(/\r\n?|\n/g)?.length ?? 0;
}

/** The blanks before an offset, if nothing else stands before it on its line. */
export function indentAt(text: string, offset: number): string | undefined {
  let start = offset;
  while (/[ \t\u00a0]/.test(text.charAt(start - 1))) start--;
  return start === 0 || /[\r\n]/.test(text.charAt(start - 1)) ? text.slice(start, offset) : undefined;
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
