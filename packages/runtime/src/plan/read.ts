import { readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { errorCode, RalphError } from '../errors.js';
import { decode, decodeExactly } from '../text/encoding.js';
import { clip } from '../text/words.js';
import { countLineBreaks } from './edit.js';
import { DIALECTS } from './dialects.js';
import { linkPhases } from './link.js';
import { overstated } from './mark.js';
import { readDocument, type Document } from './markdown/document.js';
import type { Plan, Source } from './plan.js';
import { LONGEST_GOAL, type PlanText, type Reading, type Warning } from './reading.js';
import { LIMITS, located, Refusal, tooLarge } from './refusal.js';
import { refusePlaceholders } from './template.js';
import { noPhases, refuseForeign } from './unread.js';

const MOST_WARNINGS = 10;

export function readPlan(file: string, shownAs: string = file, tag?: string): Plan {
  return parsePlan(readBytes(file, shownAs), shownAs, tag);
}

/** Throws a `RalphError` that reads `path:line: cause` for whatever is no plan. `tag` is one of Task Master's. */
export function parsePlan(bytes: Buffer, path: string, tag?: string): Plan {
  if (bytes.length > LIMITS.bytes) throw tooLarge(path);
  const { text } = decode(bytes);
  let document: Document | undefined;
  return located(path, () => {
    const file = { path, text, tag, markdown: () => (document ??= readDocument(text)) };
    refuseForeign(file);
    checkText(text);
    const decoded = decodeExactly(bytes, path);
    const reading = read(file);
    const { format, title, prose, checklist, entries, summaries = [] } = reading;
    const { phases, warnings } = linkPhases(entries);
    refusePlaceholders(phases);
    const spans = entries.map((entry) => entry.span);
    const source: Source = { ...decoded, format, tag, prose, phases, spans, summaries, marks: new Map() };
    const early = overstated(source).map(({ line }) => ({
      line,
      text: 'this summary is ticked, but not all of its details are. Ralph goes by the details; tick those that are done.',
    }));
    return {
      path,
      bytes,
      title: title || basename(path),
      goal: clip(reading.goal.join('\n').trim(), LONGEST_GOAL),
      phases,
      checklist,
      warnings: worded(path, [...reading.warnings, ...warnings, ...early]),
      source,
    };
  });
}

/** Reads another version of a plan's file. */
export function parseAgain({ path, source }: Plan, bytes: Buffer): Plan {
  return parsePlan(bytes, path, source.tag);
}

function read(file: PlanText): Reading {
  for (const dialect of DIALECTS) {
    const reading = dialect(file);
    if (reading) return reading;
  }
  throw noPhases(file);
}

function worded(path: string, warnings: Warning[]): string[] {
  const shown = warnings.slice(0, MOST_WARNINGS).sort((a, b) => a.line - b.line);
  const more =
    warnings.length > shown.length ? [`${path}: and ${warnings.length - shown.length} more like these.`] : [];
  return [...shown.map(({ line, text }) => `${path}:${line}: ${text}`), ...more];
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
