import { git, type Repo } from '../../git/git.js';

/** A commit that this checkout has and the remote lacks. */
export interface Unpushed {
  sha: string;
  parents: string[];
  /** The value of `Ralph-Plan`; empty in a commit of the user's. */
  plan: string;
  /** The value of `Ralph-Phase`; empty where the commit holds no agent's work. */
  phase: string;
  /** `Ralph: plan`, which holds the user's words. */
  isPlanEdit: boolean;
}

/** What `head` has beyond `tip`, newest first. */
export async function backlogOf(repo: Repo, head: string, tip: string | undefined): Promise<Unpushed[]> {
  if (head === tip) return [];
  const trailer = (key: string): string => `%(trailers:key=${key},valueonly,separator=%x2C)`;
  const format = ['%H', '%P', trailer('Ralph-Plan'), trailer('Ralph-Phase'), '%B'].join('%x00');
  // A branch that is new to the remote still starts from one that is not.
  const known = tip ?? '--remotes';
  const output = await git(repo, ['log', '--no-show-signature', `--format=${format}%x00%x00`, head, '--not', known]);
  return [...output.matchAll(/(\w+)\0([^\0]*)\0([^\0]*)\0([^\0]*)\0([^\0]*)\0\0/g)].map(
    ([, sha = '', parents = '', plan = '', phase = '', message = '']) => ({
      sha,
      parents: parents.split(' ').filter(Boolean),
      plan,
      phase,
      isPlanEdit: /^Ralph: plan$/m.test(message),
    }),
  );
}
