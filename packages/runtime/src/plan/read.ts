import { readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { errorCode, RalphError } from '../errors.js';
import { decode } from '../text/encoding.js';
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

export function readPlan(file: string, shownAs: string = file): Plan {
  return parsePlan(readBytes(file, shownAs), shownAs);
}

/** Throws a `RalphError` that reads `path:line: cause` for whatever is no plan. */
export function parsePlan(bytes: Buffer, path: string): Plan {
  if (bytes.length > LIMITS.bytes) throw tooLarge(path);
  const decoded = decode(bytes);
  const { text } = decoded;
  const format = formatOf(text, path);
  return located(path, () => {
    checkText(text);
    const { title, prose, checklist, entries } = READERS[format](text);
    const phases = linkPhases(entries);
    refusePlaceholders(phases);
    const spans = entries.map((entry) => entry.span);
    const goal = clip(prose.join('\n').trim(), LONGEST_GOAL);
    const source: Source = { ...decoded, format, prose, phases, spans, marks: new Map() };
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
