import { brokenText, criteriaWith } from '../proof.js';
import { evidenceOf } from '../record/description/work.js';
import { disarm } from '../record/description/quote.js';
import type { StoredIteration } from '../record/stored-iteration.js';
import { oneLine, plain } from '../text/words.js';

const WIDTH = 72;
const MOST_SUMMARIES = 5;

/** The paragraphs of a work commit's body: the coder's summary, the criteria, and the last iteration's evidence. */
export function bodyOf(
  iterations: readonly StoredIteration[],
  criteria: readonly string[],
  redact: (text: string) => string,
): string[] {
  const last = iterations.at(-1);
  const lineOf = (text: string, most: number): string => wrap(disarm(oneLine(redact(text), most)));
  const list = (heading: string, items: readonly string[]): string[] =>
    items.length > 0 ? [[heading, ...items.map((item) => lineOf(`- ${item}`, 400))].join('\n')] : [];
  const summaries = new Set(iterations.slice(-MOST_SUMMARIES).flatMap(({ summary }) => summary ?? []));
  const changed = last?.proof?.broken ?? [];
  return [
    ...[...summaries].flatMap(paragraphsOf).map((items) => items.map((item) => lineOf(item, 1000)).join('\n')),
    ...list(
      last?.result === 'completed' ? 'Criteria:' : 'Criteria, not yet claimed:',
      criteriaWith(last?.proof, criteria),
    ),
    ...list(
      'Changed expectations:',
      changed.map(({ failures, ...broken }) => brokenText(broken)),
    ),
    ...list('Evidence:', last ? evidenceOf(last) : []),
  ];
}

/** Each paragraph as its text and its bullets, which are wrapped one by one. */
function paragraphsOf(text: string): string[][] {
  return plain(text)
    .split(/\n\s*\n/)
    .map((paragraph) => paragraph.split(/\n(?=\s*(?:[-*]|\d+\.) )/).filter((item) => item.trim() !== ''))
    .filter((items) => items.length > 0);
}

/** Commit linters limit a line's length, so even a long path is broken. */
function wrap(text: string): string {
  const indent = /^[-*] /.test(text) ? '  ' : '';
  const width = WIDTH - indent.length;
  const lines = text.match(new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S{${width}}`, 'gu')) ?? [];
  return lines.map(asProse).join(`\n${indent}`);
}

/** Git takes a line for a comment, for the start of a patch, or for a trailer such as `Signed-off-by`, by its start. */
function asProse(line: string): string {
  return line.replace(/^(#\S*|---\S*|\w+(-\w+)+:)/, '"$1"');
}
