import type { IterationRecord } from '../events.js';
import { clip, listSome, oneLine } from '../text/words.js';

const HEADER = '# Lessons and conventions (format 1)\n';
const HEADING = '## Lesson learned';
const LONGEST_LESSON = 300;
/** In characters. What people wrote does not grow with the run, and so has more room. */
const BUDGETS = { conventions: 4000, lessons: 800 };
/** How the lessons begin that Ralph draws itself. A run of failures must not crowd out what the agents have learned. */
const DRAWN = /^(An attempt at|Work on) "/;
const MOST_DRAWN = 2;

/** The agent's own lessons, and one drawn from the facts after a failure or a `milestone`. */
export function lessonsOf(record: IterationRecord, milestone: boolean): string[] {
  const { lessons, phase, refusals, change, checks } = record;
  const title = clip(phase.title, 60);
  const changed = change ? `changed ${listSome(change.paths, 3)}` : 'changed nothing';
  if (refusals.length > 0) {
    const why = refusals.map(({ message }) => message).join(' ');
    return [...lessons, `An attempt at "${title}" ${change ? `${changed}, and ` : ''}was refused. ${why}`];
  }
  if (!milestone) return lessons;
  const passed = checks.filter(({ excused }) => !excused).map(({ name }) => name);
  return [
    ...lessons,
    `Work on "${title}" ${changed}${passed.length > 0 ? `, and passed ${listSome(passed, 3)}` : ''}.`,
  ];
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
  return `${text === '' ? HEADER : text.replace(/\n?$/, '\n')}\n${HEADING} (iteration ${iteration})\n${bullets}`;
}

/** What a prompt carries: the conventions that people wrote at the top, then the newest lessons that fit. */
export function lessonsForPrompt(text: string): string[] {
  const [top = '', ...entries] = text.split(new RegExp(`^${HEADING}.*`, 'm'));
  let drawn = 0;
  const newest = linesOf(entries.join(''))
    .reverse()
    .filter((line) => !DRAWN.test(line) || ++drawn <= MOST_DRAWN);
  return [...fitting(linesOf(top), BUDGETS.conventions), ...fitting(newest, BUDGETS.lessons).reverse()];
}

function linesOf(text: string): string[] {
  return text
    .split('\n')
    .filter((line) => !line.startsWith('#') && /[\p{L}\p{N}]/u.test(line))
    .map((line) => clip(line.replace(/^\s*[-*] /, '').trim(), 600));
}

/** Each line also costs its bullet. */
function fitting(lines: string[], budget: number): string[] {
  let used = 0;
  return lines.filter((line) => (used += line.length + 3) <= budget);
}

/** Two lessons are the same when they differ only in case, spacing and punctuation. */
function gist(line: string): string {
  return line.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '');
}
