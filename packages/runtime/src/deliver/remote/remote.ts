import { RalphError } from '../../errors.js';
import { ATTEMPTS, LOCAL_ONLY } from '../../git/attempts.js';
import { answer, git, tryGit, type Repo } from '../../git/git.js';
import { isAncestor } from '../../git/head.js';
import type { Launcher } from '../../process/launcher.js';
import { PUSH_TOKEN } from '../../process/push-token.js';
import { listSome } from '../../text/words.js';
import type { PrePush } from '../destination.js';
import { gitOnline, type Connection, type RemoteReply } from './git.js';
import { transferLfs } from './lfs.js';
import type { Target } from './target.js';
import { barredWorkflow, MOVED_WORKFLOWS, withWorkflowsAside } from './workflows.js';

export interface RemoteSetup {
  repo: Repo;
  launcher: Launcher;
  target: Target;
  /** Names the plan in attempt refs. */
  id: string;
  /** Aborts when the run begins to stop, after which nothing is tried twice. */
  stopping: AbortSignal;
  pause(ms: number, why: string): Promise<unknown>;
  warn(message: string): void;
}

/** The pauses before a command that could not reach the remote is tried again. */
const PAUSES_MS = [1000, 5000, 20_000];
const NO_ACCESS = /Authentication failed|could not read Username|Permission .*denied|error: 40[13]\b/i;
const NO_REPOSITORY = /not appear to be a git repository|repository .*not found/i;
const REFUSED = /\[(remote )?rejected\]|failed to push some refs/;
/** Another push had the branch at that instant. */
const BUSY = /cannot lock ref|failed to (lock|update ref)|fetch first|incorrect old value/;

const FETCH = ['fetch', '--quiet', '--no-tags', '--no-recurse-submodules', '--no-write-fetch-head'];
const PUSH = ['push', '--porcelain', '--no-follow-tags', '--no-recurse-submodules'];

/** One branch of a remote, and the attempts that are kept there. No refspec here can force. */
export class Remote {
  /** Such as `origin/main`. */
  readonly name: string;
  readonly target: Target;
  readonly #setup: RemoteSetup;
  readonly #connection: Connection;
  readonly #ref: string;
  /** The attempts that the remote has, or has refused. */
  readonly #offered = new Set<string>();
  /** As it was last seen. */
  #tip: string | undefined;

  constructor(setup: RemoteSetup) {
    const { repo, launcher, target, stopping } = setup;
    this.name = `${target.remote}/${target.branch}`;
    this.target = target;
    this.#setup = setup;
    this.#connection = { repo, launcher, urls: target.urls, stopping };
    this.#ref = `refs/heads/${target.branch}`;
  }

