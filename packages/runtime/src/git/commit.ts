import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Excerpt } from '../process/excerpt.js';
import type { Launcher } from '../process/launcher.js';
import { stream } from '../process/stream.js';
import { plain } from '../text/words.js';
import { answer, git, tryGit, type Repo } from './git.js';
import { NO_HOOKS } from './repo.js';

/** Git writes this variable into the reflog, which later tells a dead run's commits from the user's. */
export const REFLOG_MARK = { GIT_REFLOG_ACTION: 'ralph' } as const;

/** Housekeeping would detach itself, only to be ended with the commit's other processes. */
const COMMIT = ['-c', 'gc.auto=0', '-c', 'maintenance.auto=false', 'commit', '-q', '--allow-empty'];
const MESSAGE_FROM_INPUT = ['--cleanup=whitespace', '--file=-'];

/** How the user's git hooks are started, and ended. */
interface HookSetup {
  launcher: Launcher;
  signal: AbortSignal;
}

/** Commits the index as the user would, with hooks and signing. Returns git's output where it fails. */
export function commitWork(repo: Repo, message: string, hooks: HookSetup): Promise<string | undefined> {
  return failureOf(repo, [...COMMIT, ...MESSAGE_FROM_INPUT], message, hooks);
}

/** Commits the index, or just the paths that `pathspecs` name, without hooks. */
export async function commitState(repo: Repo, message: string, pathspecs: readonly string[] = []): Promise<void> {
  const args = [...NO_HOOKS, ...COMMIT, ...MESSAGE_FROM_INPUT, '--', ...pathspecs];
  await git(repo, args, { input: message, env: REFLOG_MARK });
}

export async function hooksFolder(repo: Repo): Promise<string> {
  return resolve(repo.root, await git(repo, ['rev-parse', '--git-path', 'hooks']));
}

/** What the commit-msg hook says against a message. */
export async function messageObjection(repo: Repo, message: string, hooks: HookSetup): Promise<string | undefined> {
  if (!existsSync(join(await hooksFolder(repo), 'commit-msg'))) return undefined;
  const file = join(repo.gitDir, 'RALPH_EDITMSG');
  writeFileSync(file, message);
  const output = await failureOf(repo, ['hook', 'run', '--ignore-missing', 'commit-msg', '--', file], '', hooks);
  rmSync(file, { force: true });
  // Before 2.36 git cannot run a hook alone; the first real commit then meets it.
  return output?.includes("'hook' is not a git command") ? undefined : output;
}

/** What git says when it is set to sign commits and cannot. */
export async function signingFault(repo: Repo): Promise<string | undefined> {
  if ((await answer(repo, ['config', '--bool', 'commit.gpgSign'])) !== 'true') return undefined;
  const empty = await git(repo, ['mktree'], { input: '' });
  const { ok, stderr } = await tryGit(repo, ['commit-tree', '-S', '-m', 'Ralph: signing test', empty]);
  return ok ? undefined : stderr.trim();
}

async function failureOf(
  repo: Repo,
  args: string[],
  input: string,
  { launcher, signal }: HookSetup,
): Promise<string | undefined> {
  const output = new Excerpt(16_384);
  const keep = (text: string): void => output.add(text);
  const env = { ...repo.env, ...REFLOG_MARK };
  const { code } = await stream(launcher, {
    purpose: 'commit',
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
