import { cpSync, existsSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { COMMIT, launchGit, type GitOutcome } from '../git/commit.js';
import type { Repo } from '../git/git.js';
import { readHead } from '../git/head.js';
import { hasHook, hooksFolder } from '../git/hooks.js';
import { snapshot } from '../git/tree.js';
import { withPrivateIndex } from '../git/view.js';
import { withDeadline } from '../process/deadline.js';
import type { Session } from '../session/session.js';
import { isInside } from '../text/files.js';
import { CheckTree, type Subject } from './check-tree.js';
import type { Needs } from './packages/supplies.js';
import { takeSlot } from './slots.js';

const COMMIT_HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit'];

/** What the commit-msg hook says against a message, if anything. */
export type Objection = (message: string) => Promise<string | undefined>;

/** The user's commit hooks. They run in the check tree, on a commit that is made there only for them. */
export class CommitHooks {
  readonly #session: Session;
  readonly #checkout: Repo;
  readonly #tree: CheckTree;
  readonly #limitMs: number;
  #folder: Promise<string> | undefined;

  constructor(session: Session, checkout: Repo, tree: CheckTree, limitMs: number) {
    this.#session = session;
    this.#checkout = checkout;
    this.#tree = tree;
    this.#limitMs = limitMs;
  }

  /** Commits with the first of some messages that is accepted. Returns it and the tree, as the hooks have left them. */
  async run(
    subject: Subject,
    messages: readonly string[],
  ): Promise<{ tree: string; message: string; failure?: string }> {
    const { tree } = subject;
    if (!(await this.#has(subject, ...COMMIT_HOOKS))) return { tree, message: messages[0] ?? '' };
    const objection: Objection = (each) => this.objection(subject, each);
    const message = (await firstAccepted(objection, messages.slice(0, -1))) ?? messages.at(-1) ?? '';
    const { result, tree: left } = await this.#tree.rewrite(subject, async () => {
      await this.#install();
      const made = await this.#git([...COMMIT, '--no-gpg-sign'], message);
      return made.failure === undefined ? this.#git(['cat-file', 'commit', 'HEAD']) : made;
    });
    return { tree: left, message: result.stdout.slice(result.stdout.indexOf('\n\n') + 2), failure: result.failure };
  }

  async objection(subject: Subject, message: string): Promise<string | undefined> {
    if (!(await this.#has(subject, 'commit-msg'))) return undefined;
    const { failure } = await this.#tree.run(subject, async () => {
      await this.#install();
      writeFileSync(join(this.#tree.root, '.git', 'COMMIT_EDITMSG'), message);
      return this.#git(['hook', 'run', '--ignore-missing', 'commit-msg', '--', '.git/COMMIT_EDITMSG']);
    });
    // Before 2.36 git cannot run a hook alone; the first real commit then meets it.
    return failure?.includes("'hook' is not a git command") ? undefined : failure;
  }

  async #has(subject: Subject, ...names: string[]): Promise<boolean> {
    const { path, isInTree } = await this.#where();
    const look = async (): Promise<boolean> => names.some((name) => existsSync(join(path, name)));
    return isInTree ? this.#tree.read(subject, look) : look();
  }

  /** A folder of hooks in the checkout is the check tree's own there. */
  async #where(): Promise<{ path: string; isInTree: boolean }> {
    const { root, commonDir } = this.#checkout;
    const folder = await (this.#folder ??= hooksFolder(this.#checkout));
    const isInTree = isInside(root, folder) && !isInside(commonDir, folder);
    return { path: isInTree ? join(this.#tree.root, relative(root, folder)) : folder, isInTree };
  }

  /** Hooks in git's folder are copied, so that a link or a path that leads out of there ends in the check tree. */
  async #install(): Promise<void> {
    const { path } = await this.#where();
    const gitDir = join(this.#tree.root, '.git');
    const isCopied = isInside(this.#checkout.commonDir, path);
    if (isCopied) cpSync(path, join(gitDir, 'hooks'), { recursive: true, verbatimSymlinks: true });
    const setting = `[core]\n\thooksPath = ${JSON.stringify(isCopied ? join(gitDir, 'hooks') : path)}\n`;
    writeFileSync(join(gitDir, 'config'), setting, { flag: 'a' });
  }

  #git(args: string[], input?: string): Promise<GitOutcome> {
    const { launcher, signal } = this.#session;
    const identity = Object.entries(this.#checkout.env).filter(([name]) => /^GIT_(AUTHOR|COMMITTER)_/.test(name));
    const env = { ...Object.fromEntries(identity), ...this.#tree.env };
    const call = { purpose: 'commit', args, cwd: this.#tree.root, env, input } as const;
    return launchGit(launcher, { ...call, signal: withDeadline(signal, this.#limitMs) });
  }
}

/** Asks the commit-msg hook about messages, outside a lane. Where there is no such hook, it prepares no tree. */
export async function withMessageHook<T>(
  session: Session,
  checkout: Repo,
  needs: Needs,
  use: (objection: Objection) => Promise<T>,
): Promise<T> {
  if (!(await hasHook(checkout, 'commit-msg'))) return use(async () => undefined);
  const slot = await takeSlot(session, checkout);
  try {
    // The hook's settings may be as new as the plan, and in no commit yet.
    const tree = await snapshot(withPrivateIndex(checkout, join(slot.folder, 'checkout.index')));
    const subject = { tree, head: await readHead(checkout) };
    const checkTree = await CheckTree.open(session, checkout, slot, { ...needs, usesNx: false });
    const hooks = new CommitHooks(session, checkout, checkTree, needs.installMs);
    return await use((message) => hooks.objection(subject, message));
  } finally {
    slot.release();
  }
}

export async function firstAccepted(objection: Objection, messages: readonly string[]): Promise<string | undefined> {
  for (const message of messages) if ((await objection(message)) === undefined) return message;
  return undefined;
}