  /** The branch's commit, fetched. Undefined where the remote has no such branch yet. */
  async tip(): Promise<string | undefined> {
    const { repo, target, warn } = this.#setup;
    const tip = (this.#tip = (await this.#list(this.#ref)).get(this.#ref));
    if (tip === undefined) return undefined;
    // Whatever keeps git from reading the commit here, a fetch is the remedy.
    const isHere = (await tryGit(repo, ['rev-list', '--quiet', '--objects', tip, '--not', '--all'])).ok;
    if (!isHere) await this.#withRetries([...FETCH, '--', target.remote, this.#ref]);
    if (!isHere && repo.env[PUSH_TOKEN])
      await transferLfs(this.#connection, 'fetch', target.remote, [tip]).catch(({ message }: Error) => warn(message));
    return tip;
  }

  /** The names of the remote's branches that match a pattern. */
  async branchesLike(pattern: string): Promise<string[]> {
    return [...(await this.#list(`refs/heads/${pattern}`)).keys()].map((ref) => ref.replace('refs/heads/', ''));
  }

  /** Makes a commit the branch's tip. False where the branch has gained commits that this one lacks. */
  async push(commit: string, prePush?: PrePush): Promise<boolean> {
    const { repo, target } = this.#setup;
    // With a token, this is a runner, on which nobody has installed hooks on purpose.
    if (prePush && !repo.env[PUSH_TOKEN]) await this.#ask(prePush, commit);
    await this.#pushAttempts();
    await transferLfs(this.#connection, 'push', target.remote, [commit]);
    for (let tries = 0; ; tries++) {
      const reply = await gitOnline(this.#connection, [...PUSH, '--', target.remote, `${commit}:${this.#ref}`]);
      if (reply.ok) this.#tip = commit;
      if (reply.ok) return true;
      // Only the remote knows: a connection can break after the push has arrived.
      const tip = await this.tip();
      if (tip !== undefined && (await isAncestor(repo, commit, tip))) return true;
      if (tip !== undefined && !(await isAncestor(repo, tip, commit))) return false;
      if (REFUSED.test(reply.said) && !BUSY.test(reply.said))
        throw barredWorkflow(reply.said) ?? (await this.#refusal(reply, commit));
      await this.#beforeRetry(reply, tries);
    }
  }

  /** Fails where this user may not push at all, which is better known before an agent has been paid. */
  async checkAccess(commit: string): Promise<void> {
    const args = [...PUSH, '--dry-run', '--', this.#setup.target.remote, `${commit}:${this.#ref}`];
    const reply = await gitOnline(this.#connection, args);
    if (!reply.ok && NO_ACCESS.test(reply.said)) throw this.#unreachable(reply);
  }

  /** Fetches the attempts that other machines have parked, which a clone leaves out. */
  async fetchAttempts(): Promise<void> {
    const { target, warn } = this.#setup;
    const there = [...(await this.#list(`${ATTEMPTS}*`)).keys()];
    for (const ref of there) this.#offered.add(ref);
    const here = new Set(await this.#attemptsUnder(ATTEMPTS));
    const missing = there.filter((ref) => ref.startsWith(ATTEMPTS) && !ref.endsWith(LOCAL_ONLY) && !here.has(ref));
    if (missing.length === 0) return;
    // An attempt needs its base, and none of the history below that.
    const depth = (await this.#isShallow()) ? ['--depth=2'] : [];
    const input = missing.map((ref) => `${ref}:${ref}\n`).join('');
    const { ok, said } = await gitOnline(this.#connection, [...FETCH, ...depth, '--stdin', '--', target.remote], input);
    if (!ok) warn(`The parked attempts could not be fetched from ${target.remote}:\n${said}`);
  }

  /** Lengthens a shallow clone's history until it is enough, or whole. */
  async deepen(isEnough: () => Promise<boolean>): Promise<void> {
    for (const step of ['--deepen=32', '--deepen=256', '--deepen=2048', '--unshallow']) {
      if (!(await this.#isShallow()) || (await isEnough())) return;
      await this.#withRetries([...FETCH, step, '--', this.#setup.target.remote, this.#ref]);
    }
  }

  /** The hook has its say before anything leaves the machine. It is not told a password that the address holds. */
  async #ask(prePush: PrePush, commit: string): Promise<void> {
    const { remote, urls } = this.target;
    const url = (urls.at(-1) ?? '').replace(/(?<=^https?:\/\/)[^/]*@/, '');
    const said = await prePush({ commit, remote, url, ref: this.#ref, tip: this.#tip ?? '0'.repeat(commit.length) });
    if (said === undefined) return;
    throw new RalphError(
      `The pre-push hook refused the push to ${this.name}:\n${said}`,
      'Fix what it reports, then run again.',
    );
  }

  /** They go ahead of the commit whose state names them. A remote that takes no such refs still gets the commit. */
  async #pushAttempts(): Promise<void> {
    const { id, target, warn } = this.#setup;
    const parked = await this.#attemptsUnder(`${ATTEMPTS}${id}/`);
    const unsent = parked.filter((ref) => !ref.endsWith(LOCAL_ONLY) && !this.#offered.has(ref));
    if (unsent.length === 0) return;
    await transferLfs(this.#connection, 'push', target.remote, unsent).catch(({ message }: Error) => warn(message));
    const { ok, said, stdout } = await this.#withRetries([...PUSH, '--', target.remote, ...unsent], REFUSED);
    for (const ref of unsent) this.#offered.add(ref);
    if (ok) return;
    const barred = barredWorkflow(said) ? (stdout.match(/(?<=^!\t)[^:]+/gm) ?? []) : [];
    for (const ref of barred) await this.#pushWithoutWorkflows(ref);
    if (barred.length === 0) warn(`${listSome(unsent)} could not be pushed to ${target.remote}:\n${said}`);
  }

  /** The machine may be a runner that is about to vanish, with the only copy. */
  async #pushWithoutWorkflows(attempt: string): Promise<void> {
    const { repo, target, warn } = this.#setup;
    const ref = `${attempt}-workflows-aside`;
    if (this.#offered.has(ref)) return;
    const refspec = `${await withWorkflowsAside(repo, attempt)}:${ref}`;
    const { ok, said } = await this.#withRetries([...PUSH, '--', target.remote, refspec], REFUSED);
    const result = ok ? `It is kept there as ${ref}, with its workflows in ${MOVED_WORKFLOWS}.` : said;
    warn(`${target.remote} does not take the workflows in ${attempt}. ${result}`);
  }

  /** The machine may be a runner that is about to vanish, so the remote is asked to keep the commit as an attempt. */
  async #refusal({ said }: RemoteReply, commit: string): Promise<RalphError> {
    const { id, target } = this.#setup;
    const ref = `${ATTEMPTS}${id}/unpushed-${commit.slice(0, 7)}`;
    const { ok: kept } = await gitOnline(this.#connection, [...PUSH, '--', target.remote, `${commit}:${ref}`]);
    return new RalphError(
      `The push to ${this.name} was refused:\n${said}${kept ? `\n${target.remote} keeps the commit as ${ref}.` : ''}`,
      'If the branch is protected, use --pr to open a pull request, as the workflow of "nx g ralph:ci --pull-request" ' +
        'does. Otherwise fix the cause, and run again.',
    );
  }

  async #list(pattern: string): Promise<Map<string, string>> {
    const { stdout } = await this.#withRetries(['ls-remote', '--refs', '--', this.#setup.target.remote, pattern]);
    return new Map([...stdout.matchAll(/^(\w+)\t(\S+)$/gm)].map(([, commit = '', ref = '']) => [ref, commit]));
  }

  /** Tries until the command works, or fails with what is an `expected` answer. */
  async #withRetries(args: readonly string[], expected?: RegExp): Promise<RemoteReply> {
    for (let tries = 0; ; tries++) {
      const reply = await gitOnline(this.#connection, args);
      if (reply.ok || expected?.test(reply.said)) return reply;
      await this.#beforeRetry(reply, tries);
    }
  }

  async #beforeRetry(reply: RemoteReply, tries: number): Promise<void> {
    const { stopping, pause, target } = this.#setup;
    const ms = PAUSES_MS[tries];
    if (ms === undefined || stopping.aborted || NO_ACCESS.test(reply.said) || NO_REPOSITORY.test(reply.said))
      throw this.#unreachable(reply);
    await pause(ms, `Git could not reach ${target.remote}.`);
  }

  #unreachable({ said }: RemoteReply): RalphError {
    const { remote } = this.#setup.target;
    return NO_ACCESS.test(said)
      ? new RalphError(
          `${remote} denies access:\n${said}`,
          `Give git credentials that may push, or put a token in ${PUSH_TOKEN}. Then run again.`,
        )
      : new RalphError(
          `Git could not reach ${remote}:\n${said}`,
          `Run again when "git fetch ${remote}" works, or go on without --push.`,
        );
  }

  async #attemptsUnder(prefix: string): Promise<string[]> {
    return (await answer(this.#setup.repo, ['for-each-ref', '--format=%(refname)', prefix]))?.split('\n') ?? [];
  }

  async #isShallow(): Promise<boolean> {
    return (await git(this.#setup.repo, ['rev-parse', '--is-shallow-repository'])) === 'true';
  }
}
