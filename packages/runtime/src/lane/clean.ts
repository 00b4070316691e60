import { join } from 'node:path';
import { RalphError } from '../errors.js';
import type { CheckResult } from '../events.js';
import { git, type Repo } from '../git/git.js';
import { resolveCommit } from '../git/head.js';
import { newWorktreePath } from '../git/worktree.js';
import { PlanStore } from '../state/store.js';
import { NX_ITSELF } from '../verify/verifier.js';
import { PlainCopy } from './copies/plain.js';
import { Lane } from './lane.js';
import { startJournal } from './open.js';
import { prepareCleanCheckout } from './worktree/clean.js';
import { environmentIn } from './worktree/environment.js';
import { checkOut, dismantle } from './worktree/lifecycle.js';

const WHERE =
  'This ran in a clean checkout of the commit (--fresh), without ignored source files or edits to node_modules.';

/** Runs checks in a lane that holds what a lane's base holds and nothing else. Outside git, that is the lane itself. */
export async function inCleanCheckout(
  lane: Lane,
  check: (clean: Lane) => Promise<CheckResult[]>,
): Promise<CheckResult[]> {
  const { session, job, copy } = lane;
  const { repo } = job.workspace;
  if (!repo || !copy.repo) return check(lane);

  const base = await commitOf(copy.repo, copy.base);
  const root = newWorktreePath(repo, `${job.folder.id}-clean`);
  const tree = { root, base, commits: false, holdsNothing: true } as const;
  const journal = startJournal(session, job, join(job.folder.lanes, 'clean.json'), tree);
  try {
    const { signal, launcher, say } = session;
    say('info', 'Verifying in a clean checkout (--fresh).');
    const { env, failure } = await prepareCleanCheckout({
      ...{ signal, launcher, say },
      checkout: copy.repo,
      worktree: await checkOut(session, repo, root, base),
      workspace: lane.cwd,
      env: environmentIn({ from: repo.root, to: root }, session.env),
      installMs: job.settings.verifyTimeout,
    });
    if (failure) return [explained(failure)];

    const store = new PlanStore(root, { contracts: [], constraints: [] }, copy.store.state.plan);
    const nothing = async (): Promise<void> => {};
    const plain = new PlainCopy({ session, store, journal, close: nothing });
    const clean = await Lane.open(session, job, plain, { env, afterMove: nothing, beforeChecks: nothing }).catch(
      (error: unknown) => (error instanceof RalphError && job.graph ? error : Promise.reject(error as Error)),
    );
    if (clean instanceof Lane) return (await check(clean)).map(explained);
    return [explained({ name: NX_ITSELF, status: 'failed', ms: 0, output: clean.message })];
  } finally {
    await dismantle(session, repo, journal);
  }
}

/** A base is a bare tree where the run commits nothing. */
async function commitOf(repo: Repo, base: string): Promise<string> {
  return (
    (await resolveCommit(repo, base)) ?? git(repo, ['commit-tree', '--no-gpg-sign', '-m', 'Ralph: snapshot', base])
  );
}

/** The same check may well pass in the tree that the agent sees. */
function explained(check: CheckResult): CheckResult {
  return check.status === 'failed' ? { ...check, output: `${check.output ?? ''}\n${WHERE}`.trim() } : check;
}
