/** The rules against work that would be in no commit: ignored, behind a link, or inside another repository. */
import { existsSync, mkdirSync, readlinkSync, statSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join, posix, resolve } from 'node:path';
import { filesInTree, pathsOf, readBlobs, type Change } from '../../../git/change.js';
import { answer, fields, git, type Repo } from '../../../git/git.js';
import { listIgnored, pathAndFolders } from '../../../git/ignored.js';
import { declaredSubmodules } from '../../../git/nested.js';
import { inScratch } from '../../../git/view.js';
import { entriesOf, isInside, lookAt } from '../../../text/files.js';
import { count, listSome } from '../../../text/words.js';
import { isCode, isIgnoreFile, isProjectFile, isTestPath } from '../../../workspace/kinds/files.js';
import { isLeftover, isOutputFolder } from '../../../workspace/kinds/output.js';
import { textOnDisk } from '../contents.js';
import { pointOut, refuse, type Facts, type Rule } from '../rule.js';

/** Past this many, one more hidden file tells nothing new. */
const MOST_HIDDEN = 5000;
const COMPILED = /(?<!\.d)\.([cm]?ts|[jt]sx|vue|svelte|s[ac]ss|less)$/;
/** What marks another repository, a Python environment or a cache, whatever the folder's name. */
const NOT_OURS = ['.git', 'pyvenv.cfg', 'CACHEDIR.TAG'];
const MADE_LOCALLY = /[._-](generated|gen|min|bundle|local|pb|pb2(_grpc)?|timestamp[^/]*)\.[^/]+$|-env\.d\.ts$/;
const SOURCE_ASSET = /\.(json|ya?ml|toml|s?css|html|sql|graphql|proto|snap)$/;

/** A hidden file is in no commit, so no check sees it; or Nx replays a pass without reading it. */
export const hiddenFiles: Rule = {
  name: 'hidden-files',
  liftable: true,
  judge(facts) {
    const hidden = facts.hidden.filter(({ path }) => !isLeftover(path));
    const work = hidden.filter(isWork);
    const others = hidden.filter((file) => !isWork(file) && !file.isGenerated && !isIgnoreFile(file.path));
    const sources = listSome([...new Set(work.map(({ by }) => by))]);
    const message = `New ignore rules in ${sources} hide ${count(work.length, 'source file')} from git or Nx. Take those rules out.`;
    const links = pathsOf(facts.files).filter((path) => leadsOut(facts.root, path));
    return [
      ...refuse(pathsOf(work), message),
      ...refuse(links, 'A link would lead nowhere in another clone. Give it a relative target in the repository.'),
      ...pointOut('New ignore rules cover', pathsOf(others)),
    ];
  },
};

/** Git records a repository inside another as one commit id, so its files would be in no commit. */
export const nestedRepository: Rule = {
  name: 'nested-repository',
  judge({ files, textAfter, stranded }) {
    const modules = files.find(({ path }) => path === '.gitmodules');
    const declared = declaredSubmodules(modules ? textAfter(modules) : '');
    const nested = files
      .filter(({ gitlink, status, path }) => gitlink && status === 'added' && !declared.includes(path))
      .map(({ path }) => path)
      .concat(stranded?.repositories ?? []);
    const message =
      `The change has ${count(nested.length, 'folder')} with a .git inside, whose files git would not commit. ` +
      'Remove the inner .git, or add a real submodule.';
    return refuse(nested, message);
  },
};

/** The checks would see such edits, and a commit holds only the id of the submodule's own commit. */
export const submoduleEdits: Rule = {
  name: 'submodule-edits',
  judge({ stranded }) {
    const files = stranded?.inSubmodules ?? [];
    const message =
      `The change has uncommitted edits to ${count(files.length, 'file')} inside a submodule, which would never land. ` +
      'Undo them and do the work outside the submodule, or say that you are blocked.';
    return refuse(files, message);
  },
};

/** Through such a link, a check would pass on files that the commit lacks. One to /dev/null, or for an image, is harmless. */
function leadsOut(root: string, path: string): boolean {
  const link = join(root, path);
  if (!lookAt(link)?.isSymbolicLink()) return false;
  const written = readlinkSync(link);
  if (isInside(root, resolve(dirname(link), written))) return isAbsolute(written);
  return existsSync(link) && !statSync(link).isCharacterDevice();
}

function isWork({ path, isGenerated }: Facts['hidden'][number]): boolean {
  if (isGenerated || MADE_LOCALLY.test(path)) return false;
  if (isCode(path) || isProjectFile(path)) return true;
  return SOURCE_ASSET.test(path) && (/(^|\/)src\//.test(path) || isTestPath(path));
}

/**
 * The files that the change's ignore rules cover and the base's did not. An ignore file that hides itself is in no
 * change, and counts as new unless it `wasIgnored` before any agent ran. Without that knowledge, none counts.
 */
export async function findHidden(
  repo: Repo,
  change: Change,
  { nx, wasIgnored }: { nx: boolean; wasIgnored?(path: string): boolean },
): Promise<Facts['hidden']> {
  const isToolsOwn = (path: string): boolean => belongsToTool(repo.root, path);
  const ignored = (await listIgnored(repo)).filter((path) => !wasIgnored?.(path) && !isToolsOwn(path));
  const edited = [...pathsOf(change.files), ...(wasIgnored ? ignored : [])].filter(isIgnoreFile);
  if (edited.length === 0) return [];

  const paths = [...ignored, ...(await coveredBy(change.tree, []))].filter((path) => !isToolsOwn(path));
  for (const folder of paths) {
    if (!folder.endsWith('/') || paths.length >= MOST_HIDDEN) continue;
    const entries = entriesOf(join(repo.root, folder));
    const inner = entries.map((each) => folder + each.name + (each.isDirectory() ? '/' : ''));
    paths.push(...inner.filter((path) => !isToolsOwn(path)).slice(0, MOST_HIDDEN));
  }
  const files = [...new Set(paths)].filter((path) => !path.endsWith('/'));
  const old = await coveredBy(change.base, files);
  const sources = [...(await filesInTree(repo, change.tree)), ...files].filter((path) => COMPILED.test(path));
  const stems = new Set(sources.map(stemOf));
  return files.flatMap((path) => {
    const isAbove = (file: string): boolean => path.startsWith(file.slice(0, -posix.basename(file).length));
    const [by] = edited.filter(isAbove).sort((a, b) => b.length - a.length);
    return by === undefined || old.has(path) ? [] : { path, by, isGenerated: isGenerated(repo.root, path, stems) };
  });

  /** The files of the change's tree, and those of the `untracked`, that the ignore files of a tree cover. */
  async function coveredBy(rules: string, untracked: readonly string[]): Promise<Set<string>> {
    const names = (await filesInTree(repo, rules)).filter(isIgnoreFile).map((path) => `${rules}:${path}`);
    const texts = await readBlobs(repo, names);
    return inScratch(repo, change.tree, async (view) => {
      for (const [name, bytes] of texts) {
        const file = join(view.root, name.slice(rules.length + 1));
        mkdirSync(dirname(file), { recursive: true });
        writeFileSync(file, bytes);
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

/** Whether a file says that a tool wrote it, or is what a source with one of these stems compiles to. */
function isGenerated(root: string, path: string, stems: ReadonlySet<string>): boolean {
  if (/\.([cm]?js|d\.[cm]?ts|css|map)$/.test(path) && stems.has(stemOf(path))) return true;
  return /@generated|do not edit|auto-?generated|sourceMappingURL=/i.test(textOnDisk(join(root, path)));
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
