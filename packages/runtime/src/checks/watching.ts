import type { Env } from '../process/start.js';
import type { Recipes } from './recipes.js';

/** The test runners that can watch, when they would, and the arguments that stop them. Later arguments win. */
const RUNNERS: [watches: RegExp, args: string][] = [
  [/^(react-scripts|craco|react-app-rewired|rescripts) test\b(?!.*--watchAll[= ]false)/, '--watchAll=false'],
  [/^jest\b.* --watch(All)?(=true)?( |$)/, '--watch=false --watchAll=false'],
  // With no terminal, only Vitest 1 and older watch unasked.
  [/^vitest\b(?!.* (--)?run\b)/, '--run'],
  [/^ng test\b(?!.* --(no-watch|watch[= ]false))/, '--watch=false'],
  [/^karma start\b(?!.* --single-run)/, '--single-run'],
  [/^(mocha|ava)\b.* (--watch|-w)( |$)/, '--no-watch'],
];

/** What may stand before a program's name. */
const PREAMBLE = /^((cross-env|env|npx|bunx|pnpm exec|\w+=\S*) +)*/;
const SCRIPT_CALL = /^(npm|pnpm|yarn|bun(?= run)) (?:run(?:-script)? )?([\w:.-]+)( -- .*)?$/;
const OPERATORS = /&&|\|\|?|;|\n/;

/**
 * A check's command line, and variables for it, such that its test runner runs once. `CI` also changes builds, Nx and
 * the tests themselves, so it is set only for a script that may watch and that no argument can reach.
 */
export function withoutWatching(command: string, scriptsOf: () => Recipes['script']): { command: string; env: Env } {
  const [, manager, name = '', given = ''] = SCRIPT_CALL.exec(command.trim()) ?? [];
  const scripts = manager ? scriptsOf() : undefined;
  const steps = (scripts ? (scripts.get(name)?.commands ?? '') : command)
    .split(OPERATORS)
    .map(programOf)
    .filter(Boolean);
  const argsFor = (step: string): string | undefined => RUNNERS.find(([watches]) => watches.test(step))?.[1];
  const isScriptsEnd = !scripts?.has(`post${name}`) && !scripts?.get(name)?.commands.includes('>');
  const args = isScriptsEnd ? argsFor(`${steps.at(-1)}${given.slice(3)}`) : undefined;
  if (args) return { command: `${command.trim()}${manager === 'npm' && given === '' ? ' --' : ''} ${args}`, env: {} };

  const called = steps.flatMap(
    (step) => scripts?.get(SCRIPT_CALL.exec(step)?.[2] ?? '')?.commands.split(OPERATORS) ?? [],
  );
  const all = [...steps, ...called.map(programOf)];
  const mayWatch = all.some(
    (step) => (argsFor(step) && !step.startsWith('vitest')) || /(?<!no-)watch(?!\w*[= ]false)/i.test(step),
  );
  const isTestsAlone = /test/.test(command) && !all.some((step) => /\b(nx|build)\b/.test(step));
  return { command, env: mayWatch && isTestsAlone ? { CI: 'true' } : {} };
}

function programOf(step: string): string {
  return step.trim().replace(PREAMBLE, '');
}
