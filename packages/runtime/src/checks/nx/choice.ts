import picomatch from 'picomatch';
import { UsageError } from '../../errors.js';
import type { Settings } from '../../options/options.generated.js';
import { listSome } from '../../text/words.js';
import { readTarget, testedBy, type Reading, type TargetKind } from '../purpose.js';
import { Recipes } from '../recipes.js';
import type { Choice, VerifierSetup } from '../verifier.js';
import { targetsOf, type Project, type ProjectGraph } from './graph.js';
import { isRalphTarget } from './ralph.js';

type Named = 'verifyTargets' | 'closingTargets' | 'verifyExclude' | 'closingProjects' | 'verifyCmd';
export type Wishes = Partial<Pick<Settings, Named> & Pick<VerifierSetup, 'detect' | 'requireTests'>>;

/** In the order in which they are given to Nx. Each is also the usual name of its kind. */
export const USUAL_TARGETS: readonly string[] = ['lint', 'typecheck', 'test', 'build'];

/** The one answer to "which tasks are checks?". What an `earlier` choice took stays, so that no new target can replace it. */
export function chooseChecks(root: string, graph: ProjectGraph, wishes: Wishes = {}, earlier?: Choice): Choice {
  const { verifyTargets: named = [], closingTargets = [], detect = true, requireTests = true } = wishes;
  const recipes = new Recipes(root);
  const excluded = projectsMatching(graph, wishes.verifyExclude);
  const readings = new Map<string, Map<string, Reading>>();
  for (const project of [...graph.values()].filter(({ name }) => !excluded.includes(name))) {
    const names = targetsOf(project, Object.keys(project.targets));
    const others = names.filter((name) => !isRalphTarget(name, project.targets[name] ?? {}));
    readings.set(project.name, new Map(others.map((name) => [name, readTarget(project, name, recipes)])));
  }
  const kindsOf = (name: string): TargetKind[] => [...readings.values()].flatMap((all) => all.get(name)?.kind ?? []);
  const isFit = (kind?: TargetKind): boolean => kind !== 'unfit' && kind !== 'e2e';

  const found = [...readings.values()].flatMap((each) => checksAmong(each)).concat(earlier?.targets ?? []);
  const isTest = (target: string): boolean =>
    kindsOf(target).some((kind) => kind === 'test' || kind === 'e2e' || (kind === 'other' && /test/.test(target)));
  const targets = [...new Set(named.length > 0 || !detect ? named : [...USUAL_TARGETS, ...found.sort()])].filter(
    (target) => !closingTargets.includes(target) && (requireTests || !isTest(target)),
  );
  // Whoever names a target that is unfit in every project means just that.
  const screened = targets.filter((target) => !named.includes(target) || kindsOf(target).some(isFit));

  const checked = new Map<string, Project>();
  const [untested, endToEnd]: [string[], string[]] = [[], []];
  const unnamed = new Map<string, string[]>();
  const byCommand = new Set(wishes.verifyCmd?.flatMap((command) => testedBy(command, recipes, graph)));
  for (const project of graph.values()) {
    const own = readings.get(project.name);
    const kept = Object.entries(own ? project.targets : {}).filter(
      ([name]) => !screened.includes(name) || isFit(own?.get(name)?.kind),
    );
    checked.set(project.name, { ...project, targets: Object.fromEntries(kept) });
    const runs = kept.map(([name]) => name).filter((name) => targets.includes(name) || closingTargets.includes(name));
    const others = own && requireTests ? checksAmong(own, runs).filter((name) => !runs.includes(name)) : [];
    const tests = others.filter((name) => own?.get(name)?.kind === 'test');
    if (tests.length > 0 && !byCommand.has(project.name)) unnamed.set(project.name, tests);
    // A target that Ralph cannot read may well run tests.
    if (runs.some((name) => ['test', 'e2e', 'other', 'unfit'].includes(own?.get(name)?.kind ?? ''))) continue;
    const isEndToEnd = [...(own?.values() ?? [])].some(({ kind }) => kind === 'e2e');
    if (requireTests && (isEndToEnd || !byCommand.has(project.name)))
      (isEndToEnd ? endToEnd : untested).push(project.name);
  }
  const atClosing = projectsMatching(graph, wishes.closingProjects);
  const tasks = [...checked].flatMap(([project, each]) =>
    targetsOf(each, targets).map((target) => {
      return { name: `${project}:${target}`, project, target, purpose: readings.get(project)?.get(target)?.purpose };
    }),
  );
  return { targets, tasks, checked, excluded, atClosing, untested, endToEnd, unnamed };
}

