import { groupBy } from '../../text/group.js';
import { isRecord } from '../../text/json.js';
import { listOf } from '../manifest.js';

export type ProjectGraph = ReadonlyMap<string, Project>;

export interface Project {
  name: string;
  /** From the workspace root; `.` for a project at the root. */
  root: string;
  tags: readonly string[];
  /** The names of the workspace's projects that this one uses. */
  dependencies: readonly string[];
  targets: Readonly<Record<string, Target>>;
  /** Its own, which replace those of the same name in nx.json. */
  namedInputs?: Readonly<Record<string, unknown>>;
}

export interface Target {
  executor?: string;
  options?: Record<string, unknown>;
  [key: string]: unknown;
}

/** The innermost project around a path from the workspace root. */
export function projectOf(graph: ProjectGraph, path: string): Project | undefined {
  let found: Project | undefined;
  for (const project of graph.values()) {
    const inside = project.root === '.' || path === project.root || path.startsWith(`${project.root}/`);
    if (inside && (!found || found.root === '.' || project.root.length > found.root.length)) found = project;
  }
  return found;
}

/** The projects that use any of `names`, directly or through others. */
export function dependentsOf(graph: ProjectGraph, names: Iterable<string>): string[] {
  const edges = [...graph.values()].flatMap(({ name, dependencies }) => dependencies.map((used) => ({ name, used })));
  const users = groupBy(edges, ({ used }) => used);
  const start = new Set(names);
  const reached = new Set(start);
  for (const name of reached) for (const user of users.get(name) ?? []) reached.add(user.name);
  return [...reached].filter((name) => !start.has(name));
}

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

type Call = { targets: string[]; exclude: string[] };

/** Nx excludes whole projects. So a target that must be left out of a project with other checks gets a call of its own. */
export function callsFor(targets: readonly string[], graph: ProjectGraph, checked: ProjectGraph): Call[] {
  const lacking = (target: string): Project[] =>
    [...checked.values()].filter(({ name, targets: kept }) => !kept[target] && graph.get(name)?.targets[target]);
  const idle = targets.flatMap(lacking).filter((project) => targetsOf(project, targets).length === 0);
  const excluded = (target = ''): string[] => [...new Set([...idle, ...lacking(target)].map(({ name }) => name))];
  const calls = groupBy(targets, (target) => excluded(target).join());
  return [...calls.values()].map((some) => ({ targets: some, exclude: excluded(some[0]) }));
}
