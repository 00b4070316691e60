import { withGrace } from '../process/deadline.js';
import { Excerpt } from '../process/excerpt.js';
import type { Launcher } from '../process/launcher.js';
import { stream, type Streaming } from '../process/stream.js';
import { plain } from '../text/words.js';
import type { Repo } from './git.js';
import { despiteLocks } from './locks.js';
import { gitEnvironment } from './settings.js';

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
