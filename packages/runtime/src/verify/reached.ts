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
const IN_FOLDER = /\b(?:npm|pnpm|yarn|bun|make|deno)\b.*\s(?:--prefix|--dir(?:ectory)?|--cwd|-C)[ =]["']?([\w./@-]+)/;
const CHANGES_FOLDER = /^[\s(@]*(?:cd|pushd) +["']?([\w./@-]+)/;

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

/** What these command lines run in other folders. */
function trips(commands: string, { place: { root, folder } }: Recipes): [folder: string, line: string][] {
  return commands.split('\n').flatMap((script) => {
    let here = folder;
    return script.split(/[;&|]/).flatMap((part): [string, string][] => {
      const [line = ''] = part.split(' -- ');
      const [entered, named] = [CHANGES_FOLDER.exec(line)?.[1], IN_FOLDER.exec(line)];
      if (entered !== undefined) here = posix.join(here, entered, '.');
      if (named)
        return [[posix.join(here, named[1] ?? '', '.'), line.replace(/\s(-C|--(prefix|dir\w*|cwd))[ =]\S+/, '')]];
      if (!IN_PACKAGES.test(line)) return here === folder || entered ? [] : [[here, line]];
      const words = line.split(/[\s="']+/).filter((word) => !word.startsWith('-'));
      const scripts = words.filter((word) => !/^(turbo|lerna|wsrun|workspaces?)$/.test(word)).join(' ');
      return packagesMeant(root, words).map((each) => [each, `npm run ${scripts}`]);
    });
  });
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
