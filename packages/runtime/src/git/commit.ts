import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { RalphError } from '../errors.js';
import { withGrace } from '../process/deadline.js';
import { Excerpt } from '../process/excerpt.js';
import type { Launcher } from '../process/launcher.js';
import { stream } from '../process/stream.js';
import { clip, plain } from '../text/words.js';
import { answer, tryGitPatiently, gitError, type Repo } from './git.js';
import { hasHook, runHooksApart } from './hooks.js';
import { despiteLocks } from './locks.js';
import { NO_HOOKS } from './repo.js';
import { gitEnvironment } from './settings.js';
import { emptyTree, stage } from './tree.js';

/** Git writes this variable into the reflog, which later tells a dead run's commits from the user's. */
export const REFLOG_MARK = { GIT_REFLOG_ACTION: 'ralph' } as const;

/** Housekeeping would detach itself, only to be ended with the commit's other processes. */
const COMMIT = ['-c', 'gc.auto=0', '-c', 'maintenance.auto=false', 'commit', '-q', '--allow-empty'];
const MESSAGE_FROM_INPUT = ['--cleanup=whitespace', '--file=-'];

/** Time to type a passphrase, and in a run that is stopping, to touch a key. */
const SIGNING_LIMITS = { ms: 5 * 60_000, graceMs: 5000 };

/** How the user's git hooks and signing program are started, and ended. */
export interface HookSetup {
  launcher: Launcher;
  signal: AbortSignal;
}

/** Commits the index as the user would, with hooks and signing. Returns git's output where it fails. */
export function commitWork(repo: Repo, message: string, hooks: HookSetup): Promise<string | undefined> {
  if (hooks.launcher.sandbox) return commitBetweenHooks(repo, message, hooks);
  return failureOf(repo, [...COMMIT, ...MESSAGE_FROM_INPUT], message, hooks);
}

/** The hooks run inside the sandbox, and git commits and signs outside it. */
async function commitBetweenHooks(repo: Repo, message: string, hooks: HookSetup): Promise<string | undefined> {
  const before = await runHooksApart(repo, ['pre-commit', 'prepare-commit-msg', 'commit-msg'], message, hooks);
  if ('failure' in before) return before.failure;
  await stage(repo, before.staged);
  const failure = await gitThatSigns(repo, [...COMMIT, ...MESSAGE_FROM_INPUT], { ...hooks, input: before.message });
  if (failure === undefined) await runHooksApart(repo, ['post-commit'], '', hooks);
  return failure;
}

/** Commits the index, or just the paths that `pathspecs` name, without hooks. */
export async function commitState(
  repo: Repo,
  message: string,
  { pathspecs = [], ...hooks }: HookSetup & { pathspecs?: readonly string[] },
): Promise<void> {
  const args = [...COMMIT, ...MESSAGE_FROM_INPUT, '--', ...pathspecs];
  const failure = await gitThatSigns(repo, args, { ...hooks, input: message });
  if (failure !== undefined) throw gitError(args, failure);
}

/**
 * Runs a command that makes commits or tags, without hooks, and returns git's output where it fails.
 * A signing program may wait for a person, so it is ended soon after the run has begun to stop.
 */
export async function gitThatSigns(
  repo: Repo,
  args: readonly string[],
  { launcher, signal: stopping, input = '' }: HookSetup & { input?: string },
): Promise<string | undefined> {
  const command = [...NO_HOOKS, ...args];
  if (await answer(repo, ['config', '--get-regexp', '^(commit|tag)\\.(gpgsign|forcesignannotated)$'])) {
    return withGrace(stopping, SIGNING_LIMITS, (signal) => failureOf(repo, command, input, { launcher, signal }));
  }
  const { ok, stderr } = await tryGitPatiently(repo, command, { input, env: REFLOG_MARK });
  return ok ? undefined : stderr.trim();
}

/** What the commit-msg hook says against a message. */
export async function messageObjection(repo: Repo, message: string, hooks: HookSetup): Promise<string | undefined> {
  if (!(await hasHook(repo, 'commit-msg'))) return undefined;
  if (hooks.launcher.sandbox) {
    const result = await runHooksApart(repo, ['commit-msg'], message, hooks);
    return 'failure' in result ? result.failure : undefined;
  }
  const file = join(repo.gitDir, 'RALPH_EDITMSG');
  writeFileSync(file, message);
  const output = await failureOf(repo, ['hook', 'run', '--ignore-missing', 'commit-msg', '--', file], '', hooks);
  rmSync(file, { force: true });
  // Before 2.36 git cannot run a hook alone; the first real commit then meets it.
  return output?.includes("'hook' is not a git command") ? undefined : output;
}

/** The error for a git that is set to sign commits and cannot. */
export async function signingFault(repo: Repo, hooks: HookSetup): Promise<RalphError | undefined> {
  if ((await answer(repo, ['config', '--bool', 'commit.gpgSign'])) !== 'true') return undefined;
  const empty = await emptyTree(repo);
  const failure = await gitThatSigns(repo, ['commit-tree', '-S', '-m', 'Ralph: signing test', empty], hooks);
  if (failure === undefined) return undefined;
  return new RalphError(
    `Git is set to sign commits, and cannot:\n${clip(failure, 2000)}`,
    'Unlock the key, or turn commit.gpgSign off.',
  );
}

function failureOf(repo: Repo, args: readonly string[], input: string, hooks: HookSetup): Promise<string | undefined> {
  const command = (): Promise<string | undefined> => launchGit(repo, args, input, hooks);
  return despiteLocks(repo, command, (failure) => failure);
}

async function launchGit(
  repo: Repo,
  args: readonly string[],
  input: string,
  { launcher, signal }: HookSetup,
): Promise<string | undefined> {
  const output = new Excerpt(16_384);
  const keep = (text: string): void => output.add(text);
  const env = { ...gitEnvironment(repo), ...REFLOG_MARK };
  const { code } = await stream(launcher, {
    // Under a sandbox, the hooks have run apart.
    purpose: launcher.sandbox ? 'signing' : 'commit',
    file: 'git',
    args,
    cwd: repo.root,
    env,
    input,
    signal,
    onStdout: keep,
    onStderr: keep,
  });
  if (code === 0) return undefined;
  return `${plain(output.toString())}${signal.aborted ? '\n[ended: it took too long]' : ''}`.trim();
}
