import { dirname, posix } from 'node:path';
import { findVisible } from '../git/visible.js';
import { relativePath } from '../text/files.js';
import { readManifest } from './manifest.js';
import { memberTest } from './nx/project-roots.js';
import { readRecipes, recipesCalled, type RecipeKind, type Recipes } from './recipes.js';

/** A recipe that a command runs. */
export interface Reached {
  /** Such as `script test`, or `script test in packages/cart` for one in another folder. */
  name: string;
  text: string;
  commands: string;
  /** From the workspace root. */
  folder: string;
}

const IN_PACKAGES =
  /\b(npm|pnpm|yarn|bun)\b.*\s(--workspaces?|-ws?|-r|--recursive|--filter|-F|workspaces?)(?![\w-])|\b(turbo|lerna|wsrun)\s/;
const IN_FOLDER =
  /\b(?:npm|pnpm|yarn|bun|make|deno|uv|poetry|env)\b.*\s(?:--prefix|--dir(?:ectory)?|--cwd|-C)[ =]["']?([\w./@-]+)/;
const CHANGES_FOLDER = /^[\s{@]*(?:(?:cd|pushd) +["']?([\w./@-]+)|popd\b)/;
const INNER_SHELL = /\b(?:ba|da|z)?sh -\w*c (["'])(.*?)\1/g;

/** Every recipe that a command runs, in its own folder first, and then in the packages and folders that it goes to. */
export function recipesReached(command: string, own: Recipes): Reached[] {
  const { root, folder: home } = own.place;
  const reached = new Map<string, Reached>();
  const followed = new Set<string>();

  const follow = (commands: string, recipes: Recipes): void => {
    const { folder } = recipes.place;
    const called = [...recipesCalled(commands, recipes)].map(([key, text]): Reached => {
      const [kind, name] = key.split(/ (.*)/) as [RecipeKind, string];
      const lines = recipes[kind].get(name)?.commands ?? '';
      return { name: folder === home ? key : `${key} in ${folder}`, text, commands: lines, folder };
    });
    for (const recipe of called) reached.set(recipe.name, recipe);
    for (const [there, line] of [commands, ...called.map((each) => each.commands)].flatMap((each) =>
      trips(each, recipes),
    )) {
      if (there.startsWith('..') || followed.has(`${there} ${line}`) || followed.size > MOST_TRIPS) continue;
      followed.add(`${there} ${line}`);
      follow(line, readRecipes(root, there));
    }
  };
  follow(command, own);
  return [...reached.values()];
}

const MOST_TRIPS = 20_000;

/** The steps of some command lines, each with the folder in which it runs. A pipeline is one step. */
export function stepsOf(commands: string, start: string): { line: string; folder: string }[] {
  return commands.split('\n').flatMap((script) => {
    let [here, previous] = [start, start];
    const outside: string[] = [];
    const parts = script.replace(INNER_SHELL, '($2)').split(/&&|\|\||;/);
    return parts.map((part) => {
      const [, opening = '', rest = ''] = /^([\s(@]*)([^]*)/.exec(part) ?? [];
      outside.push(...(opening.match(/\(/g) ?? []).map(() => here));
      const entered = CHANGES_FOLDER.exec(rest);
      const [, to = '-'] = entered ?? [];
      if (entered) [here, previous] = [to === '-' ? previous : posix.join(here, to, '.'), here];
      const [, named] = IN_FOLDER.exec(rest.split(' -- ')[0] ?? '') ?? [];
      const line = named === undefined ? rest : rest.replace(/\s(-C|--(prefix|dir\w*|cwd))[ =]\S+/, '');
      const folder = named === undefined ? here : posix.join(here, named, '.');
      const closed = rest.split(')').length - rest.split('(').length;
      if (closed > 0) here = outside.splice(-closed)[0] ?? here;
      return { line: closed > 0 ? line.replace(/[\s)]+$/, '') : line, folder };
    });
  });
}

/** What these command lines run in other folders. */
function trips(commands: string, { place }: Recipes): [folder: string, line: string][] {
  return stepsOf(commands, place.folder).flatMap(({ line: pipeline, folder }) =>
    pipeline.split(/[&|]/).flatMap((part): [string, string][] => {
      const [line = ''] = part.split(' -- ');
      if (!IN_PACKAGES.test(line)) return folder === place.folder || CHANGES_FOLDER.test(line) ? [] : [[folder, line]];
      const words = line.split(/[\s="']+/).filter((word) => !word.startsWith('-'));
      const scripts = words.filter((word) => !/^(turbo|lerna|wsrun|workspaces?)$/.test(word)).join(' ');
      return packagesMeant(place.root, words).map((each) => [each, `npm run ${scripts}`]);
    }),
  );
}

/** The workspace's packages that these words name, or else all. */
function packagesMeant(root: string, words: readonly string[]): string[] {
  const isMember = memberTest(root, (path) => readManifest('', path));
  const folders = findVisible(undefined, root, /^package\.json$/).map((file) => relativePath(root, dirname(file)));
  const members = folders.filter((folder) => folder !== '' && isMember(folder));
  const named = members.filter((folder) =>
    [folder, `./${folder}`, readManifest(root, `${folder}/package.json`).name].some((name) =>
      words.includes(String(name)),
    ),
  );
  return named.length > 0 ? named : members;
}
