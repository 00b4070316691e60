/** Which checks a tree has, and what defines each. */
import { posix } from 'node:path';
import { isRecord } from '../text/json.js';
import { shellWord } from '../text/words.js';
import { isPlainSource, isTestCode } from '../workspace/kinds/files.js';
import { has, listOf, objectAt, readManifest, type Json } from './manifest.js';
import { callsFor, commandOf, targetsOf, type Project, type ProjectGraph } from './nx/graph.js';
import { isRalphTarget } from './nx/ralph.js';
import { nxCommand, pluginOptions, pluginsOf, readNxJson } from './nx/workspace.js';
import { Recipes, type Reached } from './recipes.js';
import { stepsOf } from './steps.js';
import type { Choice, Setup, Survey } from './verifier.js';

/** A check's name, and a text that differs once the check is redefined. */
type Definition = [name: string, text: string];

export function surveyNx(wanted: Setup, graph: ProjectGraph, own: Survey['own'], choice?: Choice): Survey {
  const { root, closingTargets } = wanted;
  const shell = surveyCommands(wanted, wanted.verifyCmd);
  if (!choice || choice.targets.length + closingTargets.length === 0) return { ...shell, graph, own };

  const { targets, tasks, checked } = choice;
  const present = targets.filter((target) => tasks.some((task) => task.target === target));
  // Unlike --uncommitted, this base also counts new files.
  const affected = callsFor(present, graph, checked).map(({ targets: some, exclude }) => {
    const without = exclude.length > 0 ? ` ${shellWord(`--exclude=${exclude.join(',')}`)}` : '';
    return `${nxCommand(root)} affected -t ${some.map(shellWord).join(' ')} --base=HEAD${without}`;
  });
  const defined = defineTasks(root, graph, [...targets, ...closingTargets, ...targetsCalled(shell)]);
  const [checks, commands] = [new Map([...defined, ...shell.checks]), [...affected, ...shell.commands]];
  return { ...shell, graph, choice, checks, own, ownChecks: ownChecksOf(wanted, choice, own), commands };
}

/** The words of a command that starts Nx, any of which may name a target. */
function targetsCalled({ commands, phaseCommands = [] }: Survey): string[] {
  const lines = [...stepsOf(commands.join('\n')), ...phaseCommands].map(({ words }) => words.join(' '));
  const words = lines.flatMap((line) => /\bnx (.*)/.exec(line)?.[1]?.split(/[\s,=]+/) ?? []);
  return words.flatMap((word) => [word, word.slice(word.indexOf(':') + 1)]).filter((word) => !isRalphTarget(word));
}

export function ownChecksOf(wanted: Setup, { tasks }: Choice, own: Survey['own']): string[] {
  const ownTasks = tasks.filter(({ project = '' }) => own?.includes(project) ?? true);
  return [...ownTasks, ...wanted.verifyCmd.map((name) => ({ name })), ...wanted.checks].map(({ name }) => name);
}

export function surveyCommands({ root, ofPhases, checks }: Setup, commands: readonly string[]): Survey {
  const [recipes, supplied] = [new Recipes(root), checks.map(({ name }) => name)];
  const definitions = [
    ...commands.flatMap((command) => defineCommand(command, command, recipes.reached(command))),
    ...ofPhases.flatMap((each) => (commands.includes(each) ? [] : defineRecipes(each, recipes.reached(each)))),
    ...supplied.map((name): Definition => [name, name]),
  ];
  const phaseCommands = ofPhases.flatMap((command) => recipes.steps(command));
  return { checks: new Map(definitions), phaseCommands, ownChecks: [...commands, ...supplied], commands };
}

/** Whether these changed files can have altered the projects or their checks. In doubt, they can. */
export function mayAlterChecks(root: string, files: readonly string[], graph: ProjectGraph | undefined): boolean {
  if (files.some((file) => !isPlainSource(file) || !has(root, file))) return true;
  // Outside Nx, a first test brings a check with it.
  if (!graph) return files.some(isTestCode);
  const folders = localPluginFolders(root, graph);
  return files.some((file) =>
    folders.some((folder) => (folder === '.' ? !file.includes('/') : file.startsWith(folder))),
  );
}

/** The sources of a plugin in the workspace decide which targets it infers. */
function localPluginFolders(root: string, graph: ProjectGraph): string[] {
  return pluginsOf(readNxJson(root)).flatMap(({ name }) => {
    if (name.startsWith('.'))
      return /\.[mc]?[jt]s$/.test(name) ? posix.dirname(posix.normalize(name)) : posix.normalize(name);
    const owners = [...graph.values()].filter((project) => `/${name}/`.includes(`/${project.name}/`));
    return owners.map((project) => project.root);
  });
}

/**
 * A check, and each recipe that it calls. The first recipe is part of the check. The others
 * have entries of their own, so that a new one behind `test:*` is a new check, not a changed one.
 */
