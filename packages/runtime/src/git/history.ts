import { oneLine } from '../text/words.js';
import { fields, git, type Repo } from './git.js';

/** A commit that carries a plan's trailer. */
export interface PlanCommit {
  sha: string;
  parent: string;
  /** The value of `Ralph-Phase`; empty in a commit that holds only state. */
  phase: string;
  paths: string[];
}

/** A trailer must be one line, and commit linters limit its length. */
export function trailerValue(text: string): string {
  return oneLine(text, 80);
}

/** A plan's commits, newest first. They are found by trailer, because a rebase changes every hash. */
export async function planCommits(
  repo: Repo,
  plan: string,
  search: { since: string; most?: number },
): Promise<PlanCommit[]> {
  const trailer = (key: string): string => `%(trailers:key=${key},valueonly,separator=%x2C)`;
  // The date only spares git the walk through older history. A day covers clocks that disagree.
  const since = new Date((Date.parse(search.since) || 0) - 86_400_000);
  const output = await git(repo, [
    'log',
    `--format=%x01%H%x02%P%x02${trailer('Ralph-Plan')}%x02${trailer('Ralph-Phase')}`,
    ...['--no-show-signature', '--no-renames', '--name-only', '-z', '--fixed-strings'],
    `--grep=Ralph-Plan: ${trailerValue(plan)}`,
    ...(since.getTime() > 0 ? [`--since=${since.toISOString()}`] : []),
    ...(search.most ? [`--max-count=${search.most}`] : []),
  ]);
  return output.split('\x01').flatMap((entry) => {
    const [header = '', ...paths] = fields(entry);
    const [sha = '', parents = '', named, phase = ''] = header.split('\x02');
    const [parent] = parents.split(' ');
    // The oldest commit of a shallow clone has no parent, and would seem to add every file.
    if (named !== trailerValue(plan) || !parent) return [];
    return [{ sha, parent, phase, paths: paths.map((path) => path.replace(/^\n/, '')) }];
  });
}
