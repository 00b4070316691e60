import { isClosing, type PhaseRef } from '../events.js';
import { disarm } from '../record/description/quote.js';
import { oneLine } from '../text/words.js';

/** The shortest limit in common use: that of Angular's rules. */
const LONGEST_SUBJECT = 72;
const SUBJECT = /^[a-z]+(\([^()]+\))?!?: \S.{0,90}$/;

/** The type of a phase, by the first word of its title. Any other is a feature. */
const TYPES: readonly [RegExp, string][] = [
  [/^(fix|repair|correct)/i, 'fix'],
  [/^(refactor|rename|move|extract|simplify|clean|deslop)/i, 'refactor'],
  [/^(document|docs?\b)/i, 'docs'],
  [/^((add|write) (\w+ )?)?tests?\b/i, 'test'],
  [/^(upgrade|bump|migrate)/i, 'chore'],
];

export function isConventional(subject: string): boolean {
  return SUBJECT.test(subject);
}

/** How a commit that holds only state may begin, best first. None of these types causes a release. */
export function statePrefixes(project: string | undefined): [string, ...string[]] {
  return ['chore(ralph)', 'chore', ...(project ? [`chore(${project})`, `docs(${project})`] : []), 'docs'];
}

/** Subjects that are made of a phase's title, with the project as their scope and without. */
export function subjectsFrom({ title, position }: PhaseRef, project: string | undefined, isDone: boolean): string[] {
  if (isDone && isConventional(title)) return [disarm(title)];
  const type = isDone ? (TYPES.find(([start]) => start.test(title))?.[1] ?? 'feat') : 'chore';
  const text = isDone || isClosing({ position }) ? title : `progress on ${lowerFirst(title)}`;
  return [...(project ? [`${type}(${project})`] : []), type].map((prefix) => conventional(prefix, text));
}

/** As commitlint wants it: short, in lower case at first, and with no full stop. */
export function conventional(prefix: string, text: string): string {
  return oneLine(`${prefix}: ${disarm(lowerFirst(text))}`, LONGEST_SUBJECT).replace(/\.+$/, '');
}

/** `API` keeps its case, so it gets a word before it. */
function lowerFirst(text: string): string {
  return /^\p{Lu}\S*\p{Lu}/u.test(text) ? `work on ${text}` : text.replace(/^\p{Lu}/u, (first) => first.toLowerCase());
}
