import type { IterationRecord } from '../events.js';
import { clip, listSome, oneLine } from '../text/words.js';

const HEADER = '# Lessons and conventions (format 1)\n';
const HEADING = '## Lesson learned';
const LONGEST_LESSON = 300;
/** In characters. What people wrote does not grow with the run, and so has more room. */
const BUDGETS = { conventions: 4000, lessons: 800 };
/** How the lessons begin that Ralph draws itself. They must not crowd out what the agents have learned. */
const DRAWN = /^(In ".*": |Work on ".*" changed )/;
const MOST_DRAWN = 2;
/** Release 0.1 wrote one of these for every refusal. They teach nothing. */
const BARE_REFUSAL = /^An attempt at ".*was refused\./;

interface Occasions {
  milestone: boolean;
  /** The refusal that the iteration overcame, and the files that it edited for that. */
  mended?: { refusal: string; by: readonly string[] };
}

/** The agent's own lessons, and one drawn from the facts when a failure is mended or at a milestone. */
export function lessonsOf(record: IterationRecord, { milestone, mended }: Occasions): string[] {
  const { lessons, phase, change, checks, summary } = record;
  const title = clip(phase.title, 60);
  if (mended) {
    const how = `Editing ${listSome(mended.by, 3)} mended it${summary ? `: ${summary}` : '.'}`;
    const why = oneLine(mended.refusal, 100).replace(/[^.!?…]$/u, '$&.');
    return [...lessons, `In "${clip(title, 40)}": ${why} ${how}`];
  }
  if (!milestone) return lessons;
  const changed = change ? `changed ${listSome(change.paths, 3)}` : 'changed nothing';
  const passed = checks.filter(({ excused }) => !excused).map(({ name }) => name);
  const checked = passed.length > 0 ? `, and passed ${listSome(passed, 3)}` : '';
  return [...lessons, `Work on "${title}" ${changed}${checked}.`];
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

/** What outlasts a plan: the conventions, and the agents' own lessons. Those that Ralph drew are about its phases. */
export function lessonsToKeep(text: string): string {
  const [top = '', ...entries] = text.split(new RegExp(`^${HEADING}.*`, 'm'));
  const kept = entries
    .flatMap((entry) => entry.split(/\r?\n/))
    .filter((line) => line.trim() !== '' && ![DRAWN, BARE_REFUSAL].some((own) => own.test(line.replace(/^- /, ''))));
  if (kept.length > 0) return `${top.trimEnd()}\n\n${HEADING} (earlier plans)\n${kept.join('\n')}\n`.trimStart();
  return ['', HEADER.trim()].includes(top.trim()) ? '' : entries.length === 0 ? text : `${top.trimEnd()}\n`;
}

/** What a prompt carries: the conventions that people wrote at the top, then the newest lessons that fit. */
export function lessonsForPrompt(text: string): string[] {
  const [top = '', ...entries] = text.split(new RegExp(`^${HEADING}.*`, 'm'));
  let drawn = 0;
  const newest = linesOf(entries.join(''))
    .reverse()
    .filter((line) => !BARE_REFUSAL.test(line))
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
