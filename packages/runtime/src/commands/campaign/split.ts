import { posix } from 'node:path';
import { partOf, type Part } from '../../plan/origins.js';
import type { Plan } from '../../plan/plan.js';
import { groupBy } from '../../text/group.js';
import { slug } from '../../text/words.js';
import { circlesOf } from './order.js';

export interface Split {
  /** By project. Absent where the plans go by size alone. */
  owners?: ReadonlyMap<string, string>;
  /** The most projects in one plan. */
  most: number;
}

/** A plan, and what it has or will have. */
interface Home extends Part {
  path: string;
  size: number;
}

/**
 * A plan in `folder` for each project of `order`, which has libraries first, each with the open ones that it needs.
 * Those that have a plan stay in it. No earlier plan gets more to wait for, so none can come to wait for itself.
 */
export function splitProjects(
  folder: string,
  order: ReadonlyMap<string, readonly string[]>,
  earlier: readonly Plan[],
  { owners, most }: Split,
): Map<string, Home> {
  const homes = new Map<string, Home>();
  const old = earlier.map((plan): Home => {
    const home = { owner: '', waitsFor: [], ...partOf(plan), path: plan.path, size: plan.phases.length };
    for (const { project } of plan.phases) if (project !== undefined) homes.set(project, home);
    return home;
  });
  const oldOf = groupBy(old, ({ owner }) => owner);
  // A plan that has been put away must stay gone for those that name it.
  const taken = new Set(old.flatMap(({ path, waitsFor }) => [path, ...waitsFor]));
  const ownerOf = (project: string): string => owners?.get(project) ?? '';
  const due = [...order.keys()].filter((project) => !homes.has(project));
  const stages = stagesOf(due, order, ownerOf);
  const filling = new Map<string, Home>();

  function newHome(owner: string): Home {
    const team = owner.split(' ')[0]?.replace(/^@[^/]*\//, '') ?? '';
    const stem = posix.join(folder, owner ? `for-${slug(team)}` : owners ? 'unowned' : 'part');
    for (let number = 1; ; number++) {
      const path = `${stem}${number === 1 && owners ? '' : `-${number}`}.md`;
      if (!taken.has(path) && taken.add(path)) return { path, owner, waitsFor: [], size: 0 };
    }
  }

  for (const project of due) {
    const [owner, key] = [ownerOf(project), `${stages.get(project)} ${ownerOf(project)}`];
    const needs = (order.get(project) ?? []).flatMap((need) => homes.get(need)?.path ?? []);
    const fits = ({ path, waitsFor, size }: Home): boolean =>
      size < most && needs.every((need) => need === path || waitsFor.includes(need));
    let home = oldOf.get(owner)?.find(fits);
    if (!home) {
      const last = filling.get(key);
      filling.set(key, (home = last && last.size < most ? last : newHome(owner)));
      const { path } = home;
      home.waitsFor = [...new Set([...home.waitsFor, ...needs])].filter((need) => need !== path).sort();
    }
    home.size++;
    homes.set(project, home);
  }
  return homes;
}

/** Owners who need each other in a circle take turns, with a plan for each turn. Any other has one turn. */
function stagesOf(
  due: readonly string[],
  order: ReadonlyMap<string, readonly string[]>,
  ownerOf: (project: string) => string,
): Map<string, number> {
  const stages = new Map(due.map((project) => [project, 0]));
  const needsOf = (project: string): string[] => (order.get(project) ?? []).filter((need) => stages.has(need));
  const owned = [...groupBy(due, ownerOf)];
  const uses = new Map(owned.map(([owner, projects]) => [owner, [...new Set(projects.flatMap(needsOf).map(ownerOf))]]));
  const circles = circlesOf([...uses.keys()], (owner) => uses.get(owner) ?? []);
  const circleOf = new Map(circles.flatMap((circle) => circle.map((owner) => [owner, circle] as const)));
  for (const project of due) {
    const owner = ownerOf(project);
    const near = needsOf(project).filter((need) => circleOf.get(ownerOf(need)) === circleOf.get(owner));
    stages.set(project, Math.max(0, ...near.map((need) => (stages.get(need) ?? 0) + Number(ownerOf(need) !== owner))));
  }
  return stages;
}
