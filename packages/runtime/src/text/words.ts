import stripAnsi from 'strip-ansi';

/** `1 file`, `2 files`, `3 boxes`. */
export function count(n: number, noun: string): string {
  return `${n} ${noun}${n === 1 ? '' : noun.endsWith('x') ? 'es' : 's'}`;
}

/** `a, b and 3 more`. */
export function listSome(items: readonly string[], most = 10): string {
  const shown = items.slice(0, most).join(', ');
  return items.length > most ? `${shown} and ${items.length - most} more` : shown;
}

/** Cuts a text to `most` code points, the ellipsis included. */
export function clip(text: string, most: number): string {
  if (text.length <= most) return text;
  const points = Array.from(text.slice(0, 2 * most + 1));
  return points.length <= most ? text : `${points.slice(0, Math.max(0, most - 1)).join('')}…`;
}

/** Cuts a text to about `most` code points, and keeps its end too, where a log has its error. */
export function clipMiddle(text: string, most: number): string {
  if (clip(text, most) === text) return text;
  const half = Math.floor(most / 2);
  return `${clip(text, half)}\n[… some is left out here …]\n${Array.from(text.slice(-most)).slice(-half).join('')}`;
}

/** Drops escape sequences and control characters, so that a text cannot steer a terminal. */
export function plain(text: string): string {
  return stripAnsi(text).replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, '');
}

export function oneLine(text: string, most = 200): string {
  return clip(plain(text).replace(/\s+/g, ' ').trim(), most);
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** Adds up a span of time such as `1h30m` or `2 hours 5 minutes`. */
export function millisecondsIn(text: string): number {
  const parts = [...text.matchAll(/([\d.]+) ?(ms|[smhd])/g)];
  return parts.reduce((sum, [, figure, unit = '']) => sum + Number(figure) * (UNIT_MS[unit] ?? 0), 0);
}

export { shellWord } from '../system/shell-word.js';

/** Lower-case letters, digits and dashes: safe in a file name and in a git ref. */
export function slug(text: string, most = 40): string {
  const words =
    text
      .normalize('NFKD')
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  return words.join('-').slice(0, most).replace(/-$/, '') || 'plan';
}

/** The item whose name shares the most letter pairs with a mistyped one, if it shares most of them. */
export function nearest<T>(typed: string, items: readonly T[], nameOf: (item: T) => string): T | undefined {
  const pairs = (word: string): string[] => Array.from(word.slice(1), (letter, at) => word.charAt(at) + letter);
  const likeness = (item: T, own = pairs(nameOf(item))): number =>
    own.filter((pair) => typed.includes(pair)).length / Math.max(own.length, typed.length - 1);
  return items.filter((item) => likeness(item) >= 0.5).sort((a, b) => likeness(b) - likeness(a))[0];
}
