import { join } from 'node:path';
import { readText } from '../text/files.js';
import { has, listOf, objectAt, readManifest } from './manifest.js';

/** A package script, a Deno task or a make rule. */
export interface Recipe {
  /** All that decides what it does. */
  text: string;
  /** Its command lines, which may call other recipes. */
  commands: string;
  /** The recipes of its own kind that run before it. */
  needs: readonly string[];
}

export type RecipeKind = 'script' | 'task' | 'rule';
export interface Recipes extends Record<RecipeKind, ReadonlyMap<string, Recipe>> {
  place: { root: string; folder: string };
}

const RUNNERS: [RecipeKind, RegExp][] = [
  ['script', /\b(npm|pnpm|yarn|bun|run-[sp]|npm-run-all2?|node --run)\b(.*)/],
  ['task', /\b(deno task)\b(.*)/],
  ['rule', /(\bmake\b|\$[({]MAKE[)}])(.*)/],
];

export function holdsRecipes(path: string): boolean {
  return /(^|\/)(package\.json|deno\.jsonc?|(GNU)?[mM]akefile)$/.test(path);
}

/** The recipes of one folder, given from the workspace root. */
export function readRecipes(root: string, folder = '.'): Recipes {
  const at = (name: string): string => join(folder, name);
  const denoFile = has(root, at('deno.json')) ? 'deno.json' : 'deno.jsonc';
  const makefile = ['GNUmakefile', 'makefile', 'Makefile'].find((name) => has(root, at(name)));
  return {
    place: { root, folder },
    script: scriptsOf(objectAt(readManifest(root, at('package.json')), 'scripts')),
    task: tasksOf(objectAt(readManifest(root, at(denoFile)), 'tasks')),
    rule: rulesOf(makefile ? readText(join(root, at(makefile))) : ''),
  };
}

/** The text of each recipe that a command line calls, directly or through others, under a name such as `script test`. */
export function recipesCalled(command: string, recipes: Recipes): Map<string, string> {
  const reached = new Map<string, string>();
  const visit = (kind: RecipeKind, pattern: string): void => {
    // Deno runs a package script where it has no task of that name.
    if (kind === 'task' && !recipes.task.has(pattern)) visit('script', pattern);
    for (const [name, recipe] of matching(pattern, recipes[kind])) {
      if (reached.has(`${kind} ${name}`)) continue;
      reached.set(`${kind} ${name}`, recipe.text);
      for (const need of recipe.needs) visit(kind, need);
      follow(recipe.commands);
    }
  };
  const follow = (commands: string): void => {
    for (const line of commands.split(/[;&|\n]/)) {
      for (const [kind, runner] of RUNNERS) {
        const words = runner.exec(line)?.[2]?.match(/[\w@*][^\s"']*/g) ?? [];
        // `concurrently` writes npm:name, and a bare `make` builds the first rule.
        for (const word of words) visit(kind, word.replace(/^(npm|pnpm|yarn|bun):/, ''));
        if (kind === 'rule' && runner.test(line) && words.length === 0) visit(kind, [...recipes.rule.keys()][0] ?? '');
      }
    }
  };
  follow(command);
  return reached;
}

function matching(pattern: string, recipes: ReadonlyMap<string, Recipe>): [string, Recipe][] {
  const star = pattern.indexOf('*');
  return [...recipes].filter(([name]) => (star > 0 ? name.startsWith(pattern.slice(0, star)) : name === pattern));
}

function scriptsOf(scripts: Record<string, unknown>): Map<string, Recipe> {
  return new Map(
    Object.keys(scripts).map((name) => {
      const steps = [scripts[`pre${name}`], scripts[name], scripts[`post${name}`]];
      return [name, { text: JSON.stringify(steps), commands: steps.join('\n'), needs: [] }];
    }),
  );
}

function tasksOf(tasks: Record<string, unknown>): Map<string, Recipe> {
  return new Map(
    Object.entries(tasks).map(([name, task]) => {
      const commands = typeof task === 'string' ? task : String(objectAt(task).command ?? '');
      const needs = listOf(objectAt(task).dependencies).map(String);
      return [name, { text: JSON.stringify([commands, needs]), commands, needs }];
    }),
  );
}

/** Reads enough of make's syntax to tell when a rule's commands change. It runs nothing. */
function rulesOf(makefile: string): Map<string, Recipe> {
  const rules = new Map<string, { needs: string[]; lines: string[] }>();
  const variables = new Map<string, string>();
  let open: string[] = [];
  for (const line of makefile.replace(/\\\r?\n\s*/g, ' ').split(/\r?\n/)) {
    const [, variable, value] = /^(?:export +|override +)?([\w.-]+) *(?:[:?+!]|::)?= *(.*)/.exec(line) ?? [];
    const [, names, needs = '', inline] = /^([^\s#:=][^#:=]*)::?([^;#]*)(?:;(.*))?/.exec(line) ?? [];
    if (line.startsWith('\t')) {
      if (!/^\s*(#|$)/.test(line)) for (const name of open) rules.get(name)?.lines.push(line.trim());
    } else if (variable !== undefined) {
      variables.set(variable, `${variables.get(variable) ?? ''} ${value}`);
    } else if (names !== undefined) {
      open = names.trim().split(/\s+/);
      for (const name of open) {
        const rule = rules.get(name) ?? { needs: [], lines: [] };
        rules.set(name, {
          needs: [...rule.needs, ...(needs.match(/\S+/g) ?? [])],
          lines: [...rule.lines, ...(inline ? [inline] : [])],
        });
      }
    }
  }

  // Other variables hold lists of files and flags, which honest work extends.
  const withProgram = (line: string): string =>
    line.replace(/^([@+-]*)\$[({]([\w.-]+)[)}]/, (all, marks: string, name: string) =>
      variables.has(name) ? `${marks}${variables.get(name)}` : all,
    );
  const special = ['.IGNORE', '.ONESHELL'].filter((name) => rules.has(name));
  const setting = [...special, variables.get('SHELL'), variables.get('MAKEFLAGS')];
  // A rule that makes a file is part of the build rather than of a check, and goes when its source goes.
  const named = [...rules].filter(([name]) => /^[\w-]+$/.test(name));
  return new Map(
    named.map(([name, { needs, lines }]) => {
      const commands = lines.map(withProgram).join('\n');
      return [name, { text: JSON.stringify([commands, setting]), commands, needs }];
    }),
  );
}
