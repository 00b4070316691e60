import { join, posix } from 'node:path';
import picomatch from 'picomatch';
import type { ProjectGraph } from '../../checks/nx/graph.js';
import { UsageError } from '../../errors.js';
import { findVisible } from '../../git/visible.js';
import { partOf, type Part } from '../../plan/origins.js';
import type { Plan } from '../../plan/plan.js';
import { idOfPlan } from '../../record/local/folders.js';
import { readIfPresent, relativePath } from '../../text/files.js';
import { groupBy } from '../../text/group.js';
import { slug } from '../../text/words.js';
import type { Workspace } from '../../workspace/workspace.js';
import { circlesOf } from '../../plan/circles.js';

export interface Split {
  /** By project. Absent where the plans go by size alone. */
  owners?: ReadonlyMap<string, string>;
  most: number;
}

/** A plan, and what it has or will have. */
interface Home extends Part {
  path: string;
  size: number;
}

/** Projects, libraries first, each with the open ones that it needs. */
type Order = ReadonlyMap<string, readonly string[]>;
type Rule = { line: number; base: string; owner: string; matches(file: string): boolean };

/** An owner with more projects gets several pull requests. */
const MOST_FOR_AN_OWNER = 50;
const PLACES = ['.github/CODEOWNERS', 'CODEOWNERS', 'docs/CODEOWNERS'];

/**
 * A plan in `folder` for each project. Those that have a plan stay in it.
 * No earlier plan gets more to wait for, so none can come to wait for itself.
 */
export function splitProjects(folder: string, order: Order, earlier: readonly Plan[], split: Split): Map<string, Home> {
  const { owners, most } = split;
  const homes = new Map<string, Home>();
  const old = earlier.map((plan): Home => {
    const home = { owner: '', waitsFor: [], ...partOf(plan), path: plan.path, size: plan.phases.length };
    for (const { project } of plan.phases) if (project !== undefined) homes.set(project, home);
    return home;
  });
  const oldOf = groupBy(old, ({ owner }) => owner);
  // A plan that has been put away must stay gone for those that name it.
  const taken = new Set(old.flatMap(({ path, waitsFor }) => [path, ...waitsFor]).map(idOfPlan));
  const ownerOf = (project: string): string => owners?.get(project) ?? '';
  const due = [...order.keys()].filter((project) => !homes.has(project));
  const stages = stagesOf(due, order, ownerOf);
  const filling = new Map<string, Home>();

  function newHome(owner: string): Home {
    const team = owner.split(' ')[0]?.replace(/^@[^/]*\//, '') ?? '';
    const stem = posix.join(folder, owner ? `for-${slug(team)}` : owners ? 'unowned' : 'part');
    for (let number = 1; ; number++) {
      const path = `${stem}${number === 1 && owners ? '' : `-${number}`}.md`;
      // In a folder with a long name, two paths may have one id, and would share a branch and a pull request.
      if (!taken.has(idOfPlan(path)) && taken.add(idOfPlan(path))) return { path, owner, waitsFor: [], size: 0 };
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
function stagesOf(due: readonly string[], order: Order, ownerOf: (project: string) => string): Map<string, number> {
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

/** `split` is `owners`, or the number of projects in a plan. */
export function splitOf(split: string | number, { repo, root, nxRoot = root }: Workspace, graph: ProjectGraph): Split {
  if (split !== 'owners') return { most: Number(split) };
  const text = PLACES.map((place) => readIfPresent(join(root, place))).find(Boolean);
  if (!text)
    throw new UsageError(`--split owners needs one of ${PLACES.join(', ')}.`, 'Add one, or give a number: --split 20.');
  const folders = new Map([...graph].map(([name, each]) => [name, relativePath(root, join(nxRoot, each.root)) || '.']));
  const files = findVisible(repo, nxRoot, /./).map((file) => relativePath(root, file));
  const byFolder = ownersOf(text.toString(), [...folders.values()], files);
  const owners = new Map([...folders].map(([name, folder]) => [name, byFolder.get(folder) ?? '']));
  return { owners, most: MOST_FOR_AN_OWNER };
}

/**
 * Who owns most of the files in each of these folders, or `''`. A file counts for the innermost.
 * As on GitHub, the last line of CODEOWNERS that matches a file decides, and may name nobody.
 */
export function ownersOf(text: string, folders: readonly string[], files: readonly string[]): Map<string, string> {
  // By the folder that each begins with, so that a file meets only the few that can match it.
  const rules = groupBy(text.split(/\r?\n/).flatMap(ruleOf), ({ base }) => base);
  const votes = new Map(folders.map((folder) => [folder, new Map<string, number>()]));
  for (const file of files) {
    const around = [file];
    for (let path = file; path !== '.';) around.push((path = posix.dirname(path)));
    const tally = around.map((path) => votes.get(path)).find(Boolean);
    const candidates = around.flatMap((path) => rules.get(path) ?? []).sort((a, b) => b.line - a.line);
    const { owner = '' } = candidates.find(({ matches }) => matches(file)) ?? {};
    tally?.set(owner, (tally.get(owner) ?? 0) + 1);
  }
  const winnerOf = (tally: Map<string, number>): string =>
    [...tally].filter(([owner]) => owner).sort(([a, one], [b, other]) => other - one || a.localeCompare(b))[0]?.[0] ??
    '';
  return new Map([...votes].map(([folder, tally]) => [folder, winnerOf(tally)]));
}

/** Unlike .gitignore, it has no `!` and no `[a-z]`, and `docs/*` leaves out what lies deeper. */
function ruleOf(text: string, line: number): Rule[] {
  const [pattern, ...owners] = text.replace(/(^|\s)#.*/, '').match(/(\\.|\S)+/g) ?? [];
  if (!pattern || /^!|(?<!\\)\[.*\]/.test(pattern) || owners.some((owner) => !/^[^`]*@[^`]+$/.test(owner))) return [];
  const path = pattern.replace(/\\(.)/g, '$1').replace(/^\/|\/$/g, '') || '**';
  const whole = /\/./.test(pattern) ? path : `**/${path}`;
  const glob = whole.replace(/[^\w*?/.-]/g, '\\$&');
  const globs = [...(pattern.endsWith('/') ? [] : [glob]), ...(pattern.endsWith('/*') ? [] : [`${glob}/**/*`])];
  const base = /[*?]/.test(whole) ? posix.dirname(whole.replace(/[*?].*/, 'x')) : whole;
  return [{ line, base, owner: owners.join(' '), matches: picomatch(globs, { dot: true }) }];
}
