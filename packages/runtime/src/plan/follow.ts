import { groupBy } from '../text/group.js';
import { namesakeKey } from './link.js';
import type { Phase } from './plan.js';

interface Known {
  key: string;
  id: string;
  title: string;
}

/** Likeness compares every pair. Past this many, the plan was replaced rather than reworded. */
const MOST_PAIRS = 250_000;
const FILLERS = new Set('a an the of to for in on and or with add'.split(' '));

/** For each phase, the earlier record that belongs to it after the plan was edited. None is given out twice. */
export function followPhases<T extends Known>(known: readonly T[], phases: readonly Phase[]): (T | undefined)[] {
  const found: (T | undefined)[] = phases.map(() => undefined);
  const free = new Set(known);
  const give = (index: number, record: T): void => {
    found[index] = record;
    free.delete(record);
  };
  const pairBy = (nameOf: (phase: Known & { description?: string }) => string, onlyUnique = false): void => {
    if (free.size === 0) return;
    const records = groupBy([...free], nameOf);
    const waiting = phases.flatMap((phase, index) => (found[index] ? [] : { phase, index }));
    for (const [name, group] of groupBy(waiting, ({ phase }) => nameOf(phase))) {
      const namesakes = records.get(name) ?? [];
      if (onlyUnique && (group.length > 1 || namesakes.length > 1)) continue;
      group.forEach(({ index }, nth) => namesakes[nth] && give(index, namesakes[nth]));
    }
  };

  pairBy(({ key, title }) => `${key}\n${title}`);
  // An unchanged title outweighs a key: ids are often renumbered when a phase is put in.
  pairBy(({ title }) => normal(title), true);
  pairBy(({ key }) => key);
  // The key that a phase had while it shared its title.
  pairBy(({ key, title, description }) => (description === undefined ? key : namesakeKey(title, description)));
  pairBy(({ id, title }) => `${id}\n${normal(title)}`);
  const left = phases.flatMap((phase, index) => (found[index] ? [] : { phase, index }));
  if (left.length * free.size <= MOST_PAIRS) {
    for (const [index, record] of pairAlike([...free], left)) give(index, record);
  }
  return found;
}

/** Pairs a record and a phase only where each is like the other and like nothing else. */
function pairAlike<T extends Known>(records: T[], phases: { phase: Phase; index: number }[]): [number, T][] {
  const worded = records.map((record) => ({ record, words: wordsOf(record.title) }));
  const pairs = phases.flatMap(({ phase, index }) => {
    const words = wordsOf(phase.title);
    return worded.filter((other) => areAlike(words, other.words)).map(({ record }): [number, T] => [index, record]);
  });
  const byPhase = groupBy(pairs, ([index]) => index);
  const byRecord = groupBy(pairs, ([, record]) => record);
  return pairs.filter(([index, record]) => byPhase.get(index)?.length === 1 && byRecord.get(record)?.length === 1);
}

/** Words were only added or only dropped, or three in four stayed. "Export to CSV" is not "Export to PDF". */
function areAlike(a: Set<string>, b: Set<string>): boolean {
  const shared = [...a].filter((word) => b.has(word)).length;
  const [fewer, more] = [Math.min(a.size, b.size), Math.max(a.size, b.size)];
  return shared > 0 && (shared === fewer ? 3 * shared >= more : 4 * shared >= 3 * more);
}

function wordsOf(title: string): Set<string> {
  const words = normal(title).match(/[\p{L}\p{N}]+/gu) ?? [];
  return new Set(
    words.filter((word) => !FILLERS.has(word)).map((word) => word.replace(/(?<=...)(?:ing|ed|es|e|s)$/, '')),
  );
}

function normal(title: string): string {
  return title.normalize().toLowerCase();
}
