import { join } from 'node:path';
import { describePlan, type Description } from '../../record/description/description.js';
import { RalphError } from '../../errors.js';
import { git } from '../../git/git.js';
import { withIdentity } from '../../git/repo.js';
import { closingIssues } from '../../plan/origins.js';
import { lockPlan } from '../../session/locks.js';
import { Session } from '../../session/session.js';
import { archivePathOf, contentsAfterArchiving, spendingAfterArchiving } from '../../record/archive.js';
import { readIterations } from '../../record/iterations.js';
import { replaceFile } from '../../text/files.js';
import { takeCheckout } from '../../trees/recovery/checkout.js';
import { completePutAway, hasBegun, pendingPutAway, preparePutAway, shelfFor } from '../../trees/recovery/put-away.js';
import { findWorkspace, type KnownLoop, type Selection, type Workspace } from '../../workspace/workspace.js';
import { redactorFor } from '../../workspace/secrets.js';
import { refuseWhileHeld } from '../held-checkout.js';
import { chooseLoop, closedStore } from './choose.js';
import { prepareCommits, type Prepared } from './commit.js';

export interface FinishRequest extends Selection {
  /** Also rebuild the plan's unpublished commits as one for each phase, with no state in them. */
  tidy?: boolean;
}

export interface Finished {
  /** Where the plan was and where it is now, from the repository's root. */
  plan: string;
  archive: string;
  description: Description;
  /** Absolute. It has the state files as they were, and the description. */
  kept: string;
  /** Absent where nothing was committed. */
  commit?: string;
  /** The ref that holds the branch as it was before `tidy`. */
  oldTip?: string;
  /** What else the user should know. */
  notes: string[];
}

/** Puts a closed plan away, so that the next can start. After a kill, calling it again completes it. */
export async function finishPlan({ tidy = false, ...selection }: FinishRequest = {}): Promise<Finished> {
  const session = new Session({ env: selection.env });
  try {
    if (session.env.RALPH_ROLE) throw new RalphError('An agent may not finish a plan.', 'Leave that to the user.');
    const workspace = findWorkspace({ ...selection, env: session.env });
    refuseWhileHeld(workspace);

    const cutShort = pendingPutAway<Finished>(workspace);
    session.defer((await takeCheckout(session, workspace, { loop: 'finish' })).release);
    if (cutShort?.result && (await hasBegun(workspace, cutShort))) return cutShort.result;

    const loop = chooseLoop(workspace);
    await lockPlan(session, loop.folder, loop.plan);
    session.redactor = redactorFor(workspace, session.env);
    return await putAway(session, workspace, loop, tidy);
  } finally {
    session.end();
  }
}

/** Everything is written and noted first. One move of the branch then decides whether it has happened. */
async function putAway(session: Session, workspace: Workspace, loop: KnownLoop, tidy: boolean): Promise<Finished> {
  const { root } = workspace;
  const { plan } = loop;
  const { state } = closedStore(workspace, loop);
  const iterations = readIterations(root, plan);
  const now = new Date();
  const { text: redact } = session.redactor;

  const archive = archivePathOf(root, plan, redact(state.plan.title), now);
  const contents = new Map([
    ...contentsAfterArchiving(root, state, archive),
    ...spendingAfterArchiving(root, archive, iterations, now),
  ]);
  const repo = workspace.repo && (await withIdentity(workspace.repo));
  if (tidy && !repo) throw new RalphError('--tidy needs a git repository.', 'Leave the option out.');
  const { move, notes }: Prepared = repo
    ? await prepareCommits(session, repo, { loop, state, iterations, archive, contents, tidy })
    : { notes: [] };

  const shelf = shelfFor(workspace, plan, now);
  const { title, body } = describePlan({ state, iterations, redact });
  const description = { title, body: closingIssues(body, state.plan) };
  const oldTip = move?.rebuilds ? `${shelf.refs}before-tidy` : undefined;
  const result = { plan, archive, description, kept: shelf.folder, commit: move?.to, oldTip, notes };
  replaceFile(join(shelf.folder, 'description.md'), `# ${description.title}\n\n${description.body}`);
  preparePutAway(workspace, { plan, shelf, commit: move?.to, result }, contents);
  try {
    if (repo && move) {
      if (oldTip) await git(repo, ['update-ref', oldTip, move.from]);
      await git(repo, ['update-ref', '-m', 'ralph finish', 'HEAD', move.to, move.from]);
    }
  } finally {
    await completePutAway(workspace);
  }
  return result;
}