/** A project's checks, without those that only repeat another, as `test:coverage` does `test`. `chosen` ones go first. */
function checksAmong(readings: ReadonlyMap<string, Reading>, chosen: readonly string[] = []): string[] {
  const rank = (name: string): number => (chosen.includes(name) ? -1 : USUAL_TARGETS.includes(name) ? 0 : name.length);
  const checks = [...readings].filter(([, { kind }]) => USUAL_TARGETS.includes(kind));
  const taken = new Set<string>();
  return checks
    .sort(([a], [b]) => rank(a) - rank(b))
    .flatMap(([name, { steps }]) => {
      if (steps.length > 0 && steps.every((step) => taken.has(step))) return [];
      for (const step of steps) taken.add(step);
      return name;
    });
}

/** Reads names, globs, folders, `tag:` and `!` as `nx run-many --exclude` does. */
export function projectsMatching(graph: ProjectGraph, patterns: readonly string[] = []): string[] {
  const found = new Set(patterns[0]?.startsWith('!') ? graph.keys() : []);
  for (const pattern of patterns) {
    const text = pattern.replace(/^!/, '');
    const [, label, rest = ''] = /^(?:(name|tag|directory):)?(?:\.\/)?(.*?)\/?$/.exec(text) ?? [];
    const matches = (value: string): boolean => rest === '*' || picomatch.isMatch(value, rest || '.', { dot: true });
    const some = (test: (project: Project) => boolean): string[] =>
      [...graph.values()].filter(test).map(({ name }) => name);
    const byName =
      label === 'directory' ? [] : some(({ name, tags }) => (label === 'tag' ? tags : [name]).some(matches));
    const isFolder = byName.length === 0 && label !== 'tag' && label !== 'name';
    const names = isFolder ? some(({ root }) => matches(root) || root.startsWith(`${rest}/`)) : byName;
    for (const name of graph.has(text) ? [text] : names) found[text === pattern ? 'add' : 'delete'](name);
  }
  return [...found];
}

/** Refuses a name that matches nothing. */
export function checkWishes(wishes: Wishes, graph: ProjectGraph | undefined): void {
  checkNamedTargets(wishes.verifyTargets ?? [], graph, '--verify-targets');
  checkNamedTargets(wishes.closingTargets ?? [], graph, '--closing-targets');
  checkNamedProjects(wishes.verifyExclude ?? [], graph, '--verify-exclude');
  checkNamedProjects(wishes.closingProjects ?? [], graph, '--closing-projects');
}

/** Nx ignores a target that no project has, which would turn a typing error into a pass. */
function checkNamedTargets(named: readonly string[], graph: ProjectGraph | undefined, flag: string): void {
  if (named.length === 0) return;
  if (!graph) throw new UsageError(`${flag} names Nx targets, but there is no nx.json here.`, 'Use --verify-cmd.');

  const all = [...graph.values()].flatMap(({ targets }) => Object.entries(targets));
  const ours = new Set(all.filter(([name, target]) => isRalphTarget(name, target)).map(([name]) => name));
  const usable = [...new Set(all.map(([name]) => name))].filter((name) => !ours.has(name)).sort();
  const wrong = named.find((name) => !usable.includes(name));
  if (wrong === undefined) return;
  const fault = ours.has(wrong) ? "which is Ralph's own target" : 'but no project has that target';
  const remedy =
    usable.length > 0 ? `Choose from ${listSome(usable, 20)}.` : 'Add that target to a project, or use --verify-cmd.';
  throw new UsageError(`${flag} names "${wrong}", ${fault}.`, remedy);
}

export function checkNamedProjects(patterns: readonly string[], graph: ProjectGraph | undefined, flag: string): void {
  if (patterns.length === 0) return;
  if (!graph) throw new UsageError(`${flag} names Nx projects, but there is no nx.json here.`, 'Leave it out.');
  const idle = patterns.find((pattern) => projectsMatching(graph, [pattern.replace(/^!/, '')]).length === 0);
  const remedy = 'Give a name from "nx show projects", a pattern such as "*-e2e", a folder, or "tag:NAME".';
  if (idle !== undefined) throw new UsageError(`${flag} names "${idle}", which matches no project.`, remedy);
}
