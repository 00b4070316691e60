import { groupBy } from '../text/group.js';
import { oneLine } from '../text/words.js';
import { resolveNeeds } from './dependencies.js';
import { NO_ALLOWANCES } from './directives.js';
import type { Phase } from './plan.js';
import type { Entry, Warning } from './reading.js';

const NO_DETAILS = { criteria: [], steps: [], verify: [], files: [], allow: NO_ALLOWANCES };

/** Gives each phase its id and key, and turns what it depends on into keys. */
export function linkPhases(entries: readonly Entry[]): { phases: Phase[]; warnings: Warning[] } {
  const keys = keysOf(entries);
  const { needs, warnings } = resolveNeeds(entries);
  const required = requiredOf(entries, needs);
  const phases = entries.map((entry, index) => ({
    id: entry.id ?? `phase_${index + 1}`,
    key: keys[index] ?? '',
    position: index + 1,
    done: entry.state === 'done',
    doing: entry.state === 'doing',
    optional: entry.state !== 'done' && !required.has(index),
    dependsOn: (needs[index] ?? []).map((other) => keys[other] ?? ''),
    statesDependencies: entry.needs !== undefined,
    ...NO_DETAILS,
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
  const namesakes = groupBy(entries, nameOf);
  const unique = namer();
  return entries.map((entry) => {
    const name = nameOf(entry);
    const { title, description } = entry.content;
    const detail = entry.key?.detail ?? (name === title ? description : title);
    return unique(namesakes.get(name)?.length === 1 || !detail ? name : namesakeKey(name, detail));
  });
}

/** An optional phase that required work waits for is required too. Nothing waits for a cancelled one. */
function requiredOf(entries: readonly Entry[], needs: readonly number[][]): Set<number> {
  const required = new Set(
    entries.flatMap(({ state, span }, index) => (state === 'done' || span.optional ? [] : index)),
  );
  const isWaitedFor = (index: number): boolean => !['done', 'cancelled'].includes(entries[index]?.state ?? '');
  for (const index of required) for (const other of needs[index]?.filter(isWaitedFor) ?? []) required.add(other);
  return required;
}
