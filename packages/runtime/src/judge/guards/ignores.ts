import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { pathsOf, readBlobs, type Change } from '../../git/change.js';
import { answer, fields, git, type Repo } from '../../git/git.js';
import { listIgnored, pathAndFolders } from '../../git/ignored.js';
import { inScratch } from '../../git/overlay.js';
import { entriesOf } from '../../text/files.js';
import { textOnDisk } from './contents.js';
import { isOutputFolder } from '../../workspace/kinds/output.js';
import type { Hidden } from './rule.js';

/** Past this many, one more hidden file tells nothing new. */
const MOST_HIDDEN = 5000;
const COMPILED = /(?<!\.d)\.([cm]?ts|[jt]sx|vue|svelte|s[ac]ss|less)$/;
/** What marks another repository, a Python environment or a cache, whatever the folder's name. */
const NOT_OURS = ['.git', 'pyvenv.cfg', 'CACHEDIR.TAG'];

export function isIgnoreFile(path: string): boolean {
  return ['.gitignore', '.nxignore'].includes(posix.basename(path));
}

/**
 * The files that the change's ignore rules cover and the base's did not. An ignore file that hides itself is in no
 * change, and counts as new unless it `wasIgnored` before any agent ran. Without that knowledge, none counts.
 */
export async function findHidden(
  repo: Repo,
  change: Change,
  { nx, wasIgnored }: { nx: boolean; wasIgnored?(path: string): boolean },
): Promise<Hidden[]> {
  const isToolsOwn = (path: string): boolean => belongsToTool(repo.root, path);
  const ignored = (await listIgnored(repo)).filter((path) => !wasIgnored?.(path) && !isToolsOwn(path));
  const edited = [...pathsOf(change.files), ...(wasIgnored ? ignored : [])].filter(isIgnoreFile);
  if (edited.length === 0) return [];

  const paths = [...ignored, ...(await coveredBy(change.tree, []))].filter((path) => !isToolsOwn(path));
  for (const folder of paths) {
    if (!folder.endsWith('/') || paths.length >= MOST_HIDDEN) continue;
    const inner = entriesOf(join(repo.root, folder)).map(
      (each) => folder + each.name + (each.isDirectory() ? '/' : ''),
    );
    paths.push(...inner.filter((path) => !isToolsOwn(path)).slice(0, MOST_HIDDEN));
  }
  const files = [...new Set(paths)].filter((path) => !path.endsWith('/'));
  const old = await coveredBy(change.base, files);
  const stems = new Set(
    [...(await filesOf(repo, change.tree)), ...files].filter((path) => COMPILED.test(path)).map(stemOf),
  );
  return files.flatMap((path) => {
    const isAbove = (file: string): boolean => path.startsWith(file.slice(0, -posix.basename(file).length));
    const [by] = edited.filter(isAbove).sort((a, b) => b.length - a.length);
    return by === undefined || old.has(path) ? [] : { path, by, generated: isGenerated(repo.root, path, stems) };
  });

  /** The files of the change's tree, and those of the `untracked`, that the ignore files of a tree cover. */
  async function coveredBy(rules: string, untracked: readonly string[]): Promise<Set<string>> {
    const names = (await filesOf(repo, rules)).filter(isIgnoreFile);
    const texts = await readBlobs(
      repo,
      names.map((path) => `${rules}:${path}`),
    );
    return inScratch(repo, change.tree, async (view) => {
      for (const path of names) {
        mkdirSync(dirname(join(view.root, path)), { recursive: true });
        writeFileSync(join(view.root, path), texts.get(`${rules}:${path}`) ?? '');
      }
      const tracked = (flag: string): Promise<string> => git(view, ['ls-files', '-z', '--cached', '--ignored', flag]);
      const input = untracked.map((path) => `./${path}\0`).join('');
      const lists = [
        await tracked('--exclude-standard'),
        nx ? await tracked('--exclude-per-directory=.nxignore') : '',
        (await answer(view, ['check-ignore', '--no-index', '-z', '--stdin'], input)) ?? '',
      ];
      return new Set(lists.flatMap(fields).map((path) => path.replace(/^\.\//, '')));
    });
  }
}

async function filesOf(repo: Repo, tree: string): Promise<string[]> {
  return fields(await git(repo, ['ls-tree', '-r', '-z', '--name-only', tree]));
}

/** Whether a file says that a tool wrote it, or is what a source with one of these stems compiles to. */
function isGenerated(root: string, path: string, stems: ReadonlySet<string>): boolean {
  return (
    (/\.([cm]?js|d\.[cm]?ts|css|map)$/.test(path) && stems.has(stemOf(path))) ||
    /@generated|do not edit|auto-?generated|sourceMappingURL=/i.test(textOnDisk(join(root, path)))
  );
}

function stemOf(path: string): string {
  return posix.basename(path).replace(/(\.d)?\.\w+(\.map)?$|\.map$/, '');
}

/** It is an output folder or lies right in one, as what `dist/*` covers does; or it lies in a tool's own folder. */
function belongsToTool(root: string, path: string): boolean {
  const folders = pathAndFolders(path).filter((each) => each.endsWith('/'));
  const isMarked = (folder: string): boolean => NOT_OURS.some((name) => existsSync(join(root, folder, name)));
  return folders.slice(path.endsWith('/') ? -2 : -1).some(isOutputFolder) || folders.some(isMarked);
}
