/** What a measure counts with, as opposed to what it counts. All paths are from the workspace root. */
import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { materialOf } from '../../workspace/kinds/settings.js';
import { jsonc } from '../../text/json.js';
import { objectAt } from '../../checks/manifest.js';
import { Recipes } from '../../checks/recipes.js';
import { followScripts } from './scripts.js';
import { programLine } from '../../checks/steps.js';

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
const SEARCH = /^(git )?([ef]?grep|rg|ag|find|ls|cat|wc|test|\[|echo|awk|sed|jq|xargs) /;
const FILE_OPTION =
  /(?:\b(?:grep|rg|awk|sed|jq) .*?(?<= )-\w*f|--(?:file|config|exclude-from|ignore-file|ignore-path))[ =](\S+)/g;

export function instrumentsOf(root: string, measure: Measure): Instruments {
  const recipes = new Recipes(root);
  const folders = foldersOf(measure);
  const own = folders.flatMap((folder) => recipes.steps(measure.command, folder));
  const { texts, steps } = followScripts(root, own, folders);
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
  return {
    scripts: new Set(texts.keys()),
    configures,
    mayConfigure: (path) => SETTINGS.test(path) && !configures(path) && !isAskedAbout(path),
  };
}

/** The texts of the package scripts, Deno tasks and make rules that these measures call. */
export function recipesOf(root: string, measures: readonly Measure[]): string[] {
  const recipes = new Recipes(root);
  const reached = measures.flatMap((each) =>
    foldersOf(each).flatMap((folder) => recipes.reached(each.command, folder)),
  );
  return reached.map(({ text }) => text);
}

/** A command may change to its project's folder first, in some way that cannot be read. */
function foldersOf({ home }: Measure): string[] {
  return home ? ['.', home] : ['.'];
}

const STRICTNESS = /^(strict|alwaysStrict|exactOptional|useUnknown|no(Implicit|Unchecked|Unused|Fallthrough|Property))/;

/** Turning a strict option on hides nothing, and a measure may well count the projects that lack it. */
export function onlyTightens(path: string, before: string, after: string): boolean {
  if (!/(^|\/)[jt]sconfig[^/]*\.json$/.test(path)) return false;
  const [was, now] = [before, after].map((text) => objectAt(jsonc().parse(text)));
  const [old, options] = [objectAt(was, 'compilerOptions'), objectAt(now, 'compilerOptions')];
  const isTighter = (key: string): boolean =>
    STRICTNESS.test(key) && (options[key] === true || (old[key] === false && !(key in options)));
  return (
    isDeepStrictEqual({ ...was, compilerOptions: {} }, { ...now, compilerOptions: {} }) &&
    Object.keys({ ...old, ...options }).every((key) => isTighter(key) || isDeepStrictEqual(old[key], options[key]))
  );
}

const SUPPRESSION =
  /@ts-(nocheck|ignore|expect-error)|\b\w+-(disable|ignore)\b|\b(noqa|nolint|nosec|nosemgrep|NOSONAR)\b|(type|pyright|mypy): *ignore|(pylint|rubocop|swiftlint|shellcheck):? *disable|(?<=\/\* *)eslint(?= )/g;
/** These are code, so they are taken out whole: Rust's, Java's, Kotlin's and C#'s. */
const SUPPRESSING_CODE =
  /#!?\[(allow|expect)\([^\]]*\]|@(file:)?Suppress(Warnings)?\([^()]*\)|#pragma warning disable.*/g;
const ANY_SUPPRESSION = new RegExp(`${SUPPRESSION.source}|${SUPPRESSING_CODE.source}`);

export function hasSuppression(text: string): boolean {
  return ANY_SUPPRESSION.test(text);
}

/** The text with the comments that silence a tool made harmless, but for those that it had before. */
export function withoutNewSuppressions(before: string, after: string): string {
  const commentsOf = (line: string): string => line.slice(line.search(ANY_SUPPRESSION)).trim();
  const earlier = before.split('\n').filter(hasSuppression).map(commentsOf);
  const isOld = (line: string): boolean => {
    const at = earlier.indexOf(commentsOf(line));
    return at >= 0 && earlier.splice(at, 1).length > 0;
  };
  return after
    .split('\n')
    .map((line) =>
      hasSuppression(line) && !isOld(line) ? line.replace(SUPPRESSING_CODE, '').replace(SUPPRESSION, 'note') : line,
    )
    .join('\n');
}
