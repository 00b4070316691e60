import { oneLine } from '../text/words.js';
import { findCycle, resolveNeeds } from './dependencies.js';
import type { Phase } from './plan.js';
import type { Entry, Warning } from './reading.js';
import { Refusal } from './refusal.js';

/** Gives each phase its id and key, and turns what it depends on into keys. */
export function linkPhases(entries: readonly Entry[]): { phases: Phase[]; warnings: Warning[] } {
  const keys = keysOf(entries);
  const { needs, warnings } = resolveNeeds(entries);
  refuseCycle(entries, needs);
  const required = requiredOf(entries, needs);
  const phases = entries.map((entry, index) => ({
    id: entry.id ?? `phase_${index + 1}`,
    key: keys[index] ?? '',
    position: index + 1,
    optional: !entry.content.done && !required.has(index),
    dependsOn: (needs[index] ?? []).map((other) => keys[other] ?? ''),
    statesDependencies: entry.needs !== undefined,
    ...entry.content,
  }));
  return { phases, warnings };
}

export function namesakeKey(name: string, detail: string): string {
  return oneLine(`${name}: ${detail}`);
}

/** Numbers the names that were seen before: `Fix`, `Fix (2)`. */
export function namer(taken: Set<string> = new Set()): (name: string) => string {
  const copies = new Map<string, number>();
  return (name) => {
    let unique = name;
    while (taken.has(unique)) {
      copies.set(name, (copies.get(name) ?? 1) + 1);
      unique = `${name} (${copies.get(name)})`;
    }
    taken.add(unique);
    return unique;
  };
}

/** Namesakes are told apart by their text where that differs, since it survives reordering and a count doesn't. */
function keysOf(entries: readonly Entry[]): string[] {
  const nameOf = ({ key, id, numberedId, content }: Entry): string =>
    key?.name ?? (id && !numberedId ? id : content.title);
  const uses = new Map<string, number>();
  for (const name of entries.map(nameOf)) uses.set(name, (uses.get(name) ?? 0) + 1);
  const unique = namer();
  return entries.map((entry) => {
    const name = nameOf(entry);
    const { title, description } = entry.content;
    const detail = entry.key?.detail ?? (name === title ? description : title);
    return unique(uses.get(name) === 1 || !detail ? name : namesakeKey(name, detail));
  });
}

function refuseCycle(entries: readonly Entry[], needs: readonly number[][]): void {
  const cycle = findCycle(needs).flatMap((index) => entries[index] ?? []);
  const [first] = cycle;
  if (!first) return;
  const names = cycle.slice(0, 10).map(({ id, content }) => id ?? `"${content.title}"`);
  const last = cycle.length > 10 ? `${cycle.length - 10} more` : names.pop();
  const between = names.length > 0 ? `between ${names.join(', ')} and ${last}` : `of ${last} on itself`;
  const line = first.needs?.[0]?.line ?? first.content.line;
  throw new Refusal(line, `circular dependency ${between}`, 'Remove one of those dependencies.');
}

/** An optional phase that required work waits for is required too. Nothing waits for a cancelled one. */
function requiredOf(entries: readonly Entry[], needs: readonly number[][]): Set<number> {
  const required = new Set(entries.flatMap(({ content, span }, index) => (content.done || span.optional ? [] : index)));
  for (const index of required) {
    for (const other of needs[index] ?? [])
      if (!entries[other]?.content.done && !entries[other]?.cancelled) required.add(other);
  }
  return required;
}
