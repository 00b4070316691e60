import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type picomatch from 'picomatch';

/** What decides this, of a package.json or lerna.json. */
type Manifest = Partial<Record<'name' | 'nx' | 'workspaces' | 'packages', unknown>>;
type ReadManifest = (path: string) => Manifest | undefined;

/**
 * Tells whether Nx makes a project of a folder by its project.json or package.json. A plugin is not told,
 * and a node for any other folder would invent a project or, for want of a name, break the graph.
 * Every Nx command loads this file, so it imports nothing else of the runtime, and is handed its reader.
 */
export function projectRootTest(workspaceRoot: string, readManifest: ReadManifest): (folder: string) => boolean {
  let isPackage: ((folder: string) => boolean) | undefined;
  return (folder) => {
    if (existsSync(join(workspaceRoot, folder, 'project.json'))) return true;
    const manifest = readManifest(join(workspaceRoot, folder, 'package.json'));
    if (!manifest?.name) return false;
    if (folder === '.' && manifest.nx) return true;
    isPackage ??= memberTest(workspaceRoot, readManifest);
    return isPackage(folder);
  };
}

/** Tells whether the package manager's workspaces take in a folder. */
export function memberTest(workspaceRoot: string, readManifest: ReadManifest): (folder: string) => boolean {
  const globs = packageGlobs(workspaceRoot, readManifest);
  const manifestOf = (folder: string): string =>
    `${folder.replace(/^!|\/package\.json$|\/$/g, '')}/package.json`.replace(/^\.\//, '');
  const ignore = globs.filter((glob) => glob.startsWith('!')).map(manifestOf);
  const listed = globs.filter((glob) => !glob.startsWith('!')).map(manifestOf);
  // Nx reads a list of nothing but exclusions as "every other package".
  const included = listed.length === 0 && ignore.length > 0 ? ['**/package.json'] : listed;
  let matches: ((path: string) => boolean) | undefined;
  return (folder) => {
    if (included.length === 0 || folder === '.') return listed.includes('package.json');
    // Loading picomatch takes longer than all the rest, and most lists hold only `libs/*` and the like.
    const plainly = [folder.replace(/[^/]+$/, '*'), folder].some((glob) => listed.includes(`${glob}/package.json`));
    if (plainly && ignore.length === 0) return true;
    matches ??= (createRequire(import.meta.url)('picomatch') as typeof picomatch)(included, { ignore });
    return matches(manifestOf(folder));
  };
}

function packageGlobs(workspaceRoot: string, readManifest: ReadManifest): string[] {
  const { workspaces } = readManifest(join(workspaceRoot, 'package.json')) ?? {};
  const pnpm = join(workspaceRoot, 'pnpm-workspace.yaml');
  const lists = [
    Array.isArray(workspaces) ? workspaces : (workspaces as Manifest | undefined)?.packages,
    existsSync(pnpm) && pnpmGlobs(new TextDecoder().decode(readFileSync(pnpm))),
    readManifest(join(workspaceRoot, 'lerna.json'))?.packages,
  ];
  return lists.flat().filter((glob) => typeof glob === 'string');
}

/** The `packages` list, in block or flow style. Loading a YAML parser would slow every Nx command. */
function pnpmGlobs(yaml: string): string[] {
  const bare = yaml.replace(/(^|[ \t])#.*/gm, '');
  const list = /^["']?packages["']?[ \t]*:(.*(?:\r?\n(?:[ \t\]-].*)?)*)/m.exec(bare)?.[1] ?? '';
  const items = list.replace(/^[ \t]*-[ \t]/gm, '').matchAll(/'([^']*)'|"([^"]*)"|[^\s,[\]]+/g);
  return [...items].map(([plain, single, double]) => single ?? double ?? plain);
}
