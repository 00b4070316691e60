import { RalphError } from '../errors.js';
import { encode } from '../text/encoding.js';
import { count } from '../text/words.js';
import { comparePlans, type Comparison } from './compare.js';
import { COMMANDS } from './directives.js';
import { applyEdits, insertion, lineEnding } from './edit.js';
import { namer } from './link.js';
import { markOf, markPhase } from './mark.js';
import type { Phase, PhaseSpan, Plan } from './plan.js';
import { parseAgain, tryPlan } from './read.js';
import { followPhases } from './follow.js';

export interface Reconciled {
  /** Its phases keep the keys that they had before. */
  plan: Plan;
  /** Short sentences, for the log. */
  undone: string[];
  added: Phase[];
}

const MOST_SENTENCES = 10;

/**
 * What stands of an edit that was made while an agent ran. The editor may be the agent or the user,
 * so added phases stand, though open and without their commands and allowances, and the rest is undone.
 */
export function reconcilePlan(before: Plan, edited: Buffer | undefined, { onlyAdded = false } = {}): Reconciled {
  const unchanged = (undone: string[]): Reconciled => ({ plan: before, undone: brief(undone), added: [] });
  if (!edited) return unchanged(['Put back the deleted plan.']);
  if (edited.equals(before.bytes)) return unchanged([]);
  const read = tryParse(before, edited);
  const unreadable = ({ message }: RalphError): Reconciled =>
    unchanged([`Put back the plan, which could not be read: ${message}`]);
  if (read instanceof RalphError) return unreadable(read);

  const { plan: after, undone: tamed } = tame(read, comparePlans(before, read, onlyAdded).added);
  if (after instanceof RalphError) return unreadable(after);
  const comparison = comparePlans(before, after, onlyAdded);
  const undone = [...comparison.damage, ...tamed];
  if (isSound(comparison)) return withFormerKeys(after, comparison, undone);
  if (comparison.added.length === 0) return unchanged(undone);

  const original = parseAgain(before, before.bytes);
  for (const text of grafts(original, after, comparePlans(original, after, onlyAdded))) {
    const plan = tryParse(before, encode({ ...before.source, text }));
    if (plan instanceof RalphError) continue;
    const result = comparePlans(before, plan);
    if (isSound(result) && result.added.length === comparison.added.length) return withFormerKeys(plan, result, undone);
  }
  return unchanged([
    `Left out ${count(comparison.added.length, 'added phase')} that did not fit the restored plan.`,
    ...undone,
  ]);
}

function isSound({ damage, added }: Comparison): boolean {
  return damage.length === 0 && added.every(isTame);
}

function isTame(phase: Phase): boolean {
  return markOf(phase) === 'open' && !isArmed(phase) && !COMMANDS.some((kind) => phase[kind]);
}

function isArmed({ verify, allow }: Phase): boolean {
  return verify.length > 0 || Object.values(allow).includes(true);
}

/** Opens the added phases, and takes away what would let an agent run its own commands or lift its own limits. */
function tame(plan: Plan, added: readonly Phase[]): { plan: Plan | RalphError; undone: string[] } {
  const wild = added.filter((phase) => !isTame(phase));
  if (wild.length === 0) return { plan, undone: [] };
  const edits = wild.flatMap((phase) => {
    const span = plan.source.spans[phase.position - 1];
    return [...(span?.marks.open ?? []), ...(span?.disarm ?? [])];
  });
  const undone = wild.flatMap((phase) => [
    ...(markOf(phase) === 'open' ? [] : [`Opened the added phase "${phase.title}".`]),
    ...(isArmed(phase) ? [`Took verify and allow out of the added phase "${phase.title}".`] : []),
    ...COMMANDS.flatMap((kind) => (phase[kind] ? `Took the ${kind} out of the added phase "${phase.title}".` : [])),
  ]);
  return { plan: tryParse(plan, encode({ ...plan.source, text: applyEdits(plan.source.text, edits) })), undone };
}

/** A new namesake or a new id changes a phase's key, and the caller may be working on that phase. */
function withFormerKeys(plan: Plan, { origins }: Comparison, undone: string[]): Reconciled {
  const unique = namer(new Set(origins.flatMap((phase) => phase?.key ?? [])));
  const keys = new Map(plan.phases.map(({ key }, index) => [key, origins[index]?.key ?? unique(key)]));
  const rename = (key: string): string => keys.get(key) ?? key;
  const phases = plan.phases.map((phase) => ({
    ...phase,
    key: rename(phase.key),
    dependsOn: phase.dependsOn.map(rename),
  }));
  return { plan: { ...plan, phases }, undone: brief(undone), added: phases.filter((_, index) => !origins[index]) };
}

function tryParse({ path, source }: Plan, bytes: Buffer): Plan | RalphError {
  return tryPlan(bytes, path, source.tag);
}

function brief(sentences: string[]): string[] {
  const more = sentences.length - MOST_SENTENCES;
  return more > 0 ? [...sentences.slice(0, MOST_SENTENCES), `Undid ${count(more, 'more change')}.`] : sentences;
}

/** An edited plan without the ticks that the known one lacks. A text that is not a plan stays as it is. */
export function withoutNewTicks(known: Plan, edited: Buffer): Buffer {
  const plan = tryParse(known, edited);
  if (plan instanceof RalphError) return edited;
  const before = followPhases(known.phases, plan.phases);
  const ticked = plan.phases.filter(({ done }, at) => done && !before[at]?.done);
  return ticked.reduce((result, { key }) => markPhase(result, key, 'open'), plan).bytes;
}

/**
 * Texts that may hold all of `before` and the phases that `after` added, those that keep most of the edit first.
 * Both plans must be freshly parsed, and the caller checks each text by reading it.
 */
function* grafts(before: Plan, after: Plan, { origins, added, altered }: Comparison): Generator<string> {
  const restored = after.phases.flatMap((phase, index) => {
    const was = origins[index];
    return was && altered.has(was) ? { ...spanOf(after, phase), text: textOf(before, was, after) } : [];
  });
  yield applyEdits(after.source.text, restored);

  const { source } = before;
  let neighbour: Phase | undefined;
  const inPlace = after.phases.flatMap((phase, index) => {
    neighbour = origins[index] ?? neighbour;
    return origins[index] ? [] : insertion(source, neighbour, carried(after, phase, before));
  });
  yield applyEdits(source.text, inPlace);

  const texts = added.map((phase) => carried(after, phase, before));
  const atEnd = texts.map((phase) => insertion(source, before.phases.at(-1), phase));
  yield applyEdits(source.text, atEnd);
  if (source.format === 'markdown')
    yield [source.text, '# Added phases', ...texts, ''].join(lineEnding(source.text).repeat(2));
}

/** A phase that a heading made optional leaves that heading behind, so it takes a star along. */
function carried(from: Plan, phase: Phase, to: Plan): string {
  const text = textOf(from, phase, to);
  return phase.optional && from.source.format === 'markdown' ? text.replace(/^([^\r\n[]*\[.?\])(?=\s)/, '$1*') : text;
}

function textOf(from: Plan, phase: Phase, to: Plan): string {
  const { start, end } = spanOf(from, phase);
  return from.source.text.slice(start, end).replace(/\r\n?|\n/g, lineEnding(to.source.text));
}

function spanOf(plan: Plan, phase: Phase): Pick<PhaseSpan, 'start' | 'end'> {
  const { start = 0, end = 0 } = plan.source.spans[phase.position - 1] ?? {};
  return { start, end };
}
