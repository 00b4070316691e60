import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../text/group.js';
import { followPhases } from './follow.js';
import { markOf, overstated } from './mark.js';
import { issuesOf } from './origins.js';
import type { Phase, Plan } from './plan.js';

export interface Comparison {
  /** For each phase of the later plan, the phase that it was. */
  origins: (Phase | undefined)[];
  added: Phase[];
  /** The earlier phases that were changed in place. */
  altered: Set<Phase>;
  /** One sentence for each change that is more than an addition, worded as its undoing. */
  damage: string[];
}

/** `onlyAdded`: `after` grew from an older plan, so a phase that it lacks has not been reworded into another. */
export function comparePlans(before: Plan, after: Plan, onlyAdded = false): Comparison {
  const origins = originsOf(before, after, onlyAdded);
  const formerKeys = new Map(after.phases.map((phase, index) => [phase.key, origins[index]?.key]));
  const successors = new Map(after.phases.map((phase, index) => [origins[index], phase]));
  const altered = new Set<Phase>();
  const damage = before.phases.flatMap((was) => {
    const now = successors.get(was);
    if (!now) return `Put back the removed phase "${was.title}".`;
    const aspects = changedAspects(was, now, formerKeys);
    if (aspects.length > 0) altered.add(was);
    const sentences = aspects.map((aspect) => `Put back the ${aspect} of "${was.title}".`);
    return now.optional && !was.optional && !was.done
      ? [...sentences, `Made "${was.title}" required again.`]
      : sentences;
  });
  if (overstated(after.source).length > overstated(before.source).length) damage.push('Unticked a summary.');
  if (issuesOf(after).join() !== issuesOf(before).join()) damage.push('Put back the issues that the plan closes.');
  if (!includesAll(after.checklist, before.checklist)) damage.push('Put back the checklist.');
  if (!includesAll(after.source.prose, before.source.prose)) damage.push('Put back the text around the phases.');
  return { origins, added: after.phases.filter((_, index) => !origins[index]), altered, damage };
}

/** Phases that read the same are paired first, so that a new namesake is not taken for a rewording. */
function originsOf(before: Plan, after: Plan, onlyAdded: boolean): (Phase | undefined)[] {
  const byWording = groupBy(before.phases.toReversed(), wordingOf);
  const same = after.phases.map((phase) => byWording.get(wordingOf(phase))?.pop());
  const taken = new Set(same);
  const reworded = followPhases(
    before.phases.filter((phase) => !taken.has(phase)),
    after.phases.filter((_, index) => !same[index]),
  ).reverse();
  const origins = same.map((phase) => phase ?? reworded.pop());
  if (onlyAdded) return origins;

  // A stranger in the very place of a phase that is gone is that phase, reworded past recognition.
  const found = new Set(origins);
  for (const [index, { done }] of after.phases.entries()) {
    const place = index === 0 ? 0 : origins[index - 1]?.position;
    const gone = place === undefined ? undefined : before.phases[place];
    if (!origins[index] && gone?.done === done && !found.has(gone)) found.add((origins[index] = gone));
  }
  return origins;
}

function changedAspects(was: Phase, now: Phase, formerKeys: Map<string, string | undefined>): string[] {
  const ticks = ({ steps }: Phase): number[] => steps.flatMap((step, index) => (step.done ? index : []));
  const dependsOn = now.dependsOn.map((key) => formerKeys.get(key) ?? '');
  const directives = (phase: Phase, needs: readonly string[]): unknown => [
    [phase.verify, phase.files, phase.tier, phase.allow, needs.toSorted()],
    [phase.project, phase.measure, phase.migration, phase.codemod],
    [phase.parallel, phase.statesDependencies],
  ];
  const aspects = {
    mark: markOf(was) !== markOf(now) || !isDeepStrictEqual(ticks(was), ticks(now)),
    wording: wordingOf(was) !== wordingOf(now),
    directives: !isDeepStrictEqual(directives(was, was.dependsOn), directives(now, dependsOn)),
  };
  return Object.entries(aspects).flatMap(([aspect, changed]) => (changed ? aspect : []));
}

function wordingOf({ title, description, criteria, steps }: Phase): string {
  return JSON.stringify([
    title,
    squeeze(description),
    criteria.map(squeeze),
    steps.map((step) => [squeeze(step.text), step.optional]),
  ]);
}

/** Compares words alone, since a formatter may wrap lines anew. */
function includesAll(now: readonly string[], was: readonly string[]): boolean {
  const words = (lines: readonly string[]): string[] => lines.join(' ').match(/[\p{L}\p{N}]+/gu) ?? [];
  const wanted = words(was);
  let next = 0;
  for (const word of words(now)) if (word === wanted[next]) next++;
  return next === wanted.length;
}

function squeeze(text: string): string {
  return text.replace(/\s+/g, ' ');
}
