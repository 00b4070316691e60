/** GitHub takes a change to .github/workflows, on any ref, only from a token with a permission of its own. */
import { plainCommit } from '../../git/attempts.js';
import { answer, git, type Repo } from '../../git/git.js';
import { resetPaths } from '../../git/tree.js';
import { inScratch } from '../../git/view.js';
import { CommitBarred } from '../destination.js';
import { PUSH_TOKEN } from '../../process/push-token.js';

const FOLDER = '.github/workflows';
export const MOVED_WORKFLOWS = '.github/unpushed-workflows';
const REFUSAL = /refusing to allow .+? to create or update workflow `([^`]+)`/;

export function barredWorkflow(said: string): CommitBarred | undefined {
  const path = REFUSAL.exec(said)?.[1];
  if (path === undefined) return undefined;
  return new CommitBarred(
    `GitHub does not let this token change ${path}.`,
    `Put a token that may write workflows in ${PUSH_TOKEN}, or make that change yourself.`,
  );
}

/** A copy of an attempt that GitHub takes: its workflows are those of its base, and its own lie beside them. */
export async function withWorkflowsAside(repo: Repo, attempt: string): Promise<string> {
  const tree = await inScratch(repo, attempt, async (view) => {
    const own = await answer(view, ['rev-parse', '-q', '--verify', `${attempt}:${FOLDER}`]);
    if (own) await git(view, ['read-tree', `--prefix=${MOVED_WORKFLOWS}/`, own]);
    await resetPaths(view, `${attempt}^`, [FOLDER]);
    return git(view, ['write-tree']);
  });
  return plainCommit(repo, tree, `Ralph: an attempt, with its workflows in ${MOVED_WORKFLOWS}`, `${attempt}^`);
}
