import { copyCommit, treeWithout, type Attempt } from '../../git/attempts.js';
import { diffTrees } from '../../git/change.js';
import type { Repo } from '../../git/git.js';
import { findSecrets } from '../../guard/secrets.js';
import type { PrivateFiles } from './private-files.js';

/**
 * What an attempt's ref may hold, since it may be pushed: its tree and the agent's commits, without the user's private
 * files. A secret may stand in a commit even where the tree has since lost it. `beyondBase` lists children first.
 */
export async function screenAttempt(
  repo: Repo,
  privateFiles: PrivateFiles,
  { base, tree, tips, beyondBase }: Pick<Attempt, 'base' | 'tree' | 'tips'> & { beyondBase: readonly string[] },
): Promise<Pick<Attempt, 'tree' | 'tips' | 'secret'>> {
  let secret = false;
  /** Undefined where nothing has to go. */
  const cleaned = async (each: string): Promise<string | undefined> => {
    const change = await diffTrees(repo, base, each);
    if (each === tree) await privateFiles.recognize(change);
    const exposed = change.files.filter((file) => privateFiles.isExposedBy(file));
    const files = change.files.filter((file) => !exposed.includes(file));
    secret ||= (await findSecrets(repo, { ...change, files })).length > 0;
    const paths = exposed.map(({ path }) => path);
    return paths.length > 0 ? treeWithout(repo, { base, tree: each }, paths) : undefined;
  };

  const parked = (await cleaned(tree)) ?? tree;
  const copies = new Map<string, string>();
  for (const commit of beyondBase.toReversed()) {
    const other = await cleaned(commit);
    if (other !== undefined || copies.size > 0)
      copies.set(commit, await copyCommit(repo, commit, { tree: other, copies }));
  }
  return { tree: parked, tips: tips.map((tip) => copies.get(tip) ?? tip), secret };
}
