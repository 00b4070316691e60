import type { Env } from '../process/start.js';
import { shellWord } from '../text/words.js';
import { defineCommand, defineRecipes, defineTasks, type Definition } from './definitions.js';
import { detectChecks } from './detect.js';
import { nxCommand } from './nx/program.js';
import { recipesReached, stepsOf } from './reached.js';
import { readRecipes } from './recipes.js';
import { callsFor, targetsOf, tasksOf } from './nx/targets.js';
import type { Choice, ProjectGraph, Survey } from './verifier.js';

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

  const { targets, checked } = choice;
  const projects = [...checked.values()];
  const present = targets.filter((target) => projects.some((each) => targetsOf(each, [target]).length > 0));
  // Unlike --uncommitted, this base also counts new files.
  const affected = callsFor(present, graph, checked).map(({ targets: some, exclude }) => {
    const without = exclude.length > 0 ? ` ${shellWord(`--exclude=${exclude.join(',')}`)}` : '';
    return `${nxCommand(root)} affected -t ${some.map(shellWord).join(' ')} --base=HEAD${without}`;
  });
  return {
    ...shell,
    graph,
    choice,
    checks: new Map([
      ...defineTasks(root, graph, [...targets, ...closingTargets, ...targetsCalled(wanted, shell)]),
      ...shell.checks,
    ]),
    own,
    ownChecks: ownChecksOf(wanted, choice, own),
    commands: [...affected, ...shell.commands],
  };
}

/** The words of a command that starts Nx, any of which may name a target. */
function targetsCalled({ commands }: WantedChecks, { phaseCommands = [] }: Survey): string[] {
  const lines = [...commands, ...phaseCommands.map(({ line }) => line)];
  const words = lines.flatMap((line) => /\bnx ([^;&|]*)/.exec(line)?.[1]?.split(/[\s,=]+/) ?? []);
  return words.flatMap((word) => [word, word.slice(word.indexOf(':') + 1)]).filter((word) => !/^ralph\b/.test(word));
}

export function ownChecksOf(wanted: WantedChecks, { checked, targets }: Choice, own: Survey['own']): string[] {
  const projects = own?.flatMap((name) => checked.get(name) ?? []) ?? checked.values();
  return [...tasksOf(projects, targets), ...wanted.commands, ...wanted.supplied];
}

export function surveyCommands({ root, commands, ofPhases, supplied }: WantedChecks): Survey {
  const recipes = commands.length + ofPhases.length > 0 ? readRecipes(root) : undefined;
  const defined = recipes ? commands.flatMap((command) => defineCommand(command, command, recipes)) : [];
  const phases = recipes ? ofPhases.map((command) => ({ command, reached: recipesReached(command, recipes) })) : [];
  return {
    checks: new Map([
      ...defined,
      ...phases.flatMap(({ command, reached }) => (commands.includes(command) ? [] : defineRecipes(command, reached))),
      ...supplied.map((name): Definition => [name, name]),
    ]),
    phaseCommands: phases
      .flatMap(({ command, reached }) => [{ commands: command, folder: '.' }, ...reached])
      .flatMap(({ commands: lines, folder }) => stepsOf(lines, folder)),
    ownChecks: [...commands, ...supplied],
    commands,
  };
}

/** Surveys a project outside Nx for which no command was given. */
export function surveyDetected(
  wanted: WantedChecks,
  how: { env: Env; requireTests: boolean; earlier?: Survey },
): Survey {
  const project = { root: wanted.root, env: how.env, recipes: readRecipes(wanted.root) };
  const found = detectChecks(project, new Set(how.earlier?.commands));
  const commands = found.filter(({ kind }) => how.requireTests || kind !== 'test').map(({ command }) => command);
  return surveyCommands({ ...wanted, commands });
}
