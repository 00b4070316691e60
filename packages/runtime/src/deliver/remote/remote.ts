import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { RalphError } from '../../errors.js';
import { ATTEMPTS, LOCAL_ONLY } from '../../git/attempts.js';
import { git, tryGit, withSettings, type Repo } from '../../git/git.js';
import { isAncestor, listRefs } from '../../git/head.js';
import { readCommits, WITH_PATHS, type RalphCommit } from '../../git/history.js';
import { gitWithinLimits, type GitOutcome } from '../../git/launch.js';
import type { Env } from '../../process/start.js';
import type { Session } from '../../session/session.js';
import { listSome } from '../../text/words.js';
import { belongsToAnyLoop } from '../../workspace/own-files.js';
import type { PrePush } from '../destination.js';
import { DRAFT_SUBJECT } from '../merge.js';
import type { Target } from './target.js';
import { barredWorkflow, MOVED_WORKFLOWS, withWorkflowsAside } from './workflows.js';
import { PUSH_TOKEN } from '../../process/push-token.js';

/** The pauses before a command that could not reach the remote is tried again. */
const PAUSES_MS = [1000, 5000, 20_000];
const NO_ACCESS = /Authentication failed|could not read Username|Permission .*denied|error: 40[13]\b/i;
const NO_REPOSITORY = /not appear to be a git repository|repository .*not found/i;
const REFUSED = /\[(remote )?rejected\]|failed to push some refs/;
/** Another push had the branch at that instant. */
const BUSY = /cannot lock ref|failed to (lock|update ref)|fetch first|incorrect old value/;

const FIX_IT = 'Fix what it reports, then run again.';

const FETCH = ['fetch', '--quiet', '--no-tags', '--no-recurse-submodules', '--no-write-fetch-head'];
const PUSH = ['push', '--porcelain', '--no-follow-tags', '--no-recurse-submodules'];

/** One branch of a remote, and the attempts that are kept there. No refspec here can force. */
export class Remote {
  /** Such as `origin/main`. */
  readonly name: string;
  readonly #ref: string;
  /** The attempts that the remote has, or is not to get. */
  readonly #settled = new Set<string>();
  /** As it was last seen. */
  #tip: string | undefined;

  /** Once the session's signal aborts, nothing is tried twice. `id` names the plan in refs. */
  constructor(
    readonly session: Pick<Session, 'launcher' | 'signal' | 'wait' | 'warn'>,
    readonly repo: Repo,
    readonly target: Target,
    readonly id = '',
  ) {
    this.name = `${target.remote}/${target.branch}`;
    this.#ref = `refs/heads/${target.branch}`;
  }

