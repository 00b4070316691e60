import type { Repo } from '../git/git.js';
import { readHead } from '../git/head.js';
import { branchDestination } from '../deliver/branch.js';
import { IN_PLACE, type Destination } from '../deliver/destination.js';
import type { Session } from '../session/session.js';
import type { Lock } from '../record/local/lock.js';
import { listSome } from '../text/words.js';
import type { Lane } from '../trees/lane.js';
import { openInClone, openInPlace, openUncommitted } from '../trees/open.js';
import { takeCheckout } from '../trees/recovery/checkout.js';
import type { Job } from '../workspace/job.js';
import { commitEditsToPlan, onlyLooks } from './preflight.js';
import type { Upstream } from './push.js';

interface Start {
  /** The user's checkout, where the run commits. */
  commits: Repo | undefined;
  upstream: Upstream;
  treeLock: Lock;
}

/** Decides, once, which kind of working copy the run has. Returns how to open a lane with one. */
export async function laneOpener(session: Session, job: Job, start: Start): Promise<() => Promise<Lane>> {
  const open = await openerFor(session, job, start);
  let lanes = 0;
  return async () => {
    const lane = await open(++lanes);
    const { graph, commands } = lane.base.survey;
    if (lanes === 1 && !graph && commands.length > 0) session.say('info', `Checks: ${listSome(commands)}`);
    return lane;
  };
}

async function openerFor(
  session: Session,
  job: Job,
  { commits: repo, upstream, treeLock }: Start,
): Promise<(number: number) => Promise<Lane>> {
  if (!repo) return () => openUncommitted(session, job, { onlyLooks: onlyLooks(job) });
  const { branch, commit: base = '' } = await readHead(repo);
  if (!job.settings.worktree) {
    session.say('info', "This tree is Ralph's until the run stops: an edit or a commit is taken for the agent's.");
    const destination = upstream.beyond(IN_PLACE);
    return () => openInPlace(session, job, { repo, base, branch, destination });
  }

  // A loop in clones needs the user's tree only while it lands.
  treeLock.release();
  const exclusively: Destination['exclusively'] = async (landing) => {
    const lock = await takeCheckout(session, job.workspace, { loop: job.store.layout.plan, quietly: true });
    return landing().finally(lock.release);
  };
  const clear = (): Promise<void> => commitEditsToPlan(session, job, repo);
  const landing = { repo, branch, id: job.folder.id, exclusively, warn: session.warn, clear };
  const destination = upstream.beyond(branchDestination(landing));
  return (number) => openInClone(session, job, { repo, base, branch, destination }, number);
}
