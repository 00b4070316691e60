import { posix } from 'node:path';
import { readNxJson, type TargetConfiguration, type Tree } from '@nx/devkit';
import { findHashLeaks, planHome } from 'nx-ralph/internal';
import { exclusionsFor, NOT_RALPH } from '../../not-ralph.js';
import { projectFilesOf, type Project } from './project.js';

export type Graph = Parameters<typeof findHashLeaks>[1];
type GraphProject = NonNullable<ReturnType<Graph['get']>>;

/** The project as Nx will see it. The graph is from before this run's edits, which a dry run never saves. */
export function afterEdits(tree: Tree, project: Project, plans: readonly string[]): GraphProject {
  const { name, root, tags = [], dependencies = [] } = project;
  const { namedInputs, targetDefaults = {} } = readNxJson(tree) ?? {};
  const files = projectFilesOf(tree, project).map(({ settings }) => settings);
  const inferred = plans.filter((plan) => planHome(plan) === root).map((plan) => posix.relative(root, plan));

  const targets = Object.entries(project.targets ?? {}).map(([key, target]) => {
    const fallback = targetDefaults[target.executor ?? ''] ?? targetDefaults[key];
    const sources = [...files.map((settings) => settings.targets?.[key]), fallback].flat() as TargetConfiguration[];
    const declared = sources.find((source) => source?.inputs)?.inputs ?? [];
    const edited = target.inputs ? [...target.inputs, NOT_RALPH] : declared;
    return [key, declared.includes(NOT_RALPH) ? { ...target, inputs: edited } : target];
  });
  return {
    name,
    root,
    tags,
    dependencies,
    targets: Object.fromEntries(targets),
    namedInputs: Object.assign(
      { ...namedInputs, ...project.namedInputs, [NOT_RALPH]: exclusionsFor(inferred) },
      ...files.toReversed().map((settings) => settings.namedInputs),
    ),
  };
}
