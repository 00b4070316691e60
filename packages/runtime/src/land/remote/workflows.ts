/** GitHub takes a change to .github/workflows, on any ref, only from a token with a permission of its own. */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { answer, git, type Repo } from '../../git/git.js';
import { PUSH_TOKEN } from '../../process/push-token.js';
import { CommitBarred } from '../destination.js';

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
  const index = join(repo.gitDir, 'ralph-workflows.index');
  const options = { env: { GIT_INDEX_FILE: index } };
  try {
    await git(repo, ['read-tree', attempt], options);
    const own = await answer(repo, ['rev-parse', '-q', '--verify', `${attempt}:${FOLDER}`]);
    if (own) await git(repo, ['read-tree', `--prefix=${MOVED_WORKFLOWS}/`, own], options);
    await git(repo, ['reset', '-q', `${attempt}^`, '--', FOLDER], options);
    const tree = await git(repo, ['write-tree'], options);
    const input = `Ralph: an attempt, with its workflows in ${MOVED_WORKFLOWS}`;
    return await git(repo, ['commit-tree', '--no-gpg-sign', '-p', `${attempt}^`, tree], { input });
  } finally {
    rmSync(index, { force: true });
  }
}
