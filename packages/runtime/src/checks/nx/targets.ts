import { UsageError } from '../../errors.js';
import { listSome } from '../../text/words.js';
import { listOf } from '../manifest.js';
import type { Project, ProjectGraph } from '../verifier.js';
import { isRalphTarget } from './ralph.js';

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

/** Nx excludes whole projects. So a target that must be left out of a project with other checks gets a call of its own. */
export function callsFor(
  targets: readonly string[],
  graph: ProjectGraph,
  checked: ProjectGraph,
): { targets: string[]; exclude: string[] }[] {
  const lacking = (target: string): Project[] =>
    [...checked.values()].filter(({ name, targets: kept }) => !kept[target] && graph.get(name)?.targets[target]);
  const idle = targets.flatMap(lacking).filter((project) => targetsOf(project, targets).length === 0);
  const calls = new Map<string, { targets: string[]; exclude: string[] }>();
  for (const target of targets) {
    const exclude = [...new Set([...idle, ...lacking(target)].map(({ name }) => name))];
    calls.set(String(exclude), { targets: [...(calls.get(String(exclude))?.targets ?? []), target], exclude });
  }
  return [...calls.values()];
}
