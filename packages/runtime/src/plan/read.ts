import { readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { errorCode, RalphError } from '../errors.js';
import { decode, type Decoded } from '../text/encoding.js';
import { clip } from '../text/words.js';
import { countLineBreaks } from './edit.js';
import { readJson } from './json/read.js';
import { readMarkdown } from './markdown/read.js';
import { linkPhases } from './link.js';
import type { Plan, Source } from './plan.js';
import type { Reading } from './reading.js';
import { LIMITS, located, Refusal, tooLarge } from './refusal.js';
import { refusePlaceholders } from './template.js';

const READERS: Record<Source['format'], (text: string) => Reading> = { markdown: readMarkdown, json: readJson };
const LONGEST_GOAL = 4000;
/** Bytes 0x80 to 0x9F, where Windows' Western code page differs from Latin-1. */
const WINDOWS_1252 = '€ ‚ƒ„…†‡ˆ‰Š‹Œ Ž  ‘’“”•–—˜™š›œ žŸ';

export function readPlan(file: string, shownAs: string = file): Plan {
  return parsePlan(readBytes(file, shownAs), shownAs);
}

/** Throws a `RalphError` that reads `path:line: cause` for whatever is no plan. */
export function parsePlan(bytes: Buffer, path: string): Plan {
  if (bytes.length > LIMITS.bytes) throw tooLarge(path);
  const decoded = decode(bytes);
  const text = legible(decoded);
  const format = formatOf(text, path);
  return located(path, () => {
    checkText(text);
    const { title, prose, checklist, entries } = READERS[format](text);
    const phases = linkPhases(entries);
    refusePlaceholders(phases);
    const places = entries.map((entry) => entry.place);
    const goal = clip(prose.join('\n').trim(), LONGEST_GOAL);
    const source: Source = { ...decoded, format, prose, phases, places, marks: new Map() };
    return { path, bytes, title: title || basename(path), goal, phases, checklist, source };
  });
}

function readBytes(file: string, shownAs: string): Buffer {
  try {
    const stats = statSync(file);
    if (!stats.isFile()) throw new RalphError(`${shownAs} is not a file.`, 'Name the plan file itself with --plan.');
    if (stats.size > LIMITS.bytes) throw tooLarge(shownAs);
    return readFileSync(file);
  } catch (error) {
    if (errorCode(error) !== 'ENOENT' && errorCode(error) !== 'ENOTDIR') throw error;
    throw new RalphError(
      `There is no plan at ${shownAs}.`,
      'Write one there, have `nx g ralph:init --project=NAME` start one, or name another with --plan.',
    );
  }
}

/** The text as its author saw it, at the same offsets. */
function legible({ text, encoding }: Decoded): string {
  if (encoding !== 'latin1') return text;
  return text.replace(/^ï»¿/, '   ').replace(/[\x80-\x9f]/g, (byte) => WINDOWS_1252.charAt(byte.charCodeAt(0) - 0x80));
}

function formatOf(text: string, path: string): Source['format'] {
  return /\.json[c5]?$/i.test(path) || /^(?:\[\s*)?\{\s*["/]/.test(text.trimStart()) ? 'json' : 'markdown';
}

function checkText(text: string): void {
  if (!text.trim()) {
    throw new Refusal(
      1,
      'no phases; the plan is empty',
      'Write the phases into it, such as "1. [ ] Title: what to do".',
    );
  }
  // PowerShell's >> adds UTF-16 to a UTF-8 file, and the phases in that part would go unseen.
  const zero = text.indexOf('\0');
  if (zero >= 0) {
    const line = countLineBreaks(text.slice(0, zero)) + 1;
    throw new Refusal(line, 'a zero byte: this is not text, or it mixes encodings', 'Save the plan as UTF-8 text.');
  }
}
