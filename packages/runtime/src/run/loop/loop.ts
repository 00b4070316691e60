import { branchDestination } from '../../deliver/branch.js';
import { IN_PLACE, WorkWaits, type Destination } from '../../deliver/destination.js';
import { stopFor } from '../../errors.js';
import type { RunEnd, Stop } from '../../events.js';
import type { Repo } from '../../git/git.js';
import { readHead } from '../../git/head.js';
import { countGrades, type GradeCounts } from '../../proof.js';
import type { Lock } from '../../record/local/lock.js';
import type { Session } from '../../session/session.js';
import { listSome } from '../../text/words.js';
import type { Lane } from '../../trees/lane.js';
import { leave } from '../../trees/leave.js';
import { openInClone, openInPlace, openUncommitted } from '../../trees/open.js';
import { staleInstallIn } from '../../trees/packages/install.js';
import { takeCheckout } from '../../trees/recovery/checkout.js';
import type { Job } from '../../workspace/job.js';
import { saveCheckpoint } from '../checkpoint.js';
import { commitEditsToPlan, onlyLooks } from '../preflight.js';
import type { Branches } from '../pull-request/branch.js';
import type { Upstream } from '../push.js';
import { turnToWholePlan } from './baseline.js';
import { closePlan, confirmClosed } from './close.js';
import { mergeBase } from './merge.js';
import { liftPause } from './pause.js';
import { workThrough, type OpenLane } from './schedule.js';

/** Works through a plan until it is closed or something stops it. However it ends, every lane is left in order. */
export async function runLoop(open: OpenLane, branches?: Branches): Promise<RunEnd> {
  const lanes: [Lane, ...Lane[]] = [await open(1)];
  const [first] = lanes;
  const { graph, commands } = first.base.survey;
  if (!graph && commands.length > 0) first.session.say('info', `Checks: ${listSome(commands)}`);
  const bugs: unknown[] = [];
  const orBug = (stop: Stop | undefined, error: unknown): Stop => {
    if (!stop) bugs.push(error);
    return stop ?? { outcome: 'failed', message: 'Ralph has a bug.' };
  };

  let stop: RunEnd = await drive(lanes, open, branches).catch((error: unknown) =>
    orBug(first.session.stopFor(error), error),
  );
  for (const lane of lanes) {
    await leave(lane, stop, { isLast: lane === lanes.at(-1) }).catch((error: unknown) => {
      const fault = orBug(stopFor(error), error);
      const kept = error instanceof WorkWaits ? '' : 'Nothing is lost: the next run finishes this stop.';
      stop = {
        ...fault,
        message: fault.message === stop.message ? fault.message : `${stop.message}\n${fault.message}`,
        remedy: `${fault.remedy ?? ''} ${kept}`.trim(),
      };
    });
  }
  if (bugs.length > 0) throw bugs[0];
  saveCheckpoint(first, stop.outcome);
  const proof = first.job.settings.proof === 'off' ? undefined : gradesIn(lanes);
  return { ...stop, attempts: lanes.flatMap(({ copy }) => copy.parked), ...(proof && { proof }) };
}

/** A lane knows only the phases that had landed when it last moved. */
function gradesIn(lanes: readonly Lane[]): GradeCounts | undefined {
  const done = lanes.flatMap(({ copy }) => copy.store.state.progress.phases.filter((phase) => phase.done));
  return countGrades([...new Map(done.map(({ key, proof }) => [key, proof])).values()]);
}

async function drive(lanes: [Lane, ...Lane[]], open: OpenLane, branches?: Branches): Promise<RunEnd> {
  const [lane] = lanes;
  saveCheckpoint(lane);
  await lane.lander.catchUp();
  liftPause(lane);

  const closing = (close: typeof closePlan): Promise<RunEnd | undefined> => {
    turnToWholePlan(lane);
    return close(lane);
  };
  let stop: RunEnd | undefined = await mergeBase(lane, branches);
  if (!stop && lane.copy.store.isClosed) stop = await closing(confirmClosed);
  while (!stop)
    stop = (await workThrough(lanes, open)) ?? (await mergeBase(lane, branches)) ?? (await closing(closePlan));
  return stop;
}

/** Decides, once, which kind of working copy the run has. `repo` is the user's checkout, where the run commits. */
export async function laneOpener(
  session: Session,
  job: Job,
  { repo, upstream, lock: treeLock }: { repo?: Repo; upstream?: Upstream; lock: Lock },
): Promise<OpenLane> {
  if (!repo) return () => openUncommitted(session, job, { onlyLooks: onlyLooks(job) });
  const { branch, commit: base = '' } = await readHead(repo);
  if (!job.settings.worktree) {
    session.say('info', "This tree is Ralph's until the run stops: an edit or a commit is taken for the agent's.");
    const destination = upstream?.beyond(IN_PLACE) ?? IN_PLACE;
    return () => openInPlace(session, job, { repo, base, branch, destination });
  }

  // A loop in clones needs the user's tree only while it lands.
  treeLock.release();
  const exclusively: Destination['exclusively'] = async (landing) => {
    const lock = await takeCheckout(session, job.workspace, { loop: job.store.layout.plan, quietly: true });
    return landing().finally(lock.release);
  };
  const clear = (): Promise<void> => commitEditsToPlan(session, job, repo);
  const local = branchDestination({ repo, branch, id: job.folder.id, exclusively, warn: session.warn, clear });
  const destination = upstream?.beyond(local) ?? local;
  return (number) => openInClone(session, job, { repo, base, branch, destination }, number);
}

/** A dependency that lands from a worktree was installed there, and not in the user's checkout. */
export function warnOfStalePackages(session: Session, { settings, home }: Job): void {
  const stale = settings.worktree && session.tally.iterations > 0 && staleInstallIn(home);
  if (stale) session.warn(`${stale.message} ${stale.remedy}`);
}
