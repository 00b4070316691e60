import { join, posix } from 'node:path';
import { commandOf, dependentsOf, projectOf, type ProjectGraph } from '../../checks/nx/graph.js';
import { mayTest, purposeOf } from '../../checks/purpose.js';
import { Recipes } from '../../checks/recipes.js';
import { scriptsRunBy } from '../../checks/steps.js';
import type { NamedCheck, Purpose } from '../../checks/verifier.js';
import { readText } from '../../text/files.js';
import { isHook, isInProduct, type Material } from '../../workspace/kinds/settings.js';
import { isSource, type Edit } from './edits.js';

/** A test is also compiled, and may hide a type error. */
const BEARS_ON: Record<Material, readonly Purpose[]> = {
  test: ['test', 'typecheck'],
  support: ['test', 'typecheck'],
  runner: ['test'],
  linter: ['lint'],
  compiler: ['test', 'typecheck', 'build'],
  tooling: ['test', 'lint', 'typecheck', 'build'],
};

/** Material that other projects may use. */
const SHARED = /(^|\/)(testing|mocks|test[-_]?(utils?|helpers?|support))[/.]|preset|\.(base|shared)\./;
const TESTS_TYPES = /\b(expectTypeOf|assertType|expectType)\b|@ts-expect-error/;

type Checks = { checks: readonly NamedCheck[]; graph: ProjectGraph };

export interface Reach extends Checks {
  /** The whole change. */
  edits: readonly Edit[];
  /** By its path, the names of the checks that call a script. */
  callers: ReadonlyMap<string, readonly string[]>;
  /** The names of the checks that may have failed before the change. */
  suspects: readonly string[];
}

/** The checks whose result some of the `material` can alter. */
export function checksAffectedBy(material: readonly Edit[], reach: Reach): NamedCheck[] {
  const { edits, checks, graph, callers, suspects } = reach;
  const sources = edits.filter(isSource).map(({ path }) => projectOf(graph, path)?.name);
  const owners = sources.filter((name) => name !== undefined);
  const affected = new Set([...owners, ...dependentsOf(graph, owners)]);
  // Elsewhere the source is the same in both experiments, and the checks passed before.
  const mayDiffer = ({ name, project = '' }: NamedCheck): boolean =>
    sources.includes(undefined) || affected.has(project) || suspects.includes(name);

  const bearsOn = material.map(({ path, material: kind = 'tooling' }) => {
    const called = callers.get(path);
    const owner = projectOf(graph, path);
    const isEverywhere = !owner || (owner.root === '.' && kind !== 'test');
    const users = owner && SHARED.test(path) ? dependentsOf(graph, [owner.name]) : [];
    const isNear = (check: NamedCheck): boolean =>
      check.project === undefined ||
      check.project === owner?.name ||
      ((isEverywhere || users.includes(check.project) || called !== undefined) && mayDiffer(check));
    return (check: NamedCheck): boolean => {
      if (called?.includes(check.name)) return isNear(check);
      if (kind === 'tooling' && (called || isHook(path))) return false;
      return isNear(check) && ['unknown', ...BEARS_ON[kind]].includes(purposeOf(check));
    };
  });
  return checks.filter((check) => bearsOn.some((test) => test(check)));
}

/** Of those, the ones by which new material could prove something. That a test no longer compiles, its run shows too. */
export function checksThatProve(material: readonly Edit[], reach: Reach): NamedCheck[] {
  const isPlainTest = ({ material: kind, after }: Edit): boolean =>
    (kind === 'test' || kind === 'support') && !TESTS_TYPES.test(after);
  const tests = checksAffectedBy(material.filter(isPlainTest), reach).filter(mayTest);
  const rest = material.filter((edit) => !isPlainTest(edit));
  const others = checksAffectedBy(rest, reach);
  return reach.checks.filter((check) => tests.includes(check) || others.includes(check));
}

/** By its path, the checks that run each of the `changed` files as a script, be it through a recipe or another script. */
export function callersOf(changed: string[], root: string, { checks, graph }: Checks): Reach['callers'] {
  const callers = new Map<string, string[]>();
  const recipes = new Recipes(root);
  // Most changes lie in the product, where no script is looked for.
  for (const check of changed.every(isInProduct) ? [] : checks) {
    const owner = graph.get(check.project ?? '');
    const { command, folder } = owner ? commandOf(owner, check.target ?? '') : { command: check.name, folder: '.' };
    const isTest = purposeOf(check) === 'test';
    const scripts = recipes.steps(command, folder).flatMap((step) => scriptsRunBy(step, { isTest }));
    for (const path of changed.filter((each) => scripts.some((script) => runs(root, script, each))))
      callers.set(path, [...(callers.get(path) ?? []), check.name]);
  }
  return callers;
}

/** A script at the root lies beside the source, which it names too. */
function runs(root: string, script: string, path: string): boolean {
  if (script === path) return true;
  const folder = posix.dirname(script);
  const isBeside = /(^|\/)(scripts?|tools?|ci)$/.test(folder) && path.startsWith(`${folder}/`);
  return isBeside && readText(join(root, script)).includes(posix.basename(path));
}

/** The tests of the projects that the edits lie in. For a project that has none, those of the projects that use it. */
export function testsNear({ edits, checks, graph }: Reach): NamedCheck[] {
  const tests = checks.filter(mayTest);
  const owners = new Set(edits.flatMap(({ path }) => projectOf(graph, path)?.name ?? []));
  const bare = [...owners].filter((owner) => !tests.some(({ project }) => project === owner));
  const usesBare = (project: string): boolean => bare.some((name) => graph.get(project)?.dependencies.includes(name));
  return tests.filter(({ project }) => project === undefined || owners.has(project) || usesBare(project));
}
