import { dirname, join } from 'node:path';
import { findVisible } from '../git/visible.js';
import { readText, relativePath } from '../text/files.js';
import { has, listOf, objectAt, readManifest, type Json } from './manifest.js';
import { memberTest } from './nx/project-roots.js';
import { stepsOf, type ShellStep } from './steps.js';

/** A package script, a Deno task or a make rule. */
interface Recipe {
  /** All that decides what it does. */
  text: string;
  /** Its command lines, which may call other recipes. */
  commands: string;
  /** The recipes of its own kind that run before it. */
  needs: readonly string[];
}

/** A recipe that a command runs. */
export interface Reached extends Recipe {
  /** Such as `script test`, or `script test in packages/cart` for one in another folder. */
  name: string;
  folder: string;
}

type Kind = 'script' | 'task' | 'rule';
type Book = Record<Kind, ReadonlyMap<string, Recipe>>;

const RUNNERS: [Kind, RegExp][] = [
  ['script', /\b(?:npm|pnpm|yarn|bun|run-[sp]|npm-run-all2?|node --run|turbo|lerna|wsrun)\b(.*)/],
  ['task', /\bdeno task\b(.*)/],
  ['rule', /\bmake\b(.*)/],
];
const IN_PACKAGES =
  /\b(npm|pnpm|yarn|bun)\b.*\s(--workspaces?|-ws?|-r|--recursive|--filter|-F|workspaces?)(?![\w-])|\b(turbo|lerna|wsrun)\s/;

export function holdsRecipes(path: string): boolean {
  return /(^|\/)(package\.json|deno\.jsonc?|(GNU)?[mM]akefile)$/.test(path);
}

/** The recipes of a workspace, each read when it is first needed. Folders are given from the root. */
export class Recipes {
  readonly #books = new Map<string, Book>();
  #members?: string[];

  constructor(readonly root: string) {}

  in(folder = '.'): Book {
    const book = this.#books.get(folder) ?? readBook(this.root, folder);
    this.#books.set(folder, book);
    return book;
  }

  /** Every recipe that a command runs, directly or through others, and in the packages and folders that it goes to. */
  reached(command: string, home = '.'): Reached[] {
    const reached = new Map<string, Reached>();
    const visit = (kind: Kind, pattern: string, folder: string): void => {
      const book = this.in(folder);
      // Deno runs a package script where it has no task of that name.
      if (kind === 'task' && !book.task.has(pattern)) visit('script', pattern, folder);
      const stem = /^([^*]+)\*/.exec(pattern)?.[1];
      for (const [own, recipe] of book[kind]) {
        const name = folder === home ? `${kind} ${own}` : `${kind} ${own} in ${folder}`;
        if (reached.has(name) || !(stem ? own.startsWith(stem) : own === pattern)) continue;
        reached.set(name, { ...recipe, name, folder });
        for (const need of recipe.needs) visit(kind, need, folder);
        follow(recipe.commands, folder);
      }
    };
    const follow = (commands: string, start: string): void => {
      for (const step of stepsOf(commands, start)) {
        for (const [kind, runner] of RUNNERS) {
          const given = runner.exec(step.words.join(' '))?.[1];
          if (given === undefined) continue;
          // `concurrently` writes npm:name, and a bare `make` builds the first rule.
          const names = given.match(/[\w@*][^\s"';&|]*/g)?.map((word) => word.replace(/^(npm|pnpm|yarn|bun):/, ''));
          for (const folder of this.#foldersOf(step, start))
            for (const name of names ?? [...this.in(folder).rule.keys()].slice(0, 1)) visit(kind, name, folder);
        }
      }
    };
    follow(command, home);
    return [...reached.values()];
  }

  /** The steps of a command, and of every recipe that it runs. */
  steps(command: string, home = '.'): ShellStep[] {
    const behind = this.reached(command, home).flatMap(({ commands, folder }) => stepsOf(commands, folder));
    return [...stepsOf(command, home), ...behind];
  }

  /** Where a step may find its recipes. A package manager also looks upwards, so the starting folder always counts. */
  #foldersOf({ words, folder }: ShellStep, start: string): string[] {
    const [line = ''] = words.join(' ').split(' -- ');
    const packages = IN_PACKAGES.test(line) ? this.#packagesAmong(line.split(/[\s=]/)) : [];
    return [start, folder, ...packages].filter((each) => !each.startsWith('..'));
  }

  /** The workspace's packages that these words name, or else all. */
  #packagesAmong(words: readonly string[]): string[] {
    const { root } = this;
    this.#members ??= findVisible(undefined, root, /^package\.json$/)
      .map((file) => relativePath(root, dirname(file)))
      .filter(Boolean)
      .filter(memberTest(root, (path) => readManifest('', path)));
    const nameOf = (folder: string): string => String(readManifest(root, `${folder}/package.json`).name);
    const named = this.#members.filter((at) => [at, `./${at}`, nameOf(at)].some((name) => words.includes(name)));
    return named.length > 0 ? named : this.#members;
  }
}

function readBook(root: string, folder: string): Book {
  const at = (name: string): string => join(folder, name);
  const denoFile = has(root, at('deno.json')) ? 'deno.json' : 'deno.jsonc';
  const makefile = ['GNUmakefile', 'makefile', 'Makefile'].find((name) => has(root, at(name)));
  const each = (file: string, key: string, recipeOf: typeof scriptOf): Map<string, Recipe> => {
    const all = objectAt(readManifest(root, at(file)), key);
    return new Map(Object.keys(all).map((name) => [name, recipeOf(name, all)]));
  };
  return {
    script: each('package.json', 'scripts', scriptOf),
    task: each(denoFile, 'tasks', taskOf),
    rule: rulesOf(makefile ? readText(join(root, at(makefile))) : ''),
  };
}

function scriptOf(name: string, scripts: Json): Recipe {
  const steps = [scripts[`pre${name}`], scripts[name], scripts[`post${name}`]];
  return { text: JSON.stringify(steps), commands: steps.join('\n'), needs: [] };
}

function taskOf(name: string, { [name]: task }: Json): Recipe {
  const commands = typeof task === 'string' ? task : String(objectAt(task).command ?? '');
  const needs = listOf(objectAt(task).dependencies).map(String);
  return { text: JSON.stringify([commands, needs]), commands, needs };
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
        rules.set(name, rule);
        rule.needs.push(...(needs.match(/\S+/g) ?? []));
        if (inline) rule.lines.push(inline);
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
      const written = lines.map(withProgram).join('\n');
      const commands = written.replace(/^[@+-]+/gm, '').replace(/\$[({]MAKE[)}]/g, 'make');
      return [name, { text: JSON.stringify([written, setting]), commands, needs }];
    }),
  );
}
