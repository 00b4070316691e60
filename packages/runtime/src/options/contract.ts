import { RalphError } from '../errors.js';
import { decode, encode } from '../text/encoding.js';
import { oneLine } from '../text/words.js';
import { OPTION_SPECS } from './specs.js';

/** What the `KEY: value` lines of an AGENTS.md set. */
export interface Contract {
  paused?: boolean;
  maxIterationsPerRun?: number;
  maxFailureRetries?: number;
  requireTests?: boolean;
}

type Value = boolean | number;

interface Term {
  key: string;
  name: keyof Contract;
  /** What holds without the line. Its type is the type of the term. */
  absent: Value;
}

/** A line that sets a term. */
interface Entry {
  term: Term;
  /** The line's index, and the column where its value starts. */
  at: number;
  column: number;
  written: string;
  /** Absent where what is written cannot be read. */
  value?: Value;
}

const DEFAULT_FAILURES = Number(OPTION_SPECS.find(({ name }) => name === 'maxFailures')?.default);
const TERMS: readonly Term[] = [
  { key: 'PAUSED', name: 'paused', absent: false },
  { key: 'MAX_ITERATIONS_PER_RUN', name: 'maxIterationsPerRun', absent: 0 },
  { key: 'MAX_FAILURE_RETRIES', name: 'maxFailureRetries', absent: DEFAULT_FAILURES },
  { key: 'REQUIRE_TESTS', name: 'requireTests', absent: true },
];

const AFTER_LINE = /(?<=\n|\r(?!\n))/;
/** A comment that goes on past its line must stay where it is when the line moves. */
const OPEN_COMMENT = /<!--(?!.*-->).*/s;

/** Where a key stands twice, the stricter line holds. */
export function parseContract(bytes: Buffer | undefined, path: string): Contract {
  const entries = entriesOf(linesOf(bytes));
  const bad = entries.find(({ value }) => value === undefined);
  if (bad) {
    throw new RalphError(
      `${path}:${bad.at + 1}: ${bad.term.key} cannot be "${oneLine(bad.written, 60)}".`,
      typeof bad.term.absent === 'boolean' ? 'Give true or false.' : 'Give a whole number, or 0 for no limit.',
    );
  }
  const holding = TERMS.flatMap((term) => strictest(entries, term) ?? []);
  return Object.fromEntries(holding.map(({ term, value }) => [term.name, value]));
}

/** Edits the value of each `PAUSED` line and no other byte. A file without that line stays as it is. */
export function setPaused(bytes: Buffer, paused: boolean): Buffer {
  const lines = linesOf(bytes);
  const stale = entriesOf(lines).filter(({ term, value }) => term.name === 'paused' && value !== paused);
  for (const { at, column, written } of stale) {
    const line = lines[at] ?? '';
    lines[at] = `${line.slice(0, column)}${paused}${line.slice(column + written.length)}`;
  }
  return stale.length === 0 ? bytes : withLines(bytes, lines);
}

/**
 * Undoes what was loosened, removed or garbled in the contract while an agent ran. The user may
 * be the one editing, so a new pause, tighter limits and the rest of the file stand.
 * `outer` is what the files further up set, which holds for a term that this one lacks.
 */
export function reconcileContract(
  before: Buffer | undefined,
  after: Buffer | undefined,
  outer: Contract = {},
): { bytes: Buffer | undefined; undone: string[] } {
  const oldLines = linesOf(before);
  const oldEntries = entriesOf(oldLines);
  if (after === undefined) {
    const undone = TERMS.filter((term) => strictest(oldEntries, term)).map(({ key }) => `${key} was removed`);
    return { bytes: undone.length > 0 ? before : undefined, undone };
  }

  let lines = linesOf(after);
  const undone: string[] = [];
  for (const term of TERMS) {
    const old = strictest(oldEntries, term);
    const absent = outer[term.name] ?? term.absent;
    const floor = strictness(old?.value ?? absent);
    const entries = entriesOf(lines).filter((entry) => entry.term === term);
    const holds = entries.some(({ value }) => value !== undefined && strictness(value) >= floor);
    // A looser line beside one that holds has no effect, but only the user's own may stay.
    const wrong = entries.filter(
      ({ value, written }) =>
        (value === undefined || strictness(value) < floor) &&
        !(holds && oldEntries.some((entry) => entry.term === term && entry.written === written)),
    );
    const missing = old !== undefined && !holds && (wrong.length > 0 || strictness(absent) <= floor);
    const [first] = wrong;
    if (!first && !missing) continue;

    undone.push(first ? `${term.key} was set to "${oneLine(first.written, 60)}"` : `${term.key} was removed`);
    const dropped = new Set(wrong.map(({ at }) => at));
    lines = lines.flatMap((line, at) => (dropped.has(at) ? (OPEN_COMMENT.exec(line)?.[0] ?? []) : line));
    if (missing) lines = restore(lines, old, oldLines, first?.at);
  }
  return { bytes: undone.length === 0 ? after : withLines(after, lines), undone };
}

