import { LIMITS, Refusal, refuseConflictMarker, splitLines, tooDeep } from '../reading.js';
import { findBlocks, type Block } from './blocks.js';
import { Headings } from './headings.js';
import type { Line } from './line.js';

/** A Markdown file, read once for all the dialects that look at it. */
export interface Document {
  lines: readonly Line[];
  hidings: readonly Hiding[];
  /** The lines of the front matter, with its fences. */
  frontMatter: readonly Line[];
  headings: Headings;
}

/** Boxes that were passed over, for the message when that leaves no phases. */
interface Hiding {
  inside: string;
  line: number;
  boxes: number;
  unclosed: boolean;
}

const MARKER = /^\s*([-*+•–]|\d{1,9}(?:\.\d{1,9}){1,8}\.?|\d{1,9}\\?[.)])(?:\s+|$|(?=\[[ xX]?\]))/;
const TOO_DEEP = new RegExp(String.raw`^ *(?:> ?|(?:[-*+]|\d{1,9}[.)])[ \t]+){${LIMITS.depth + 1}}`);
const BOX =
  /^((?:\*\*|~~)?\\?\[)( {0,3}(?:([xX✓✔✅☑]\ufe0f?)|[-~/>!?*]|\p{So}\ufe0f?) {0,3}|[ \t]{0,3})\\?\](?!\(|\[\w*\]$)(\\?\*(?=\s))?/u;

/** What a dialect is given. */
export interface PlanText {
  path: string;
  text: string;
  tag?: string;
  /** Parses the text when it is first called. */
  markdown(): Document;
}

/**
 * Tells what each line is. The parser finds headings and code. Lists go by their lines alone,
 * since CommonMark drops an item that is numbered or indented a little off, and a dropped phase is never done.
 */
export function readDocument(text: string): Document {
  const lines = split(text);
  const hidings: Hiding[] = [];
  const hide = (from: number, to: number, kind: Line['kind'], inside: string, unclosed = false): void => {
    const hidden = lines.slice(from, to);
    for (const line of hidden) line.kind = kind;
    const boxes = hidden.filter((line) => hasBox(line.raw)).length;
    if (boxes > 0) hidings.push({ inside, line: from + 1, boxes, unclosed });
  };

  const body = frontMatterLength(lines);
  hide(0, body, 'comment', 'front matter');
  for (const block of findBlocks(lines.map((line, index) => (index < body ? '' : line.raw)))) {
    if (block.kind === 'heading') readHeading(lines, block);
    else if (block.kind === 'code fence' || isExample(lines, block))
      hide(block.start, block.end, 'code', block.kind, block.unclosed);
  }
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index];
    if (!line || line.kind === 'code' || line.kind === 'comment') continue;
    refuseConflictMarker(line.raw, line.number);
    if (line.raw.includes('\x1b')) {
      throw new Refusal(line.number, "a terminal's colour codes", 'Take them out, or put that text in a code fence.');
    }
    if (line.kind === 'text') readText(line);
    if (!opensComment(line.raw)) continue;
    let last = index;
    while (last < lines.length && !lines[last]?.raw.includes('-->')) last++;
    hide(line.kind === 'blank' ? index : index + 1, last + 1, 'comment', 'comment', last === lines.length);
    index = last;
  }
  unboxLegends(lines);
  return { lines, hidings, frontMatter: lines.slice(0, body), headings: new Headings(lines) };
}

export function describeHiding({ boxes, inside, line }: Hiding): string {
  return `${boxes === 1 ? '1 box lies' : `${boxes} boxes lie`} inside the ${inside} that opens at line ${line}`;
}

function split(text: string): Line[] {
  const spaced = text.replace(/[\u00a0\u2000-\u200b\ufeff\u202f\u3000\u2028\u2029]/g, ' ');
  let [start, gap] = [0, 0];
  return splitLines(spaced).map((raw, index) => {
    if (TOO_DEEP.test(raw) && !/^[-* \t]{0,400}$/.test(raw)) throw tooDeep(index + 1);
    const trimmed = raw.trim();
    const line: Line = {
      kind: trimmed ? 'text' : 'blank',
      number: index + 1,
      start,
      end: start + raw.length,
      gap,
      raw,
      indent: indentOf(raw),
      text: trimmed,
      marker: '',
    };
    gap = spaced.startsWith('\r\n', line.end) ? 2 : 1;
    start = line.end + gap;
    return line;
  });
}

function indentOf(raw: string): number {
  let columns = 0;
  for (let at = 0; raw[at] === ' ' || raw[at] === '\t'; at++) columns += raw[at] === ' ' ? 1 : 4 - (columns % 4);
  return columns;
}

