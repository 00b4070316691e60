/** What a check does, as its programs and its name tell: whether it tests, and whether it ends. */
import { posix } from 'node:path';
import type { Env } from '../process/start.js';
import { isTestPath } from '../workspace/kinds/files.js';
import { listOf, objectAt } from './manifest.js';
import { commandOf, projectOf, type Project, type ProjectGraph } from './nx/graph.js';
import type { Recipes } from './recipes.js';
import { programLine, scriptsRunBy, stepsOf } from './steps.js';
import type { NamedCheck, Purpose } from './verifier.js';

/** `unfit`: it never ends, reaches the outside world, rewrites what it should check, or runs the whole workspace. */
export type TargetKind = 'lint' | 'typecheck' | 'test' | 'build' | 'e2e' | 'unfit' | 'other';

export interface Reading {
  kind: TargetKind;
  /** Where its programs tell. */
  purpose?: Purpose;
  /** Its command lines that check something, without the flags that only change how they report. */
  steps: string[];
}

/** The programs of each kind, as a command or an executor names them. The first row that matches decides. */
const TOOLS: [TargetKind, RegExp][] = [
  ['e2e', /^(playwright test|cypress run|wdio|detox test|nightwatch|testcafe|protractor|ng e2e)( |$)/],
  ['e2e', /^@\S+:(playwright|cypress|protractor)$|^@nx\/detox:/],
  ['test', /^(jest|vitest|mocha|ava|uvu|tap|jasmine|karma start|pytest|phpunit|rspec|ctest|web-test-runner)( |$)/],
  ['test', /^(ng|bun|deno|go|cargo|dotnet|rstest|react-scripts|craco|vp) test( |$)|^(node|tsx) .*--test( |$)/],
  ['test', /^\S+:(jest|vitest|karma|test|unit-test|web-test-runner)$/],
  ['lint', /^(eslint|oxlint|stylelint|biome (lint|check|ci)|(ng|next|deno) lint|ruff check|flake8|go vet)( |$)/],
  ['lint', /^(golangci-lint run|cargo clippy)( |$)|^\S+:(eslint|lint|stylelint)$/],
  ['typecheck', /^((vue-)?tsc|tsgo) .*--noEmit|^(svelte-check|astro check|deno check|mypy|pyright|tsd|tstyche)( |$)/],
];
const NAMES: [TargetKind, RegExp][] = [
  ['test', /^(tests?|unit[-:]?tests?|tests?[-:]unit)$/],
  ['lint', /^lint$/],
  ['typecheck', /^(type-?check|(check|test)[-:]types)$/],
  ['build', /^build$/],
];

/** The same for any check, where only its name or its command line is known. */
const PURPOSES: readonly [Purpose, RegExp][] = [
  ['test', /(?<![a-z])(tests?|specs?|e2e|jest|vitest|mocha|pytest|unittest|rspec|cypress|playwright)(?![a-z/])/i],
  ['unknown', /[;&|\n]/],
  ['lint', /lint\b|\b(format|fmt|sync|prettier|ruff|flake8|vet|clippy|biome)\b/],
  ['typecheck', /\b(type-?check|check-types|tsc|mypy|pyright)\b/],
  ['build', /\b(build|compile)\b/],
];

const UNFIT_NAME =
  /(^|[-:_])(watch|dev|serve|start|ui|debug|deploy|publish|release|update|fix|bench(mark)?)($|[-:_])|--/;
const UNFIT_STEP = [
  /\s--(watch(All)?|ui|inspect-brk)(=true)?(?! false)( |$)|^((vue-)?tsc|mocha|ava|vitest)\b.* -w( |$)/,
  /^(vitest (watch|dev|bench)|cypress open|nodemon|(ng|webpack) serve|(vite|next|astro) (dev|preview))( |$)/,
  /^(jest|vitest|ava|playwright)\b.* (-u|--update(Snapshot|-snapshots)?)( |$)/,
  /^(((npm|changeset|lerna) )?publish|(vercel|netlify|firebase|wrangler|cdk) deploy|docker push)( |$)/,
  /^nx (run-many|affected|release)\b|no test specified/,
];
/** These watch even without a terminal, unless they are told not to. */
const WATCHES_UNASKED = /^(ng|react-scripts|craco) test( |$)|^@angular\/build:karma$/;
const RUNS_ONCE = /--(no-watch|watch(All)?[= ]false)|"watch(All)?":false|CI=/;
const OTHER_RUNNER = /^(?!npm |run |make )\S+ test( |$)|^nx .*test/;
/** Ralph cannot tell what such a file runs. */
const SCRIPT_FILE = /^((node|tsx|python3?|(ba|z)?sh) +[^\s-]|\S*\/)/;
const REPORTING = / (run(?= |$)|--(?!config|project|dir|testPath)\S+)/g;

/** The test runners that can watch, when they would, and the arguments that stop them. Later arguments win. */
const WATCHERS: [watches: RegExp, args: string][] = [
  [/^(react-scripts|craco|react-app-rewired|rescripts) test\b(?!.*--watchAll[= ]false)/, '--watchAll=false'],
  [/^jest\b.* --watch(All)?(=true)?( |$)/, '--watch=false --watchAll=false'],
  // With no terminal, only Vitest 1 and older watch unasked.
  [/^vitest\b(?!.* (--)?run\b)/, '--run'],
  [/^ng test\b(?!.* --(no-watch|watch[= ]false))/, '--watch=false'],
  [/^karma start\b(?!.* --single-run)/, '--single-run'],
  [/^(mocha|ava)\b.* (--watch|-w)( |$)/, '--no-watch'],
];

