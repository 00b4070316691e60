import { listOf } from '../manifest.js';
import type { Project, ProjectGraph } from '../verifier.js';
import { isRecord } from '../../text/json.js';

/** What a target runs, and where. */
export function commandOf(project: Project, target: string): { command: string; folder: string } {
  const { executor, options = {} } = project.targets[target] ?? {};
  if (executor === 'nx:run-script') return { command: `npm run ${String(options.script)}`, folder: project.root };
  const lines = [options.command, options.commands].flat().map((each) => (isRecord(each) ? each.command : each));
  return { command: lines.join('\n'), folder: typeof options.cwd === 'string' ? options.cwd : '.' };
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
