import type { Env } from '../process/start.js';
import { shellWord } from '../text/words.js';
import { defineCommand, defineRecipes, defineTasks, type Definition } from './definitions.js';
import { detectChecks } from './detect.js';
import { nxCommand } from './nx/program.js';
import { recipesReached, stepsOf } from './reached.js';
import { readRecipes } from './recipes.js';
import { targetsOf, tasksOf } from './nx/targets.js';
import type { ProjectGraph, Survey } from './verifier.js';

/** What the user asked to have checked. */
export interface WantedChecks {
  root: string;
  targets: readonly string[];
  /** They run only when the plan closes. */
  closingTargets: readonly string[];
  commands: readonly string[];
  /** The `verify` commands of the plan's phases. They run only for their phase, and are guarded all along. */
  ofPhases: readonly string[];
  /** The names of the checks that a user of the library supplied. */
  supplied: readonly string[];
}

export function surveyNx(wanted: WantedChecks, graph: ProjectGraph, own: Survey['own']): Survey {
  const { root, targets, closingTargets } = wanted;
  const shell = surveyCommands(wanted);
  if (targets.length + closingTargets.length === 0) return { ...shell, graph, own };

  const projects = [...graph.values()];
  const present = targets.filter((target) => projects.some((each) => targetsOf(each, [target]).length > 0));
  // Unlike --uncommitted, this base also counts new files.
  const affected = `${nxCommand(root)} affected -t ${present.map(shellWord).join(' ')} --base=HEAD`;
  return {
    ...shell,
    graph,
    checks: new Map([
      ...defineTasks(root, graph, [...targets, ...closingTargets, ...targetsCalled(wanted, shell)]),
      ...shell.checks,
    ]),
    own,
    ownChecks: ownChecksOf(wanted, graph, own),
    commands: [...(present.length > 0 ? [affected] : []), ...shell.commands],
  };
}

/** The words of a command that starts Nx, any of which may name a target. */
function targetsCalled({ commands }: WantedChecks, { phaseCommands = [] }: Survey): string[] {
  const lines = [...commands, ...phaseCommands.map(({ line }) => line)];
  const words = lines.flatMap((line) => /\bnx ([^;&|]*)/.exec(line)?.[1]?.split(/[\s,=]+/) ?? []);
  return words.flatMap((word) => [word, word.slice(word.indexOf(':') + 1)]).filter((word) => !/^ralph\b/.test(word));
}

export function ownChecksOf(wanted: WantedChecks, graph: ProjectGraph, own: Survey['own']): string[] {
  const projects = own?.flatMap((name) => graph.get(name) ?? []) ?? graph.values();
  return [...tasksOf(projects, wanted.targets), ...wanted.commands, ...wanted.supplied];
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