function defineCommand(name: string, settings: unknown, reached: readonly Reached[], home = '.'): Definition[] {
  const first = reached.find(({ folder }) => folder === home);
  const others = reached.filter((each) => each !== first);
  return [[name, canonical([settings, first && [first.name, first.text]])], ...defineRecipes(name, others)];
}

function defineRecipes(check: string, recipes: readonly Reached[]): Definition[] {
  return recipes.map(({ name, text }) => [`${check} (${name})`, text]);
}

/** Defines every verify task, every task that one is declared to depend on, and every target of Ralph's. */
export function defineTasks(root: string, graph: ProjectGraph, targets: readonly string[]): Definition[] {
  const nxJson = readNxJson(root);
  const ofPlugin = pluginOptions(root, nxJson);
  const recipes = new Recipes(root);
  const read = ({ root: home }: Project, name: string): Json => readManifest(root, posix.join(home, name));
  const filesOf = (each: Project): Json[] => [objectAt(read(each, 'package.json'), 'nx'), read(each, 'project.json')];
  const files = new Map([...graph.values()].map((project) => [project, filesOf(project)]));
  /** What people wrote about a target. What plugins infer follows the sources, and changes with honest work. */
  const declared = (project: Project, name: string, key: string): unknown[] => {
    const own = (files.get(project) ?? []).map((each) => objectAt(each, 'targets', name));
    const values = [...own, ...defaultsFor(name, project, nxJson)].map((each) => objectAt(each)[key]);
    return values.filter((value) => value !== undefined);
  };

  const names = new Set(targets);
  for (const name of names) {
    const needs = [...graph.values()].flatMap((each) => (each.targets[name] ? declared(each, name, 'dependsOn') : []));
    for (const need of needs.flat()) names.add(nameIn(need, 'target'));
  }

  return [...graph.values()].flatMap((project) => {
    const sources = [nxJson, ...(files.get(project) ?? [])];
    const namedInputs: Json = Object.assign({}, ...sources.map((each) => objectAt(each, 'namedInputs')));
    const checks = targetsOf(project, [...names]).flatMap((name) => {
      const { executor, options = {}, configurations, defaultConfiguration, cache } = project.targets[name] ?? {};
      const inputs = declared(project, name, 'inputs');
      const settings = {
        executor,
        options,
        configuration: objectAt(configurations, String(defaultConfiguration)),
        dependsOn: declared(project, name, 'dependsOn'),
        cache: cache === true,
        inputs,
        // Inferred targets build on these two.
        namedInputs: namedInputsBehind(['default', 'production', ...inputs.flat()], namedInputs),
      };
      const { command, folder } = commandOf(project, name);
      return defineCommand(`${project.name}:${name}`, settings, recipes.reached(command, folder), folder);
    });
    const loops = Object.entries(project.targets)
      .filter(([name, target]) => isRalphTarget(name, target))
      .map(([name, { executor, options, configurations }]): Definition => {
        return [`${project.name}:${name}`, canonical({ executor, options, configurations, ofPlugin })];
      });
    return [...checks, ...loops];
  });
}

/** The entries of `targetDefaults` that can apply: by name, by executor or by pattern. */
function defaultsFor(name: string, project: Project, nxJson: Json): unknown[] {
  const target = project.targets[name] ?? {};
  const matches = (key: string): boolean =>
    key === name || key === target.executor || (key.includes('*') && name.startsWith(key.slice(0, key.indexOf('*'))));
  // An entry with a filter may be meant for other projects. It is this one's where its values have taken effect.
  const applies = (entry: Json): boolean =>
    !entry.filter ||
    ['inputs', 'dependsOn'].some((key) => {
      const effective = ['...', ...listOf(target[key])].map(canonical);
      return key in entry && listOf(entry[key]).every((value) => effective.includes(canonical(value)));
    });
  return Object.entries(objectAt(nxJson, 'targetDefaults'))
    .flatMap(([key, entries]) => (matches(key) ? entries : []))
    .filter((entry) => applies(objectAt(entry)));
}

function namedInputsBehind(inputs: readonly unknown[], namedInputs: Json): Json {
  const names = new Set(inputs.map((input) => nameIn(input, 'input')));
  for (const name of names) for (const input of listOf(namedInputs[name])) names.add(nameIn(input, 'input'));
  return Object.fromEntries(Object.entries(namedInputs).filter(([name]) => names.has(name)));
}

/** Nx takes `^build` and `{ target: 'build' }` alike. */
function nameIn(entry: unknown, key: 'target' | 'input'): string {
  return String(isRecord(entry) ? entry[key] : entry).replace(/^\^/, '');
}

/** JSON with sorted keys, so that reordering a file redefines nothing. */
function canonical(value: unknown): string {
  return JSON.stringify(value, (_, inner: unknown) =>
    isRecord(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1))) : inner,
  );
}
