/** What a measure counts with, as opposed to what it counts. All paths are from the workspace root. */
import { join, posix } from 'node:path';
import { Recipes } from '../../checks/recipes.js';
import { programLine, scriptsRunBy, SEARCH, stepsOf, type ShellStep } from '../../checks/steps.js';
import { materialOf } from '../../workspace/kinds/settings.js';
import { filesBehind, readCode } from '../../checks/code.js';
import { textOnDisk } from '../guards/contents.js';

export interface Measure {
  command: string;
  /** The root of its phase's project. */
  home?: string;
}

export interface Instruments {
  /** The files that it runs, and those that they run or import. */
  scripts: Set<string>;
  /** Whether a file can decide what it leaves out: an ignore file, or the configuration of a tool that it runs. */
  configures(path: string): boolean;
  /** Whether it may do so for some other tool: it is named like settings, and the measure does not ask about it. */
  mayConfigure(path: string): boolean;
}

const isKind = (kind: string) => (path: string) => materialOf(path) === kind;
const isNamed = (name: RegExp) => (path: string) => name.test(posix.basename(path));

/** A search for the text of a tool's configuration does not run the tool, and there that file is the work itself. */
const CONFIGURATION: readonly [programs: RegExp, configures: (path: string) => boolean][] = [
  [/\b(tsc|tsgo|typescript|ts-morph|type-coverage|svelte-check|eslint|mypy|pyright|nx)\b/, isKind('compiler')],
  [/\b(eslint|oxlint|stylelint|biome|prettier|ruff|flake8|pylint|clippy|golangci|rubocop|nx)\b/, isKind('linter')],
  [/\b(jest|vitest|mocha|playwright|pytest|nx)\b/, isKind('runner')],
  [/\b(mypy|pyright|ruff|flake8|pylint|pytest)\b/, isNamed(/^(pyproject\.toml|setup\.cfg)$/)],
  [/\b(knip|madge|depcruise|jscpd)\b/, isNamed(/knip|madge|dependency-cruiser|jscpd/)],
  [/\bnx\b/, isNamed(/^(nx|project|package)\.json$/)],
];
const IGNORE_FILE = /(^|\/)\.(\w*ignore|gitattributes|ripgreprc)$/;
const SETTINGS = /(^|\/)\.[^/]|config[^/]*$|\.(toml|ini|cfg|conf)$/i;
const LIST_OF_EXCEPTIONS = /ignore|allow|exclu|except|skip|baseline|suppress/i;
const FILE_OPTION =
  /(?:\b(?:grep|rg|awk|sed|jq) .*?(?<= )-\w*f|--(?:file|config|exclude-from|ignore-file|ignore-path))[ =](\S+)/g;
/** How a shell script spells its own folder, or the root. Both are tried. */
const COMPUTED_FOLDER = /\$\(dirname [^)]*\)|\$(?:\w+|\{[^}]*\}|\([^()]*\))(?="?\/)/g;

export function instrumentsOf(root: string, measure: Measure): Instruments {
  const recipes = new Recipes(root);
  const folders = foldersOf(measure);
  const own = folders.flatMap((folder) => recipes.steps(measure.command, folder));
  const [texts, steps] = followScripts(root, own, folders);
  const sources = [...texts.values()].join('\n');
  // Any other word is a pattern or a message, which may name a tool without running it.
  const programs = own
    .flatMap((step) => (SEARCH.test(programLine(step)) ? [] : step.words))
    .filter((word) => /^[\w@$./:=-]+$/.test(word));
  const tests = CONFIGURATION.filter(([names]) => names.test(`${programs.join(' ')}\n${sources}`));
  const options = steps.flatMap(({ words, folder }) =>
    [...words.join(' ').matchAll(FILE_OPTION)].map(([, path = '']) => posix.join(folder, path)),
  );
  const configures = (path: string): boolean => {
    const name = posix.basename(path);
    const isList = LIST_OF_EXCEPTIONS.test(name) && sources.includes(name);
    return IGNORE_FILE.test(path) || isList || options.includes(path) || tests.some(([, test]) => test(path));
  };
  const said = [measure.command, ...own.flatMap(({ words }) => words), sources].join(' ');
  const isAskedAbout = (path: string): boolean => said.includes(posix.parse(path).name);
  const mayConfigure = (path: string): boolean => SETTINGS.test(path) && !configures(path) && !isAskedAbout(path);
  return { scripts: new Set(texts.keys()), configures, mayConfigure };
}

/** Returns the text of each script, which is empty for a guess that is not a file, and the steps of shell scripts too. */
function followScripts(root: string, own: ShellStep[], folders: string[]): [Map<string, string>, ShellStep[]] {
  const [texts, steps] = [new Map<string, string>(), [] as ShellStep[]];

  function run(step: ShellStep, caller?: string): void {
    steps.push(step);
    for (const path of scriptsRunBy(step, { isTest: true }))
      if (!caller || scriptsRunBy(step).includes(path) || shareTop(caller, path)) read(path, step.folder);
  }
  function read(path: string, folder: string): void {
    if (texts.has(path) || path.includes('node_modules/')) return;
    const text = textOnDisk(join(root, path));
    texts.set(path, text);
    // A Python script at the root has the source for its neighbours.
    const { imports } = readCode(path.replace(/(?<!\.\w+)$/, '.js'), /^[^/]*\.py$/.test(path) ? '' : text);
    for (const imported of imports.flatMap((each) => filesBehind(each, path, [posix.dirname(path), '.'])))
      if (shareTop(path, imported)) read(imported, folder);
    if (!/\.(ba|z)?sh$/.test(path) && !/^#!.*\b(ba|da|z)?sh\b/.test(text)) return;
    const lines = text.replace(COMPUTED_FOLDER, '.');
    for (const start of new Set([...folders, folder, posix.dirname(path)]))
      for (const step of stepsOf(lines, start, { isFile: true })) run(step, path);
  }

  for (const step of own) run(step);
  return [texts, steps];
}

/** What lies outside a script's top folder is the code that is being measured. */
function shareTop(script: string, path: string): boolean {
  return posix.dirname(script).split('/')[0] === posix.dirname(path).split('/')[0];
}

/** The texts of the package scripts, Deno tasks and make rules that these measures call. */
export function recipesOf(root: string, measures: readonly Measure[]): string[] {
  const recipes = new Recipes(root);
  return measures
    .flatMap((each) => foldersOf(each).flatMap((at) => recipes.reached(each.command, at)))
    .map(({ text }) => text);
}

/** A command may change to its project's folder first, in some way that cannot be read. */
function foldersOf({ home }: Measure): string[] {
  return home ? ['.', home] : ['.'];
}
