import { UsageError } from '../../errors.js';
import { listSome } from '../../text/words.js';
import { listOf } from '../manifest.js';
import type { Project, ProjectGraph, Target } from '../verifier.js';

const USUAL_TARGETS = ['lint', 'typecheck', 'test', 'build'];

/** The Nx targets that verify a change. Not every project need have them. */
export function chooseTargets(choice: {
  named: readonly string[];
  detect?: boolean;
  requireTests?: boolean;
}): string[] {
  const { named, detect = true, requireTests = true } = choice;
  const targets = named.length > 0 || !detect ? named : USUAL_TARGETS;
  return [...new Set(targets)].filter((target) => requireTests || !/(^|[-:])(tests?|e2e)($|[-:])/.test(target));
}

/** Nx ignores a target that no project has, which would turn a typing error into a pass. */
export function checkNamedTargets(
  named: readonly string[],
  graph: ProjectGraph | undefined,
  flag = '--verify-targets',
): void {
  if (named.length === 0) return;
  if (!graph) throw new UsageError(`${flag} names Nx targets, but there is no nx.json here.`, 'Use --verify-cmd.');

  const all = [...graph.values()].flatMap(({ targets }) => Object.entries(targets));
  const ours = new Set(all.filter(([name, target]) => isRalphTarget(name, target)).map(([name]) => name));
  const usable = [...new Set(all.map(([name]) => name))].filter((name) => !ours.has(name)).sort();
  const wrong = named.find((name) => !usable.includes(name));
  if (wrong === undefined) return;
  throw new UsageError(
    ours.has(wrong)
      ? `${flag} names "${wrong}", which is Ralph's own target.`
      : `${flag} names "${wrong}", but no project has that target.`,
    usable.length > 0 ? `Choose from ${listSome(usable, 20)}.` : 'Add that target to a project, or use --verify-cmd.',
  );
}

export function isRalphTarget(name: string, { executor = '' }: Target): boolean {
  return /^ralph($|[-:])/.test(name) || /^(nx-)?ralph:|:loop$/.test(executor);
}

/** Those of `targets` that check something in this project. */
export function targetsOf(project: Project, targets: readonly string[]): string[] {
  return targets.filter((name) => {
    const target = project.targets[name];
    return target !== undefined && (target.executor !== 'nx:noop' || listOf(target.dependsOn).length > 0);
  });
}

/** The names of the verify tasks of these projects. */
export function tasksOf(projects: Iterable<Project>, targets: readonly string[]): string[] {
  return [...projects].flatMap((project) => targetsOf(project, targets).map((target) => `${project.name}:${target}`));
}
