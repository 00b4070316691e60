import { RalphError } from '../errors.js';
import { withGrace } from '../process/deadline.js';
import { Excerpt } from '../process/excerpt.js';
import type { Launcher } from '../process/launcher.js';
import { stream, type Streaming } from '../process/stream.js';
import { clip, plain } from '../text/words.js';
import { answer, git, gitError, tryGitPatiently, type Repo } from './git.js';
import { despiteLocks } from './locks.js';
import { gitEnvironment } from './settings.js';
import { emptyTree } from './tree.js';

/** Git writes this variable into the reflog, which later tells whether a killed run was the last to move HEAD. */
export const REFLOG_MARK = { GIT_REFLOG_ACTION: 'ralph' } as const;

export const COMMIT: readonly string[] = ['commit', '-q', '--allow-empty', '--cleanup=whitespace', '--file=-'];
/** Time to type a passphrase, and in a run that is stopping, to touch a key. */
const SIGNING_LIMITS = { ms: 5 * 60_000, graceMs: 5000 };

/** How the user's signing program is started, and ended. */
export interface Signing {
  launcher: Launcher;
  signal: AbortSignal;
}

/** Commits the index, or just the paths that `pathspecs` name, without hooks. */
export async function commitIndex(
  repo: Repo,
  message: string,
  { pathspecs = [], ...signing }: Signing & { pathspecs?: readonly string[] },
): Promise<void> {
  const args = [...COMMIT, '--', ...pathspecs];
  const failure = await gitThatSigns(repo, args, { ...signing, input: message });
  if (failure !== undefined) throw gitError(args, failure);
}

/** Makes a commit, signed where the user signs, and moves no ref. */
export async function commitTree(
  repo: Repo,
  { tree, parents = [], message }: { tree: string; parents?: readonly string[]; message: string },
  signing: Signing,
): Promise<string> {
  const args = ['commit-tree', ...parents.map((parent) => `-p${parent}`), tree];
  if (!(await signsCommits(repo))) return git(repo, args, { input: message });
  const { stdout, failure } = await withSigningProgram(repo, [...args, '-S'], message, signing);
  if (failure === undefined) return stdout.trim();
  signing.signal.throwIfAborted();
  throw new RalphError(
    `Git is set to sign commits, and cannot:\n${clip(failure, 2000)}`,
    'Unlock the key, or turn commit.gpgSign off.',
  );
}

/** Raises where git is set to sign commits and cannot. */
export async function trySigning(repo: Repo, signing: Signing): Promise<void> {
  if (await signsCommits(repo))
    await commitTree(repo, { tree: await emptyTree(repo), message: 'Ralph: signing test' }, signing);
}

/** Runs a command that makes commits or tags, without hooks, and returns git's output where it fails. */
export async function gitThatSigns(
  repo: Repo,
  args: readonly string[],
  { input = '', ...signing }: Signing & { input?: string },
): Promise<string | undefined> {
  if (await answer(repo, ['config', '--get-regexp', '^(commit|tag)\\.(gpgsign|forcesignannotated)$']))
    return (await withSigningProgram(repo, [...args], input, signing)).failure;
  const { ok, stderr } = await tryGitPatiently(repo, args, { input });
  return ok ? undefined : stderr.trim();
}

export interface GitOutcome {
  stdout: string;
  /** All that it printed, where it failed. */
  failure?: string;
}

/** For a git command that starts other programs, such as hooks. */
export async function launchGit(
  launcher: Launcher,
  call: Pick<Streaming, 'purpose' | 'args' | 'cwd' | 'env' | 'input'> & { signal: AbortSignal },
): Promise<GitOutcome> {
  const [stdout, output] = [new Excerpt(1024 * 1024), new Excerpt(16_384)];
  const { code } = await stream(launcher, {
    ...call,
    file: 'git',
    onStdout: (text) => [stdout, output].forEach((excerpt) => excerpt.add(text)),
    onStderr: (text) => output.add(text),
  });
  const said = `${plain(output.toString())}${call.signal.aborted ? '\n[ended: it took too long]' : ''}`.trim();
  return { stdout: stdout.toString(), ...(code !== 0 && { failure: said }) };
}

const signs = new WeakMap<Repo, boolean>();

async function signsCommits(repo: Repo): Promise<boolean> {
  if (!signs.has(repo)) signs.set(repo, (await answer(repo, ['config', '--bool', 'commit.gpgSign'])) === 'true');
  return signs.get(repo) === true;
}

/** A signing program may wait for a person, so it is ended soon after the run has begun to stop. */
function withSigningProgram(repo: Repo, args: string[], input: string, signing: Signing): Promise<GitOutcome> {
  const call = { purpose: 'signing', args, cwd: repo.root, env: gitEnvironment(repo), input } as const;
  return withGrace(signing.signal, SIGNING_LIMITS, (signal) =>
    despiteLocks(
      repo,
      () => launchGit(signing.launcher, { ...call, signal }),
      ({ failure }) => failure,
    ),
  );
}
