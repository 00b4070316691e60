import type { Repo } from '../../git/git.js';
import { readCommits, type RalphCommit } from '../../git/history.js';

/** What `head` has beyond `tip`, newest first, without paths. */
export async function backlogOf(repo: Repo, head: string, tip: string | undefined): Promise<RalphCommit[]> {
  // A branch that is new to the remote still starts from one that is not.
  return head === tip ? [] : readCommits(repo, [head, '--not', tip ?? '--remotes']);
}
