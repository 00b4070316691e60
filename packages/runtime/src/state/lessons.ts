import type { IterationRecord } from '../events.js';
import { listSome, oneLine } from '../text/words.js';

const HEADER = '# Lessons and conventions (format 1)\n';
const LONGEST_LESSON = 300;

/** The agent's own lessons, and one drawn from the facts after a failure or a `milestone`. */
export function lessonsOf(record: IterationRecord, milestone: boolean): string[] {
  const { phase, refusals, change, checks } = record;
  if (record.result === 'refused') {
    return [...record.lessons, `An attempt at "${phase.title}" was refused. ${refusals[0]?.message ?? ''}`];
  }
  if (!milestone || !change) return record.lessons;
  const passing =
    checks.length > 0
      ? `, and passed ${listSome(
          checks.map(({ name }) => name),
          3,
        )}`
      : '';
  return [...record.lessons, `Work on "${phase.title}" changed ${listSome(change.paths, 3)}${passing}.`];
}

/** Appends to progress.txt the lessons that it does not hold yet. */
export function addLessons(text: string, iteration: number, lessons: readonly string[]): string {
  if (lessons.length === 0) return text;
  const known = new Set(text.split('\n').map(gist));
  const added = lessons
    .map((lesson) => oneLine(lesson, LONGEST_LESSON))
    .filter((lesson) => gist(lesson) !== '' && !known.has(gist(lesson)) && known.add(gist(lesson)));
  if (added.length === 0) return text;
  const bullets = added.map((lesson) => `- ${lesson}\n`).join('');
  return `${text === '' ? HEADER : text.replace(/\n?$/, '\n')}\n## Lesson learned (iteration ${iteration})\n${bullets}`;
}

/** What a prompt carries: the conventions that people wrote at the top, then the newest lessons that fit. */
export function lessonsWithin(text: string, budget: number): string[] {
  const start = text.indexOf('## Lesson learned');
  const conventions = fitting(linesOf(start < 0 ? text : text.slice(0, start)), start < 0 ? budget : budget / 2);
  const learned = start < 0 ? [] : linesOf(text.slice(start)).reverse();
  return [...conventions, ...fitting(learned, budget - conventions.join('').length).reverse()];
}

function linesOf(text: string): string[] {
  return text
    .split('\n')
    .filter((line) => !line.startsWith('#') && /[\p{L}\p{N}]/u.test(line))
    .map((line) =>
      line
        .replace(/^\s*[-*] /, '')
        .trim()
        .slice(0, LONGEST_LESSON),
    );
}

function fitting(lines: string[], budget: number): string[] {
  let used = 0;
  return lines.filter((line) => (used += line.length) <= budget);
}

/** Two lessons are the same when they differ only in case, spacing and punctuation. */
function gist(line: string): string {
  return line.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '');
}
