import { tryGit, type Repo } from '../git/git.js';
import type { Commit } from './data.js';

export interface RalphCommit extends Commit {
  /** The values of its trailers. */
  plan: string;
  phase: string;
}

/** The commits on this branch that hold work on a phase, oldest first. One walk serves every plan. */
export async function workCommits(repo: Repo, since: number): Promise<RalphCommit[]> {
  const trailer = (key: string): string => `%(trailers:key=${key},valueonly,separator=%x2C)`;
  // Before the first commit this fails, and there are none.
  const { stdout } = await tryGit(repo, [
    'log',
    `--format=%H%x02${trailer('Ralph-Plan')}%x02${trailer('Ralph-Phase')}%x02%B`,
    ...['-z', '--no-show-signature', '--reverse', '--grep=^Ralph-Phase: '],
    // The date only spares git the walk through older history. A day covers clocks that disagree.
    `--since=${new Date(Math.max(86_400_000, since - 86_400_000)).toISOString()}`,
  ]);
  return stdout
    .toString()
    .split('\0')
    .flatMap((entry) => {
      const [sha = '', plan = '', phase = '', message = ''] = entry.split('\x02');
      if (phase === '' || /^Ralph( iter \d+)?: closed the plan$/m.test(message)) return [];
      return { sha: sha.slice(0, 7), subject: message.split('\n', 1)[0] ?? '', plan, phase };
    });
}
