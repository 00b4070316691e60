import { withGrace } from '../process/deadline.js';
import { Excerpt } from '../process/excerpt.js';
import { DIRECT, stream, type Launcher, type Streaming } from '../process/start.js';
import { plain } from '../text/words.js';
import { answer, git, gitEnvironment, type Repo } from './git.js';
import { despiteLocks } from './locks.js';

/** How a git command that starts other programs is itself started, and when its run is stopping. */
export interface Launching {
  launcher: Launcher;
  signal: AbortSignal;
}

export interface GitOutcome {
  stdout: string;
  /** All that it printed, where it failed. */
  failure?: string;
}

export const TIME_LIMITS = {
  /** Time to type a passphrase, and in a run that is stopping, to touch a key. */
  signing: { ms: 5 * 60_000, graceMs: 5000 },
  /** Time for a large fetch, or a pre-push hook that runs tests. A run that is stopping still pushes its state. */
  remote: { ms: 15 * 60_000, graceMs: 30_000 },
};

/** Git would wait for 6,700, and each commit of a long plan holds a new copy of its log. */
const LOOSE_OBJECTS = 500;

/** Runs git through a launcher, which also ends the hooks and helpers that git starts. */
export async function launchGit(launcher: Launcher, call: Omit<Streaming, 'file'>): Promise<GitOutcome> {
  let stdout = '';
  const output = new Excerpt(16_384);
  const { code, startError = '' } = await stream(launcher, {
    ...call,
    file: 'git',
    onStdout(text) {
      if (stdout.length < 64 * 1024 * 1024) stdout += text;
      output.add(text);
    },
    onStderr: (text) => output.add(text),
  });
  const said = `${startError}${plain(output.toString())}${call.signal?.aborted ? '\n[ended: it took too long]' : ''}`;
  return { stdout, failure: code === 0 ? undefined : said.trim() };
}

/** For a command that may wait for a person or a network. It is ended soon after the run has begun to stop. */
export function gitWithinLimits(
  repo: Repo,
  { launcher, signal: stopping }: Launching,
  call: Pick<Streaming, 'args' | 'input'> & { purpose: keyof typeof TIME_LIMITS },
): Promise<GitOutcome> {
  const run = (signal: AbortSignal): Promise<GitOutcome> =>
    launchGit(launcher, { ...call, cwd: repo.root, env: gitEnvironment(repo), signal });
  // A remote names its own locks too.
  const localFault = ({ failure }: GitOutcome): string | undefined =>
    call.purpose === 'signing' || failure?.includes(repo.commonDir.replaceAll('\\', '/')) ? failure : undefined;
  return despiteLocks(repo, () => withGrace(stopping, TIME_LIMITS[call.purpose], run), localFault);
}

/**
 * Does the housekeeping that Ralph's commits leave out, unless the user has turned it off. It runs none of the
 * repository's code. It is safe to end at any time, and a failure costs nothing but disk space.
 */
export async function packObjects(repo: Repo, signal: AbortSignal): Promise<void> {
  const configured = Number((await answer(repo, ['config', '--int', 'gc.auto'])) ?? LOOSE_OBJECTS);
  // The last value is Ralph's own.
  const isOff = (await git(repo, ['config', '--bool', '--get-all', 'maintenance.auto'])).split('\n').at(-2) === 'false';
  if (configured <= 0 || isOff) return;
  // Packing the refs would lock them under another lane's commit.
  const settings = [`gc.auto=${Math.min(configured, LOOSE_OBJECTS)}`, 'gc.autoDetach=false', 'gc.packRefs=false'];
  const args = [...settings.flatMap((setting) => ['-c', setting]), 'gc', '--auto', '--quiet'];
  await launchGit(DIRECT, { purpose: 'commit', args, cwd: repo.root, env: gitEnvironment(repo), signal });
}
