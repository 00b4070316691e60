import { readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { RalphError } from '../errors.js';
import { decode, decodeExactly, type Decoded } from '../text/encoding.js';
import { MISSING, unlessFailing } from '../text/files.js';
import { clip } from '../text/words.js';
import { DIALECTS } from './dialects.js';
import { linkPhases } from './link.js';
import { overstated } from './mark.js';
import { readDocument, type Document, type PlanText } from './markdown/document.js';
import type { Plan, Source } from './plan.js';
import { LIMITS, located, LONGEST_GOAL, tooLarge, tooMany, type Reading, type Warning } from './reading.js';
import { refusePlaceholders } from './template.js';
import { noPhases, refuseUnreadable } from './unread.js';

const MOST_WARNINGS = 10;

export function readPlan(file: string, shownAs: string = file, tag?: string): Plan {
  const stats = unlessFailing(MISSING, () => statSync(file));
  if (!stats) {
    const remedy = 'Write one there, have `nx g ralph:init --project=NAME` start one, or name another with --plan.';
    throw new RalphError(`There is no plan at ${shownAs}.`, remedy);
  }
  if (!stats.isFile()) throw new RalphError(`${shownAs} is not a file.`, 'Name the plan file itself with --plan.');
  if (stats.size > LIMITS.bytes) throw tooLarge(shownAs);
  return parsePlan(readFileSync(file), shownAs, tag);
}

/** Throws a `RalphError` that reads `path:line: cause` for anything but a plan. `tag` is one of Task Master's. */
export function parsePlan(bytes: Buffer, path: string, tag?: string): Plan {
  if (bytes.length > LIMITS.bytes) throw tooLarge(path);
  const { text } = decode(bytes);
  let document: Document | undefined;
  const file = { path, text, tag, markdown: () => (document ??= readDocument(text)) };
  return located(path, () => {
    refuseUnreadable(file);
    const decoded = decodeExactly(bytes, path);
    const reading = read(file);
    const excess = reading.entries[LIMITS.phases];
    if (excess) throw tooMany('phases', excess.content.line);
    refusePlaceholders(reading.entries);
    return planOf(path, bytes, { ...decoded, tag }, reading);
  });
}

/** The plan, or why the bytes are not one. */
export function tryPlan(bytes: Buffer, path: string, tag?: string): Plan | RalphError {
  try {
    return parsePlan(bytes, path, tag);
  } catch (error) {
    if (error instanceof RalphError) return error;
    throw error;
  }
}

/** Reads another version of a plan's file. */
export function parseAgain({ path, source }: Plan, bytes: Buffer): Plan {
  return parsePlan(bytes, path, source.tag);
}

export function planOf(path: string, bytes: Buffer, file: Decoded & Pick<Source, 'tag'>, reading: Reading): Plan {
  const { format, title, prose, checklist, entries, summaries = [] } = reading;
  const { phases, warnings } = linkPhases(entries);
  const spans = entries.map((entry) => entry.span);
  const source: Source = { ...file, format, prose, phases, spans, summaries, marks: new Map() };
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