/** Only what begins like YAML or TOML counts: a plan may as well begin with a rule. */
function frontMatterLength(lines: readonly Line[]): number {
  const first = lines.findIndex((line) => line.kind !== 'blank');
  const fence = lines[first]?.text;
  if (fence !== '---' && fence !== '+++') return 0;
  const end = lines.findIndex((line, index) => index > first && (line.text === fence || line.text === '...'));
  const opening = lines.find((line, index) => index > first && line.text && !line.text.startsWith('#'));
  return /^["']?[\w-]+["']? ?[:=]/.test(opening?.text ?? '') ? end + 1 : 0;
}

/** Indented code straight after a heading or an item is a list that was indented too far. */
function isExample(lines: readonly Line[], block: Block): boolean {
  let above = block.start - 1;
  while (lines[above]?.kind === 'blank') above--;
  const line = lines[above];
  return line?.kind === 'text' && !MARKER.test(line.raw);
}

function readHeading(lines: readonly Line[], { start, end, level }: Block): void {
  const [line, underline] = [lines[start], lines[start + 1]];
  if (!line) return;
  const signs = /^\s*#+\s*/.exec(line.raw)?.[0];
  if (end - start === 1 ? !signs : end - start > 2 || MARKER.test(line.raw) || line.text.startsWith('>')) return;
  if (end - start === 2 && underline) underline.kind = 'comment';
  line.kind = 'heading';
  line.marker = '#'.repeat(level);
  readBox(line, signs?.length ?? line.raw.length - line.raw.trimStart().length);
  line.text = line.text.replace(/ #{1,6}$/, '');
}

function readText(line: Line): void {
  if (/^([-*_=])(?: ?\1){2,80}$/.test(line.text)) {
    line.kind = 'comment';
    return;
  }
  const marker = MARKER.exec(line.raw);
  if (marker) {
    line.kind = 'item';
    line.marker = marker[1] ?? '';
    readBox(line, marker[0].length);
  } else {
    line.text = withoutComments(line.text);
    if (!line.text) line.kind = 'blank';
  }
}

function readBox(line: Line, column: number): void {
  const rest = line.raw.slice(column);
  const [whole = '', bracket = '', inside = '', tick, star] = BOX.exec(rest) ?? [];
  // Emphasis that opens before the box closes straight after it, or belongs to the text.
  const [emphasis, after] = [bracket.replace(/\\?\[/, ''), rest.slice(whole.length)];
  line.text = withoutComments(after.startsWith(emphasis) ? after.slice(emphasis.length) : emphasis + after.trimStart());
  if (!whole) return;
  const start = line.start + column + bracket.length;
  const struck = /^~~[^~]+~~(?: \(.*\))?$/.test(line.text);
  line.box = {
    start,
    end: start + inside.length,
    done: tick !== undefined,
    optional: struck || star !== undefined,
    struck,
  };
}

function hasBox(raw: string): boolean {
  const marker = MARKER.exec(raw);
  return marker !== null && BOX.test(raw.slice(marker[0].length));
}

/** In mid-sentence the sign may be what the sentence is about. */
function opensComment(raw: string): boolean {
  const text = raw.trim();
  return (text.endsWith('<!--') && !text.startsWith('>')) || (text.startsWith('<!--') && !text.includes('-->'));
}

function withoutComments(text: string): string {
  if (!text.includes('<!--')) return text.trim();
  if (text.startsWith('<!--') && !text.includes('-->')) return '';
  return text.replace(/(`[^`]*`)|<!--(?:(?!<!--).)*?-->|<!--\s*$/g, '$1').trim();
}

const OPEN = /^[\W_]*(?:not (?:yet )?(?:started|done)|to.?do|pending|open|incomplete|planned)[\W_]*$/i;
const OTHER = /^[\W_]*(?:done|completed?|in.progress)\b/i;

/** A list that explains the marks (`[ ] Not started`, `[x] Done`) is prose. It shows each mark once. */
function unboxLegends(lines: readonly Line[]): void {
  let run: Line[] = [];
  for (const line of [...lines, undefined]) {
    if (line?.kind === 'item' && line.box) {
      run.push(line);
    } else if (run.length > 0) {
      if (isLegend(run)) for (const entry of run) entry.box = undefined;
      run = [];
    }
  }
}

function isLegend(run: readonly Line[]): boolean {
  if (run.length < 2 || run.length > 10) return false;
  const marks = run.map(({ raw, start, box }) => box && raw.slice(box.start - start, box.end - start).trim());
  const says = (pattern: RegExp, line?: Line): boolean => pattern.test(line?.text.slice(0, 40) ?? '');
  return (
    new Set(marks).size === run.length && says(OPEN, run[marks.indexOf('')]) && run.some((line) => says(OTHER, line))
  );
}
