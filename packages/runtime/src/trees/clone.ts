import { cpSync, existsSync, mkdirSync, readlinkSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { RalphError } from '../errors.js';
import { diffTrees, pathsOf } from '../git/change.js';
import { answer, fields, git, type Repo } from '../git/git.js';
import { readHead, resolveCommit, type Head } from '../git/head.js';
import { trackedFiles, untrackedFiles, withoutSlash } from '../git/ignored.js';
import { nestedRepositoriesIn, repositoryAt } from '../git/nested.js';
import { CLONE_MARK } from '../git/repo.js';
import { bringIntoSight, isSparse } from '../git/tree.js';
import { copyIndex, viewOf } from '../git/view.js';
import { digest } from '../record/local/folders.js';
import { withoutLinks } from '../text/fences.js';
import { entriesOf, isInside, lookAt, readIfPresent, removeAll } from '../text/files.js';

/** Which of the files that git does not track may stay. Paths are from the root, and have no slash at the end. */
export type Kept = (path: string) => boolean | 'some within';

/** What a clone's own git needs in order to see its files as the user's does. None of it names a remote or a hook. */
const PASSED_ON =
  '^(core\\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|longpaths|excludesfile|attributesfile)|user\\.(name|email)|extensions\\.objectformat)$';
/** Not for a submodule, since Ralph's own git looks into that with its settings. */
const PROGRAMS = '^(filter|diff)\\..+\\.|^remote\\..+\\.promisor$';
const COPIED = ['shallow', 'info/exclude', 'info/attributes'];

/**
 * A folder of Ralph's own with the files of a git tree. Whatever runs there gets a `.git` to play with, which borrows
 * the user's objects and has no remote. Ralph never reads that: it looks at the files through `repo`.
 */
export class Clone {
  readonly repo: Repo;
  readonly #index: string;
  readonly #submodules = new Map<string, Clone>();
  #borrowed: Promise<{ config: string; refs: string }> | undefined;
  #first: string | undefined;
  #shown: string | undefined;

  constructor(
    readonly checkout: Repo,
    { root, index }: { root: string; index: string },
    private readonly passedOn = `${PASSED_ON}|${PROGRAMS}`,
  ) {
    this.repo = viewOf(checkout, root, index);
    this.#index = index;
  }

  /** Makes the files equal a tree, whatever has been done to them. Returns the submodules that it could not fill. */
  async hold(tree: string, isKept: Kept): Promise<string[]> {
    const { repo } = this;
    if (!lookAt(repo.root)?.isDirectory()) removeAll(repo.root);
    const write = async (): Promise<void> => {
      mkdirSync(repo.root, { recursive: true });
      await git(repo, ['read-tree', '--reset', '-u', tree]);
    };
    await write().catch(() => {
      // The index may be damaged, or a folder closed to its owner. Neither holds anything that cannot be made again.
      [repo.root, this.#index].forEach(removeAll);
      return write();
    });
    if (this.#first === undefined) await this.#refuseLinksToCheckout();
    // The checks must see a change outside the cone of a sparse checkout.
    this.#first ??= tree;
    if (isSparse(repo)) await bringIntoSight(repo, pathsOf((await diffTrees(repo, this.#first, tree)).files));
    for (const path of await this.untracked()) this.#sweep(path, isKept);
    this.#shown = undefined;
    return this.fillSubmodules(isKept);
  }

  /** Every file that the index lacks, ignored or not. A folder stands for all that it holds. */
  async untracked(): Promise<string[]> {
    return (await untrackedFiles(this.repo, '--directory')).map(withoutSlash);
  }

  /** Gives each submodule, or those among `paths`, the commit that the index names. It uses no network. */
  async fillSubmodules(isKept: Kept, paths?: readonly string[]): Promise<string[]> {
    const { root } = this.repo;
    const empty: string[] = [];
    for (const { path, commit } of existsSync(join(root, '.gitmodules')) ? await nestedRepositoriesIn(this.repo) : []) {
      if (!commit || (paths && !paths.includes(path))) continue;
      const original = repositoryAt(this.checkout, path);
      if (!original || !(await resolveCommit(original, commit))) {
        removeAll(join(root, path));
        mkdirSync(join(root, path), { recursive: true });
        if (original) empty.push(path);
        continue;
      }
      const place = { root: join(root, path), index: `${this.#index}-${digest(path, 8)}` };
      const inner = this.#submodules.get(path) ?? new Clone(original, place, PASSED_ON);
      this.#submodules.set(path, inner);
      const within = await inner.hold(commit, (each) => isKept(`${path}/${each}`));
      await inner.show({ commit });
      empty.push(...within.map((each) => `${path}/${each}`));
    }
    return empty;
  }

  /** Gives the user's submodules the commits that were made in these. Without them, nobody could check the work out. */
  async keepSubmoduleCommits(): Promise<void> {
    for (const [path, inner] of this.#submodules) {
      const own = repositoryAt(this.repo, path);
      const commit = own && (await readHead(own)).commit;
      if (!commit || commit === inner.#shown) continue;
      await inner.keepSubmoduleCommits();
      if (await resolveCommit(inner.checkout, commit)) continue;
      const fetch = ['fetch', '--quiet', '--no-tags', '--no-recurse-submodules', '--no-write-fetch-head'];
      const allowed = ['-c', 'protocol.file.allow=always'];
      await git(inner.checkout, [...allowed, ...fetch, '--', inner.repo.root, `HEAD:refs/ralph/commits/${commit}`]);
    }
  }

  /** Has the folder's own git stand on a commit, with the files staged. Its stashes last for as long as that commit does. */
  async show({ branch, commit }: Head): Promise<void> {
    const { config, refs } = await (this.#borrowed ??= borrow(this.checkout, this.passedOn));
    const { commonDir } = this.checkout;
    const at = (name: string): string => join(this.repo.root, '.git', name);
    const stash = ['refs/stash', 'logs/refs/stash'].map((name) => [name, readIfPresent(at(name))] as const);
    const keepsStash = this.#shown === commit && stash.every(([, bytes]) => bytes) && lookAt(at(''))?.isDirectory();
    // All else is made anew, so that nothing is written through a link that was left there.
    const stays = keepsStash && lookAt(at('objects'))?.isDirectory() ? 'objects' : undefined;
    if (!stays) removeAll(at(''));
    else for (const { name } of entriesOf(at(''))) removeAll(at(name === stays ? 'objects/info' : name));

    const files = new Map<string, string | Buffer | undefined>([
      ['HEAD', branch ? `ref: ${branch}\n` : commit ? `${commit}\n` : 'ref: refs/heads/main\n'],
      ['config', config],
      ['packed-refs', refs],
      ['objects/info/alternates', `${join(commonDir, 'objects')}\n`],
      [CLONE_MARK, `${this.checkout.root}\n`],
      ...(branch && commit ? [[branch, `${commit}\n`] as const] : []),
      ...(stays ? stash : []),
    ]);
    mkdirSync(at('refs'), { recursive: true });
    for (const [name, content = ''] of files) {
      mkdirSync(dirname(at(name)), { recursive: true });
      writeFileSync(at(name), content);
    }
    for (const name of COPIED.filter((each) => existsSync(join(commonDir, each))))
      cpSync(join(commonDir, name), at(name), { recursive: true, dereference: true });
    copyIndex(this.#index, at('index'));
    await this.#overlookEncrypted(at('index'));
    this.#shown = commit;
  }

  /** The folder's own git gets no key of git-crypt's. Were it to restore such a file, it would write it encrypted. */
  async #overlookEncrypted(index: string): Promise<void> {
    const keys = entriesOf(join(this.checkout.gitDir, 'git-crypt', 'keys'));
    if (keys.length === 0) return;
    const patterns = keys.map(({ name }) => `:(attr:filter=git-crypt${name === 'default' ? '' : `-${name}`})`);
    const options = { input: (await trackedFiles(this.repo, patterns)).join('\0'), env: { GIT_INDEX_FILE: index } };
    await git(this.repo, ['update-index', '--skip-worktree', '-z', '--stdin'], options);
  }

  /** Through such a link, an agent or a check would read and write the user's own files. */
  async #refuseLinksToCheckout(): Promise<void> {
    for (const entry of fields(await git(this.repo, ['ls-files', '-z', '--stage']))) {
      if (!entry.startsWith('120000')) continue;
      const path = entry.slice(entry.indexOf('\t') + 1);
      const link = join(this.repo.root, path);
      const target = lookAt(link)?.isSymbolicLink() ? readlinkSync(link) : '';
      if (isAbsolute(target) && isInside(this.checkout.root, withoutLinks(target)))
        throw new RalphError(`The link ${path} leads to ${target}, in your checkout.`, 'Make it relative, and commit.');
    }
  }

  #sweep(path: string, isKept: Kept): void {
    const [file, kept] = [join(this.repo.root, path), isKept(path)];
    if (kept === 'some within' && lookAt(file)?.isDirectory())
      for (const { name } of entriesOf(file)) this.#sweep(`${path}/${name}`, isKept);
    else if (kept !== true) removeAll(file);
  }
}

/** Branches and tags are copied, since tools compare with `origin/main` and take a version from a tag. */
async function borrow(checkout: Repo, passedOn: string): Promise<{ config: string; refs: string }> {
  const [settings = '', refs] = await Promise.all([
    answer(checkout, ['config', '-z', '--get-regexp', passedOn]),
    git(checkout, ['for-each-ref', '--format=%(objectname) %(refname)', 'refs/heads', 'refs/remotes', 'refs/tags']),
  ]);
  const lines = fields(settings).map((setting) => {
    const [key = '', ...value] = setting.split('\n');
    if (/^\w+\.git-crypt/.test(key)) return '';
    // Git must know that objects may be missing, and has nowhere to fetch them from.
    if (key.startsWith('remote.')) return '[extensions]\n\tpartialClone = none\n';
    const [section, ...rest] = key.split('.');
    const name = rest.pop();
    const heading = rest.length > 0 ? `${section} ${JSON.stringify(rest.join('.'))}` : section;
    return `[${heading}]\n\t${name}${value.length > 0 ? ` = ${JSON.stringify(value.join('\n'))}` : ''}\n`;
  });
  const version = settings.includes('extensions.objectformat') ? 1 : 0;
  const own = `[core]\n\trepositoryformatversion = ${version}\n\tbare = false\n[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n`;
  return { config: own + lines.join(''), refs: refs && `${refs}\n` };
}
