import { cpSync, existsSync, statSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { PrePush } from '../deliver/destination.js';
import { COMMIT } from '../git/commit.js';
import type { Repo } from '../git/git.js';
import { launchGit, TIME_LIMITS, type GitOutcome } from '../git/launch.js';
import { hooksFolder } from '../git/repo.js';
import { withDeadline, withGrace } from '../process/deadline.js';
import type { Session } from '../session/session.js';
import { system } from '../system/current.js';
import { isInside } from '../text/files.js';
import { shellWord } from '../text/words.js';
import { lendCheckTree, type CheckTree } from './check-tree.js';
import type { Needs } from './packages/supplies.js';
import type { Subject } from './tree.js';

const COMMIT_HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit'];

/** What the commit-msg hook says against a message, if anything. */
export type Objection = (message: string) => Promise<string | undefined>;

type Hooked = { tree: string; message: string; failure?: string; ms?: number };

/** The user's git hooks. They run in the check tree: those of a commit on one that is made there only for them. */
export class GitHooks {
  #folder: Promise<string> | undefined;

  constructor(
    private readonly session: Session,
    private readonly checkout: Repo,
    private readonly tree: CheckTree,
    private readonly limitMs: number,
  ) {}

  /** Commits with the first of some messages that is accepted. Returns it and the tree, as the hooks have left them. */
  async run(subject: Subject, messages: readonly string[]): Promise<Hooked> {
    const { tree } = subject;
    if (!(await this.#has(subject, ...COMMIT_HOOKS))) return { tree, message: messages[0] ?? '' };
    const began = this.session.clock.now();
    const objection: Objection = (each) => this.objection(subject, each);
    const message = (await firstAccepted(objection, messages.slice(0, -1))) ?? messages.at(-1) ?? '';
    const { result, tree: left } = await this.tree.rewrite(subject, async () => {
      await this.#install();
      const made = await this.#git([...COMMIT, '--no-gpg-sign'], message);
      return made.failure === undefined ? this.#git(['cat-file', 'commit', 'HEAD']) : made;
    });
    const written = result.stdout.slice(result.stdout.indexOf('\n\n') + 2);
    return { tree: left, message: written, failure: result.failure, ms: this.session.clock.now() - began };
  }

  /** What the pre-commit hook says against a tree, if anything. What it rewrites is thrown away. */
  async preCommit(subject: Subject): Promise<string | undefined> {
    if (!(await this.#has(subject, 'pre-commit'))) return undefined;
    return (await this.tree.run(subject, async () => this.#git(await this.#alone('pre-commit')))).failure;
  }

  async objection(subject: Subject, message: string): Promise<string | undefined> {
    if (!(await this.#has(subject, 'commit-msg'))) return undefined;
    const { failure } = await this.tree.run(subject, async () => {
      writeFileSync(join(this.tree.root, '.git', 'COMMIT_EDITMSG'), message);
      return this.#git([...(await this.#alone('commit-msg')), '.git/COMMIT_EDITMSG']);
    });
    return failure;
  }

  /** A run that is stopping still pushes its state, so the hook gets a moment for that. */
  readonly prePush: PrePush = async ({ commit, remote, url, ref, tip }) => {
    const [subject, stopping] = [{ tree: commit, head: { branch: ref, commit } }, this.session.signal];
    const input = `${commit} ${commit} ${ref} ${tip}\n`;
    const run = async (): Promise<GitOutcome> => {
      const args = [...(await this.#alone('pre-push')), remote, url];
      return withGrace(stopping, TIME_LIMITS.remote, (signal) => this.#git(args, input, signal));
    };
    try {
      return (await this.#has(subject, 'pre-push')) ? (await this.tree.run(subject, run)).failure : undefined;
    } catch (error) {
      if (!stopping.aborted) throw error;
      return 'The run stopped before the hook could start.';
    }
  };

  async #has(subject: Subject, ...names: string[]): Promise<boolean> {
    const { path, isInTree } = await this.#where();
    const look = async (): Promise<boolean> => names.some((name) => isHook(join(path, name)));
    return isInTree ? this.tree.read(subject, look) : look();
  }

  /** Git's arguments for running one hook. `git hook run` gives it no input before 2.40. */
  async #alone(name: string): Promise<string[]> {
    return ['-c', `alias.ralph-hook=!${shellWord(`${await this.#install()}/${name}`)}`, 'ralph-hook'];
  }

  /** A folder of hooks in the checkout is the check tree's own there. The checkout may lie inside its git folder. */
  async #where(): Promise<{ path: string; isInTree: boolean }> {
    const { root, commonDir } = this.checkout;
    const folder = await (this.#folder ??= hooksFolder(this.checkout));
    const isInTree = isInside(root, folder) && !(isInside(root, commonDir) && isInside(commonDir, folder));
    return { path: isInTree ? join(this.tree.root, relative(root, folder)) : folder, isInTree };
  }

  /** Hooks in git's folder are copied, so that a link or a path that leads out of there ends in the check tree. Returns their folder. */
  async #install(): Promise<string> {
    const { path } = await this.#where();
    const gitDir = join(this.tree.root, '.git');
    const folder = isInside(this.checkout.commonDir, path) ? join(gitDir, 'hooks') : path;
    if (folder !== path) cpSync(path, folder, { recursive: true, verbatimSymlinks: true });
    writeFileSync(join(gitDir, 'config'), `[core]\n\thooksPath = ${JSON.stringify(folder)}\n`, { flag: 'a' });
    return folder;
  }

  #git(args: string[], input?: string, signal = withDeadline(this.session.signal, this.limitMs)): Promise<GitOutcome> {
    const identity = Object.entries(this.checkout.env).filter(([name]) => /^GIT_(AUTHOR|COMMITTER)_/.test(name));
    // Ralph uploads the content of LFS files itself, from the repository that has the remote.
    const env = { ...Object.fromEntries(identity), ...this.tree.env, GIT_LFS_SKIP_PUSH: '1' };
    return launchGit(this.session.launcher, { purpose: 'commit', args, cwd: this.tree.root, env, input, signal });
  }
}

/** Lends a hook outside a lane. Where there is no such hook, it prepares no tree. */
export async function withHook<T>(
  session: Session,
  { checkout, needs, name }: { checkout: Repo; needs: Needs; name: 'commit-msg' | 'pre-push' },
  use: (hooks: { objection: Objection; prePush?: PrePush }) => Promise<T>,
): Promise<T> {
  if (!isHook(join(await hooksFolder(checkout), name))) return use({ objection: async () => undefined });
  // The hook's settings may be as new as the plan, and in no commit yet.
  const { tree, subject, release } = await lendCheckTree(session, checkout, { ...needs, usesNx: false });
  const hooks = new GitHooks(session, checkout, tree, needs.installMs);
  return use({ objection: (message) => hooks.objection(subject, message), prePush: hooks.prePush }).finally(release);
}

export async function firstAccepted(objection: Objection, messages: readonly string[]): Promise<string | undefined> {
  for (const message of messages) if ((await objection(message)) === undefined) return message;
  return undefined;
}

/** Git passes over a hook that is not executable. Windows has no such mark. */
function isHook(path: string): boolean {
  return existsSync(path) && (!system.posixFiles || (statSync(path).mode & 0o111) !== 0);
}
