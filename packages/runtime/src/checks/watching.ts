import type { Env } from '../process/start.js';
import type { Recipes } from './recipes.js';
import { programLine, stepsOf } from './steps.js';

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

const SCRIPT_CALL = /^(npm|pnpm|yarn|bun(?= run)) (?:run(?:-script)? )?([\w:.-]+)( -- .*)?$/;

/**
 * A check's command line, and variables for it, such that its test runner runs once. `CI` also changes builds, Nx and
 * the tests themselves, so it is set only for a script that may watch and that no argument can reach.
 */
export function withoutWatching(command: string, recipes: Recipes): { command: string; env: Env } {
  const [, manager, name = '', given = ''] = SCRIPT_CALL.exec(command.trim()) ?? [];
  const scripts = manager ? recipes.in().script : undefined;
  const commands = scripts ? (scripts.get(name)?.commands ?? '') : command;
  const last = stepsOf(commands).map(programLine).at(-1);
  const argsFor = (step: string): string | undefined => RUNNERS.find(([watches]) => watches.test(step))?.[1];
  const isScriptsEnd = !scripts || (!scripts.has(`post${name}`) && !commands.includes('>'));
  const args = isScriptsEnd ? argsFor(`${last}${given.slice(3)}`) : undefined;
  if (args) return { command: `${command.trim()}${manager === 'npm' && given === '' ? ' --' : ''} ${args}`, env: {} };

  const all = /test/.test(command) ? recipes.steps(commands).map(programLine) : [];
  const mayWatch = all.some(
    (step) => (argsFor(step) && !step.startsWith('vitest')) || /(?<!no-)watch(?!\w*[= ]false)/i.test(step),
  );
  return { command, env: mayWatch && !all.some((step) => /\b(nx|build)\b/.test(step)) ? { CI: 'true' } : {} };
}
