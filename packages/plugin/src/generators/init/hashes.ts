import { isLoop } from 'nx-ralph/internal';
import { posix } from 'node:path';
import { readNxJson, type TargetConfiguration, type Tree } from '@nx/devkit';
import type { JSONPath } from 'jsonc-parser';
import { exclusionsFor, NOT_RALPH } from '../../not-ralph.js';
import { adoptInherited, appendInJson, setInJson } from '../edit-json.js';
import { projectFilesOf, type Project } from './project.js';

type Inputs = NonNullable<TargetConfiguration['inputs']>;

export const WHOLE_PROJECT = '{projectRoot}/**/*';
/** Exactly what Nx hashes for a target that declares no inputs, less Ralph's files. */
export const IMPLICIT_INPUTS = [WHOLE_PROJECT, NOT_RALPH, '^default'];

/**
 * Takes Ralph's files out of every list of inputs that holds them only because it holds a whole project.
 * A pattern that picks them by name or by type, as a Markdown linter's does, means to read them and is left alone.
 */
export function keepOutOfHashes(tree: Tree, projects: readonly Project[]): void {
  adoptInherited(tree, 'namedInputs');
  const { namedInputs = {} } = readNxJson(tree) ?? {};
  if (!namedInputs.default) setInJson(tree, 'nx.json', ['namedInputs', 'default'], [WHOLE_PROJECT]);
  if (!namedInputs[NOT_RALPH]) setInJson(tree, 'nx.json', ['namedInputs', NOT_RALPH], []);

  const nxJson = readNxJson(tree) ?? {};
  for (const path of listsToAmend(nxJson.namedInputs, nxJson.targetDefaults, 'targetDefaults')) {
    if (path[0] === 'targetDefaults') adoptInherited(tree, 'targetDefaults');
    appendInJson(tree, 'nx.json', path, NOT_RALPH);
  }
  for (const { file, prefix, settings } of projects.flatMap((project) => projectFilesOf(tree, project))) {
    for (const path of listsToAmend(settings.namedInputs, settings.targets, 'targets')) {
      appendInJson(tree, file, [...prefix, ...path], NOT_RALPH);
    }
  }
  declareImplicitInputs(tree, projects);
}

/** Inference fills in `NOT_RALPH` for a plan that it finds. One that a target names needs it written down. */
export function excludeNamedPlans(tree: Tree, project: Project, plans: readonly string[]): void {
  const [own] = projectFilesOf(tree, project);
  const inside = plans.map((plan) => posix.relative(project.root, plan)).filter((plan) => !plan.startsWith('../'));
  const wanted = exclusionsFor(inside);
  const present = own?.settings.namedInputs?.[NOT_RALPH] ?? [];
  if (!own || wanted.every((pattern) => present.includes(pattern))) return;
  setInJson(tree, own.file, [...own.prefix, 'namedInputs', NOT_RALPH], [...new Set([...present, ...wanted])]);
}

function listsToAmend(named: Record<string, Inputs> = {}, targets: object = {}, targetsKey: string): JSONPath[] {
  // Since Nx 23 a target default may be a list of filtered entries.
  const entries = Object.entries(targets as Record<string, TargetConfiguration | TargetConfiguration[]>).flatMap(
    ([name, value]): [JSONPath, TargetConfiguration][] =>
      Array.isArray(value) ? value.map((entry, at) => [[name, at], entry]) : [[[name], value]],
  );
  const lists: [JSONPath, Inputs | undefined][] = [
    ...Object.entries(named).map(([name, inputs]): [JSONPath, Inputs] => [['namedInputs', name], inputs]),
    // The plan is a real input of the loop: it decides when `nx affected` selects it.
    ...entries
      .filter(([[name], target]) => !isLoop(String(name), target))
      .map(([path, target]): [JSONPath, Inputs | undefined] => [[targetsKey, ...path, 'inputs'], target.inputs]),
  ];
  return lists
    .filter(([, inputs]) => inputs?.some(isWholeProject) && !inputs.includes(NOT_RALPH))
    .map(([path]) => path);
}

function isWholeProject(input: Inputs[number]): boolean {
  const isOwnFileset = typeof input === 'object' && 'fileset' in input && !('dependencies' in input);
  const pattern = isOwnFileset ? input.fileset : input;
  return pattern === WHOLE_PROJECT || pattern === '{projectRoot}/**';
}

/** A cached target with no inputs ignores `default` for its own project, so it is given what it had implicitly. */
function declareImplicitInputs(tree: Tree, projects: readonly Project[]): void {
  const defaults = readNxJson(tree)?.targetDefaults ?? {};
  const targets = projects.flatMap((project) =>
    Object.entries(project.targets ?? {}).map(([name, target]) => ({ project, name, target })),
  );
  const bare = targets.filter(({ target }) => target.cache && !target.inputs);

  for (const name of new Set(bare.map((each) => each.name))) {
    const namesakes = targets.filter((each) => each.name === name);
    // A target default would replace inferred inputs, and one keyed by executor would hide it.
    const shareDefault =
      name in defaults &&
      !Array.isArray(defaults[name]) &&
      namesakes.every(({ target }) => !target.inputs && !((target.executor ?? '') in defaults));
    if (shareDefault) {
      adoptInherited(tree, 'targetDefaults');
      setInJson(tree, 'nx.json', ['targetDefaults', name, 'inputs'], IMPLICIT_INPUTS);
      continue;
    }
    for (const { project } of bare.filter((each) => each.name === name)) {
      const files = projectFilesOf(tree, project);
      const own = files.find(({ settings }) => settings.targets?.[name]) ?? files[0];
      if (own) setInJson(tree, own.file, [...own.prefix, 'targets', name, 'inputs'], IMPLICIT_INPUTS);
    }
  }
}