const SCRIPT_CALL = /^(npm|pnpm|yarn|bun(?= run)) (?:run(?:-script)? )?([\w:.-]+)( -- .*)?$/;

/** What a check does. Its programs decide where they tell, and otherwise its name does. */
export function purposeOf({ name, target = name, purpose }: NamedCheck): Purpose {
  const named = PURPOSES.find(([, pattern]) => pattern.test(target))?.[0] ?? 'unknown';
  if (purpose || named === 'test') return purpose ?? named;
  // In `node test/format.js`, the word names what is tested.
  return stepsOf(target).some((step) => scriptsRunBy(step, { isTest: true }).some(isTestPath)) ? 'unknown' : named;
}

export function mayTest(check: NamedCheck): boolean {
  return ['test', 'unknown'].includes(purposeOf(check));
}

/** Tells what a target is by what it runs: its executor, its commands and the scripts behind them, and Nx's metadata. */
export function readTarget(project: Project, name: string, recipes: Recipes): Reading {
  const { executor = '', options = {}, continuous, metadata } = project.targets[name] ?? {};
  const { command, folder } = commandOf(project, name);
  const all = recipes.steps(command, folder);
  const lines = [executor, ...all.map(programLine)];
  const { technologies, nonAtomizedTarget } = objectAt(metadata);
  const rewrites = [options.watch, options.watchAll, options.updateSnapshot, options.update].includes(true);
  const isUnfit = lines.some((line) => UNFIT_STEP.some((pattern) => pattern.test(line)));
  const watches =
    lines.some((line) => WATCHES_UNASKED.test(line)) &&
    !RUNS_ONCE.test(JSON.stringify([options, all.map(({ words }) => words.join(' '))]));
  if (continuous === true || rewrites || isUnfit || watches) return { kind: 'unfit', steps: [] };

  const byName = NAMES.find(([, pattern]) => pattern.test(name))?.[0];
  const said = [...lines, ...listOf(technologies).map(String)];
  const byTool = TOOLS.find(([, pattern]) => said.some((line) => pattern.test(line)))?.[0];
  const steps = lines.filter(toolOf);
  // A program that is not known may run tests, beside a linter too.
  const kinds = new Set(lines.filter((line) => !/^(nx:|npm run |$)/.test(line)).map(toolOf));
  const sole = (['lint', 'typecheck'] as const).find((kind) => kinds.size === 1 && kinds.has(kind));
  const purpose = byTool === 'test' || byTool === 'e2e' ? 'test' : sole;
  const reading: Omit<Reading, 'kind'> = { purpose, steps: steps.map((line) => line.replace(REPORTING, '')) };
  if (byTool === 'e2e' || /(^|[-:_])e2e($|[-:_])/.test(name)) return { ...reading, kind: 'e2e' };
  // A build often checks types on its way. Nx splits a target into one for each file only for its cloud.
  const isVariant = /^(build|pre|post)/.test(name) || UNFIT_NAME.test(name) || nonAtomizedTarget !== undefined;
  const fixes = lines.some((line) => / --(fix|write)\b/.test(line));
  if (byName) return { ...reading, kind: byTool === 'test' ? 'test' : byName };
  return { ...reading, kind: (!isVariant && !fixes && byTool) || 'other' };
}

/** The projects whose tests a command of the user's may run: those that a runner is given, or else all in its folder. */
export function testedBy(command: string, recipes: Recipes, graph: ProjectGraph): string[] {
  return recipes.steps(command).flatMap((step) => {
    const [line, { folder }] = [programLine(step), step];
    const isRunner = toolOf(line) === 'test' || OTHER_RUNNER.test(line);
    if (!isRunner && !SCRIPT_FILE.test(line)) return [];
    const words = isRunner ? line.split(/[\s=,:]+/).slice(1) : [];
    const meant = words.flatMap((word) => graph.get(word) ?? projectOf(graph, posix.join(folder, word)) ?? []);
    const given = meant.filter(({ root }) => root !== '.');
    const inside = [...graph.values()].filter(({ root }) => folder === '.' || `${root}/`.startsWith(`${folder}/`));
    return (given.length > 0 ? given : inside).map(({ name }) => name);
  });
}

function toolOf(line: string): TargetKind | undefined {
  return TOOLS.find(([, pattern]) => pattern.test(line))?.[0];
}

/**
 * A check's command line, and variables for it, such that its test runner runs once. `CI` also changes builds, Nx and
 * the tests themselves, so it is set only for a script that may watch and that no argument can reach.
 */
export function withoutWatching(command: string, recipes: Recipes): { command: string; env: Env } {
  const [, manager, name = '', given = ''] = SCRIPT_CALL.exec(command.trim()) ?? [];
  const scripts = manager ? recipes.in().script : undefined;
  const commands = scripts ? (scripts.get(name)?.commands ?? '') : command;
  const last = stepsOf(commands).map(programLine).at(-1);
  const argsFor = (step: string): string | undefined => WATCHERS.find(([watches]) => watches.test(step))?.[1];
  const isScriptsEnd = !scripts || (!scripts.has(`post${name}`) && !commands.includes('>'));
  const args = isScriptsEnd ? argsFor(`${last}${given.slice(3)}`) : undefined;
  if (args) return { command: `${command.trim()}${manager === 'npm' && given === '' ? ' --' : ''} ${args}`, env: {} };

  const all = /test/.test(command) ? recipes.steps(commands).map(programLine) : [];
  const mayWatch = all.some(
    (step) => (argsFor(step) && !step.startsWith('vitest')) || /(?<!no-)watch(?!\w*[= ]false)/i.test(step),
  );
  return { command, env: mayWatch && !all.some((step) => /\b(nx|build)\b/.test(step)) ? { CI: 'true' } : {} };
}