  /** The branch's commit, fetched. Undefined where the remote has no such branch yet. */
  async tip(): Promise<string | undefined> {
    const { repo, session } = this;
    const tip = (this.#tip = (await this.#list(this.#ref)).get(this.#ref));
    // Whatever keeps git from reading the commit here, a fetch is the remedy.
    if (!tip || (await tryGit(repo, ['rev-list', '--quiet', '--objects', tip, '--not', '--all'])).ok) return tip;
    await this.#withRetries(FETCH, [this.#ref]);
    if (repo.env[PUSH_TOKEN])
      await this.#transferLfs('fetch', [tip]).catch(({ message }: Error) => session.warn(message));
    return tip;
  }

  /** The names of the remote's branches that match a pattern. */
  async branchesLike(pattern: string): Promise<string[]> {
    return [...(await this.#list(`refs/heads/${pattern}`)).keys()].map((ref) => ref.replace('refs/heads/', ''));
  }

  /** Makes a commit the branch's tip. False where the branch has gained commits that this one lacks. */
  async push(commit: string, prePush?: PrePush): Promise<boolean> {
    const { repo } = this;
    // With a token, this is a runner, on which nobody has installed hooks on purpose.
    if (prePush && !repo.env[PUSH_TOKEN]) await this.#ask(prePush, commit);
    await this.#pushAttempts(commit);
    await this.#transferLfs('push', [commit]);
    for (let tries = 0; ; tries++) {
      const { failure } = await this.#git(PUSH, [`${commit}:${this.#ref}`]);
      if (failure === undefined) this.#tip = commit;
      if (failure === undefined) return true;
      // Only the remote knows: a connection can break after the push has arrived.
      const tip = await this.tip();
      if (tip !== undefined && (await isAncestor(repo, commit, tip))) return true;
      if (tip !== undefined && !(await isAncestor(repo, tip, commit))) return false;
      if (REFUSED.test(failure) && !BUSY.test(failure))
        throw barredWorkflow(failure) ?? (await this.#refusal(failure, commit));
      await this.#beforeRetry(failure, tries);
    }
  }

  /** Fails where this user may not push at all, which is better known before an agent has been paid. */
  async checkAccess(commit: string): Promise<void> {
    const { failure = '' } = await this.#git([...PUSH, '--dry-run'], [`${commit}:${this.#ref}`]);
    this.#raiseIfDenied(failure);
  }

  /** Fetches the attempts that other machines have parked, which a clone leaves out. */
  async fetchAttempts(): Promise<void> {
    const { repo, target, session } = this;
    const there = [...(await this.#list(`${ATTEMPTS}*`)).keys()];
    for (const ref of there) this.#settled.add(ref);
    const here = new Set(await listRefs(repo, ATTEMPTS));
    const missing = there.filter((ref) => ref.startsWith(ATTEMPTS) && !ref.endsWith(LOCAL_ONLY) && !here.has(ref));
    if (missing.length === 0) return;
    // An attempt needs its base, and none of the history below that.
    const depth = (await this.#isShallow()) ? ['--depth=2'] : [];
    const refspecs = missing.map((ref) => `${ref}:${ref}\n`).join('');
    const { failure } = await this.#git([...FETCH, ...depth, '--stdin'], [], refspecs);
    if (failure !== undefined)
      session.warn(`The parked attempts could not be fetched from ${target.remote}:\n${failure}`);
  }

  /** Lengthens a shallow clone's history until it is enough, or whole. */
  async deepen(isEnough: () => Promise<boolean>): Promise<void> {
    for (const step of ['--deepen=32', '--deepen=256', '--deepen=2048', '--unshallow']) {
      if (!(await this.#isShallow()) || (await isEnough())) return;
      await this.#withRetries([...FETCH, step], [this.#ref]);
    }
  }

  /** The hook runs before anything leaves the machine. It is not told a password that the address holds. */
  async #ask(prePush: PrePush, commit: string): Promise<void> {
    const { remote, urls } = this.target;
    const url = (urls.at(-1) ?? '').replace(/(?<=^https?:\/\/)[^/]*@/, '');
    const said = await prePush({ commit, remote, url, ref: this.#ref, tip: this.#tip ?? '0'.repeat(commit.length) });
    if (said !== undefined)
      throw new RalphError(`The pre-push hook refused the push to ${this.name}:\n${said}`, FIX_IT);
  }

  /** They go ahead of the commit whose state names them. A remote that takes no such refs still gets the commit. */
  async #pushAttempts(commit: string): Promise<void> {
    const { repo, id, target, session } = this;
    const unsent: string[] = [];
    for (const ref of await listRefs(repo, `${ATTEMPTS}${id}/`)) {
      if (ref.endsWith(LOCAL_ONLY) || this.#settled.has(ref)) continue;
      this.#settled.add(ref);
      // It would take along the commits on which it was made, even those that the user has dropped since.
      if ((await usersCommits(repo, `${ref}^`, commit)).length === 0) unsent.push(ref);
    }
    if (unsent.length === 0) return;
    await this.#transferLfs('push', unsent).catch(({ message }: Error) => session.warn(message));
    const { failure, stdout } = await this.#withRetries(PUSH, unsent, REFUSED);
    if (failure === undefined) return;
    const barred = barredWorkflow(failure) ? (stdout.match(/(?<=^!\t)[^:]+/gm) ?? []) : [];
    for (const ref of barred) await this.#pushWithoutWorkflows(ref);
    if (barred.length === 0) session.warn(`${listSome(unsent)} could not be pushed to ${target.remote}:\n${failure}`);
  }

  /** The machine may be a runner that is about to vanish, with the only copy. */
  async #pushWithoutWorkflows(attempt: string): Promise<void> {
    const { repo, target, session } = this;
    const ref = `${attempt}-workflows-aside`;
    if (this.#settled.has(ref)) return;
    const { failure } = await this.#withRetries(PUSH, [`${await withWorkflowsAside(repo, attempt)}:${ref}`], REFUSED);
    const result = failure ?? `It is kept there as ${ref}, with its workflows in ${MOVED_WORKFLOWS}.`;
    session.warn(`${target.remote} does not take the workflows in ${attempt}. ${result}`);
  }

  /** The machine may be a runner that is about to vanish, so the remote is asked to keep the commit as an attempt. */
  async #refusal(said: string, commit: string): Promise<RalphError> {
    const ref = `${ATTEMPTS}${this.id}/unpushed-${commit.slice(0, 7)}`;
    const { failure } = await this.#git(PUSH, [`${commit}:${ref}`]);
    const kept = failure === undefined ? `\n${this.target.remote} keeps the commit as ${ref}.` : '';
    return new RalphError(
      `The push to ${this.name} was refused:\n${said}${kept}`,
      'If the branch is protected, use --pr to open a pull request, as the workflow of "nx g ralph:ci --pull-request" ' +
        'does. Otherwise fix the cause, and run again.',
    );
  }

  /** Git LFS would upload from a hook, which Ralph's pushes skip, and download in a checkout, which has no token. */
  async #transferLfs(direction: 'push' | 'fetch', commits: readonly string[]): Promise<void> {
    // Git LFS makes this folder when it first handles a file.
    if (!existsSync(join(this.repo.commonDir, 'lfs'))) return;
    const { failure } = await this.#git(['lfs', direction], commits);
    if (failure === undefined || failure.includes("'lfs' is not a git command")) return;
    const way = direction === 'push' ? 'upload to' : 'download from';
    throw new RalphError(`Git LFS could not ${way} ${this.target.remote}:\n${failure}`, FIX_IT);
  }

  async #list(pattern: string): Promise<Map<string, string>> {
    const { stdout } = await this.#withRetries(['ls-remote', '--refs'], [pattern]);
    return new Map([...stdout.matchAll(/^(\w+)\t(\S+)$/gm)].map(([, commit = '', ref = '']) => [ref, commit]));
  }

  /** It runs no hook, never asks a question, and never hangs for ever. */
  #git(command: readonly string[], refs: readonly string[], input = ''): Promise<GitOutcome> {
    const { repo, session, target } = this;
    // A file monitor is a program that the repository names, and would inherit the token.
    const args = ['-c', 'core.fsmonitor=false', ...command, '--', target.remote, ...refs];
    return gitWithinLimits({ ...repo, env: withToken(repo.env, target.urls) }, session, {
      purpose: 'remote',
      args,
      input,
    });
  }

  /** Tries until the command works, or fails with what is an `expected` answer. */
  async #withRetries(command: readonly string[], refs: readonly string[], expected?: RegExp): Promise<GitOutcome> {
    for (let tries = 0; ; tries++) {
      const reply = await this.#git(command, refs);
      if (reply.failure === undefined || expected?.test(reply.failure)) return reply;
      await this.#beforeRetry(reply.failure, tries);
    }
  }

  async #beforeRetry(said: string, tries: number): Promise<void> {
    const { session, target } = this;
    const [ms, problem] = [PAUSES_MS[tries], `Git could not reach ${target.remote}`];
    const remedy = `Run again when "git fetch ${target.remote}" works, or go on without --push.`;
    this.#raiseIfDenied(said);
    if (ms === undefined || session.signal.aborted || NO_REPOSITORY.test(said))
      throw new RalphError(`${problem}:\n${said}`, remedy);
    await session.wait(ms, { reason: 'back-off', message: `${problem}.` });
  }

  #raiseIfDenied(said: string): void {
    if (!NO_ACCESS.test(said)) return;
    throw new RalphError(
      `${this.target.remote} denies access:\n${said}`,
      `Give git credentials that may push, or put a token in ${PUSH_TOKEN}. Then run again.`,
    );
  }

  async #isShallow(): Promise<boolean> {
    return (await git(this.repo, ['rev-parse', '--is-shallow-repository'])) === 'true';
  }
}

/**
 * The user's commits in `head` that neither a remote nor `tip` has. They are theirs to publish, unless they hold only
 * plans, which Ralph would commit and push anyway. A merge that Ralph has drafted joins two commits of the remote.
 */
export async function usersCommits(repo: Repo, head: string, tip?: string): Promise<RalphCommit[]> {
  const unpushed = await readCommits(repo, [...WITH_PATHS, head, '--not', '--remotes', ...(tip ? [tip] : [])]);
  if (unpushed[0]?.subject === DRAFT_SUBJECT) return [];
  const named = new Map<string, string[]>();
  const isWork = (path: string): boolean => !belongsToAnyLoop(repo.root, path, named);
  return unpushed.filter(({ kind, parents, paths }) => !kind && (parents.length === 0 || paths.some(isWork)));
}

/** Configuration for one process and these addresses alone, so that the token is in no file and on no command line. */
function withToken(env: Env, urls: readonly string[]): Env {
  const token = env[PUSH_TOKEN]?.trim();
  if (!token) return env;
  const basic = Buffer.from(token.includes(':') ? token : `x-access-token:${token}`).toString('base64');
  // A key ends at its first equals sign.
  const headers = urls
    .filter((url) => /^https?:\/\//.test(url))
    .map((url) => `http.${url.replaceAll('=', '%3D')}.extraHeader`);
  // An empty value drops what is configured already, such as the header that a checkout has stored.
  const settings = headers.flatMap((key): [string, string][] => [
    [key, ''],
    [key, `Authorization: Basic ${basic}`],
    ['credential.helper', ''],
  ]);
  return withSettings(env, settings);
}
