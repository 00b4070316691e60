import { groupBy } from '../text/group.js';
import { oneLine } from '../text/words.js';
import { circlesOf } from './circles.js';
import { NO_ALLOWANCES, unquote } from './directives.js';
import type { Phase } from './plan.js';
import { Refusal, type Entry, type Need, type Warning } from './reading.js';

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

const NOTHING = /^(?:none|nothing|n\/a|[-–—]|)\.?$/i;

/** For each phase, the indexes of those that it depends on. Refuses a circle. */
function resolveNeeds(entries: readonly Entry[]): { needs: number[][]; warnings: Warning[] } {
  const warnings: Warning[] = [];
  if (!entries.some((entry) => entry.needs?.length)) return { needs: entries.map(() => []), warnings };
  const find = finder(entries);
  const resolve = ({ text, line, unknown }: Need): number[] => {
    // A title may hold a comma, so the whole text is tried first.
    const whole = find(text).indexes;
    if (whole.length === 1 && !NOTHING.test(text.trim())) return whole;
    const names = whole.length > 0 ? [text] : text.split(/[,;&]|\band\b/);
    return [...new Set(names)]
      .filter((name) => !NOTHING.test(name.trim()))
      .flatMap((name) => {
        const { indexes, isSummary } = find(name);
        if (indexes.length === 1 || isSummary) return indexes;
        const fault = unresolved(oneLine(name, 60), indexes.length, line);
        if (!unknown) throw fault;
        if (unknown === 'warn') warnings.push({ line, text: `${fault.message}, passed over. ${fault.remedy}` });
        return [];
      });
  };
  const needs = entries.map((entry) => [...new Set(entry.needs?.flatMap(resolve))]);
  const circles = circlesOf([...needs.keys()], (index) => needs[index] ?? []);
  const circle = circles.find(([index = 0, other]) => other !== undefined || needs[index]?.includes(index)) ?? [];
  const [first, ...others] = circle.reverse().flatMap((index) => entries[index] ?? []);
  if (first) throw circular(first, others);
  return { needs, warnings };
}

/** Looks a name up as an id, a title, a summary, a project, the number written before a phase, and last a position. */
function finder(entries: readonly Entry[]): (name: string) => { indexes: number[]; isSummary?: boolean } {
  const ids = indexBy(entries, (entry) => [entry.id]);
  const titles = indexBy(entries, (entry) => [entry.content.title]);
  const summaries = indexBy(entries, (entry) => entry.partOf ?? []);
  const projects = indexBy(entries, (entry) => [entry.content.project]);
  const numbers = indexBy(entries, (entry) => [entry.number]);
  const byNumber = (name: string): number[] | undefined => {
    const number = /^(?:#|(?:phase|task|story|step)[ _]?)?(\d+(?:\.\d+)*)$/.exec(name)?.[1];
    if (number === undefined) return projects.get(name);
    const numbered = name.startsWith('phase_') ? undefined : (numbers.get(number) ?? ids.get(number));
    if (numbered?.length === 1) return numbered;
    const entry = entries[Number(number) - 1];
    // Where 3 was deleted from 1, 2, 3, 4, the phase that now stands third is not the one meant.
    const goesByAnother = entry?.id !== undefined || numbers.get(entry?.number ?? '')?.length === 1;
    return entry && (name.startsWith('phase_') || numbered || !goesByAnother) ? [Number(number) - 1] : numbered;
  };
  return (written) => {
    const name = normal(unquote(written));
    const named = ids.get(name) ?? titles.get(name);
    const members = named || numbers.get(name) ? undefined : summaries.get(name);
    return { indexes: named ?? members ?? byNumber(name) ?? [], isSummary: members !== undefined };
  };
}

/** The indexes of the entries that go by each name. */
function indexBy(entries: readonly Entry[], namesOf: (entry: Entry) => (string | undefined)[]): Map<string, number[]> {
  const names = entries.flatMap((entry, index) => namesOf(entry).flatMap((name) => (name ? { name, index } : [])));
  const groups = [...groupBy(names, ({ name }) => normal(name))];
  return new Map(groups.map(([name, group]) => [name, group.map(({ index }) => index)]));
}

function normal(name: string): string {
  return name
    .normalize()
    .toLowerCase()
    .replace(/\s+/g, ' ')
    .replace(/^["“]|["”]?\.?$/g, '');
}

function unresolved(name: string, matches: number, line: number): Refusal {
  return matches === 0
    ? new Refusal(line, `unknown dependency "${name}"`, 'Name a phase of this plan by its id, number or title.')
    : new Refusal(line, `the dependency "${name}" fits ${matches} phases`, 'Give each of them a name of its own.');
}

function circular(first: Entry, others: readonly Entry[]): Refusal {
  const names = [first, ...others.slice(0, 9)].map(({ id, content }) => id ?? `"${content.title}"`);
  const last = others.length > 9 ? `${others.length - 9} more` : names.pop();
  const between = names.length > 0 ? `between ${names.join(', ')} and ${last}` : `of ${last} on itself`;
  const line = first.needs?.[0]?.line ?? first.content.line;
  return new Refusal(line, `circular dependency ${between}`, 'Remove one of those dependencies.');
}
