import { shellWord } from '../text/words.js';
import { defineCommand, defineRecipes, defineTasks, type Definition } from './definitions.js';
import { nxCommand } from './nx/program.js';
import { callsFor } from './nx/targets.js';
import { Recipes } from './recipes.js';
import { stepsOf } from './steps.js';
import type { Choice, ProjectGraph, Survey } from './verifier.js';
import { isRalphTarget } from './nx/ralph.js';

/** What the user asked to have checked. */
export interface WantedChecks {
  root: string;
  /** They run only when the plan closes. */
  closingTargets: readonly string[];
  commands: readonly string[];
  /** The `verify` commands of the plan's phases. They run only for their phase, and are guarded all along. */
  ofPhases: readonly string[];
  /** The names of the checks that a user of the library supplied. */
  supplied: readonly string[];
}

export function surveyNx(wanted: WantedChecks, graph: ProjectGraph, own: Survey['own'], choice?: Choice): Survey {
  const { root, closingTargets } = wanted;
  const shell = surveyCommands(wanted);
  if (!choice || choice.targets.length + closingTargets.length === 0) return { ...shell, graph, own };

  const { targets, tasks, checked } = choice;
  const present = targets.filter((target) => tasks.some((task) => task.target === target));
  // Unlike --uncommitted, this base also counts new files.
  const affected = callsFor(present, graph, checked).map(({ targets: some, exclude }) => {
    const without = exclude.length > 0 ? ` ${shellWord(`--exclude=${exclude.join(',')}`)}` : '';
    return `${nxCommand(root)} affected -t ${some.map(shellWord).join(' ')} --base=HEAD${without}`;
  });
  const defined = defineTasks(root, graph, [...targets, ...closingTargets, ...targetsCalled(wanted, shell)]);
  const [checks, commands] = [new Map([...defined, ...shell.checks]), [...affected, ...shell.commands]];
  return { ...shell, graph, choice, checks, own, ownChecks: ownChecksOf(wanted, choice, own), commands };
}

/** The words of a command that starts Nx, any of which may name a target. */
function targetsCalled({ commands }: WantedChecks, { phaseCommands = [] }: Survey): string[] {
  const lines = [...stepsOf(commands.join('\n')), ...phaseCommands].map(({ words }) => words.join(' '));
  const words = lines.flatMap((line) => /\bnx (.*)/.exec(line)?.[1]?.split(/[\s,=]+/) ?? []);
  return words.flatMap((word) => [word, word.slice(word.indexOf(':') + 1)]).filter((word) => !isRalphTarget(word, {}));
}

export function ownChecksOf(wanted: WantedChecks, { tasks }: Choice, own: Survey['own']): string[] {
  const ownTasks = tasks.filter(({ project = '' }) => own?.includes(project) ?? true);
  return [...ownTasks.map(({ name }) => name), ...wanted.commands, ...wanted.supplied];
}

export function surveyCommands({ root, commands, ofPhases, supplied }: WantedChecks): Survey {
  const recipes = new Recipes(root);
  return {
    checks: new Map([
      ...commands.flatMap((command) => defineCommand(command, command, recipes.reached(command))),
      ...ofPhases.flatMap((command) =>
        commands.includes(command) ? [] : defineRecipes(command, recipes.reached(command)),
      ),
      ...supplied.map((name): Definition => [name, name]),
    ]),
    phaseCommands: ofPhases.flatMap((command) => recipes.steps(command)),
    ownChecks: [...commands, ...supplied],
    commands,
  };
}