/** Whether two versions differ in more than their terms. */
export function differInProse(one: Buffer | undefined, other: Buffer | undefined): boolean {
  const proseOf = (bytes: Buffer | undefined): string => {
    const lines = linesOf(bytes);
    const terms = new Set(entriesOf(lines).map(({ at }) => at));
    return lines
      .filter((_, at) => !terms.has(at))
      .join('')
      .replace(/\s+/g, ' ')
      .trim();
  };
  return proseOf(one) !== proseOf(other);
}

/** Puts a line back where it stood, or at the top where a fence or a comment would swallow it there. */
function restore(lines: string[], old: Entry, oldLines: string[], place?: number): string[] {
  const ending = /\r\n?|\n/.exec(lines.join('') + oldLines.join(''))?.[0] ?? '\n';
  const insert = (at: number, line: string): string[] =>
    lines.toSpliced(at, 0, line).map((text, index) => (index > at || /[\r\n]$/.test(text) ? text : text + ending));
  const anchor = oldLines.slice(0, old.at).findLastIndex((line) => line.trim() !== '' && lines.includes(line));
  let at = anchor < 0 ? 0 : lines.indexOf(oldLines[anchor] ?? '') + 1;
  while (at > 0 && lines[at]?.trim() === '') at++;

  const line = (oldLines[old.at] ?? '').replace(OPEN_COMMENT, '').replace(/[\r\n]+$/, '');
  const restored = insert(place ?? at, line);
  return strictest(entriesOf(restored), old.term) ? restored : insert(0, `${old.term.key}: ${old.value}`);
}

/** Higher is stricter. A limit of 0 is no limit. */
function strictness(value: Value): number {
  return typeof value === 'boolean' ? Number(value) : -(value || Infinity);
}

function strictest(entries: readonly Entry[], term: Term): (Entry & { value: Value }) | undefined {
  return entries
    .filter((entry): entry is Entry & { value: Value } => entry.term === term && entry.value !== undefined)
    .sort((a, b) => strictness(b.value) - strictness(a.value) || 0)[0];
}

/** Each with its own line ending. */
function linesOf(bytes: Buffer | undefined): string[] {
  return bytes?.length ? decode(bytes).text.split(AFTER_LINE) : [];
}

/** The file with other lines. Those that it had keep their bytes, even where they are not valid UTF-8. */
function withLines(bytes: Buffer, lines: readonly string[]): Buffer {
  const { bom } = decode(bytes);
  if (bom) return encode({ text: lines.join(''), bom });
  const written = bytes.toString('latin1').split(AFTER_LINE);
  const kept = new Map(linesOf(bytes).map((line, at) => [line, Buffer.from(written[at] ?? '', 'latin1')]));
  return Buffer.concat(lines.map((line) => kept.get(line) ?? Buffer.from(line)));
}

function entriesOf(lines: readonly string[]): Entry[] {
  const entries: Entry[] = [];
  let fence: string | undefined;
  let inComment = false;
  for (const [at, line] of lines.entries()) {
    const [, marks, info = ''] = /^[\s>]*(?:[-*+] +)?(`{3,}(?!.*`)|~{3,})(.*)/.exec(line) ?? [];
    if (fence !== undefined) {
      if (marks?.startsWith(fence) && info.trim() === '') fence = undefined;
    } else if (inComment) {
      inComment = !line.includes('-->');
    } else if (marks !== undefined) {
      fence = marks;
    } else {
      const entry = entryOf(line, at);
      if (entry) entries.push(entry);
      const outsideCode = line.replace(/`[^`]*`/g, '');
      inComment = outsideCode.lastIndexOf('<!--') > outsideCode.lastIndexOf('-->');
    }
  }
  return entries;
}

const HEAD =
  /^[\s>]*(?:(?:[-*+•]|\d+[.)])\s+)?([*_`]{0,4})([a-z]+(?:\\?_[a-z]+){0,3})([*_`]{0,4})\s*[:=：][\s*_`"'“‘]*/i;
const REMARK = /<!--|#|\/\/|\(|\s[-–—]+\s/;
const CLOSERS = /[\s*_`"'”’.,;\\]/;

function entryOf(line: string, at: number): Entry | undefined {
  const [head = '', opening = '', key = '', closing = ''] = HEAD.exec(line.replace(/[\r\n]+$/, '')) ?? [];
  const term = TERMS.find((known) => known.key === key.replaceAll('\\', '').toUpperCase());
  if (!term) return undefined;

  const rest = line.slice(head.length);
  let end = REMARK.exec(rest)?.index ?? rest.length;
  while (end > 0 && CLOSERS.test(rest.charAt(end - 1))) end--;
  const written = rest.slice(0, end);
  const value = valueOf(written, term);

  // Prose about the contract sets nothing: "Paused: see below", "`PAUSED: true` stops the loop".
  const quoted = opening.includes('`');
  if (value === undefined && (key !== key.toUpperCase() || (quoted && /\s/.test(written)))) return undefined;
  if (quoted && !closing.includes('`') && /`\s+[-–—]+\s/.test(rest)) return undefined;
  return { term, at, column: head.length, written, value };
}

function valueOf(written: string, term: Term): Value | undefined {
  if (typeof term.absent === 'number') return /^\d{1,9}$/.test(written) ? Number(written) : undefined;
  if (/^(true|yes|on|1)$/i.test(written)) return true;
  return /^(false|no|off|0)$/i.test(written) ? false : undefined;
}
