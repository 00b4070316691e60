import { RalphError } from '../errors.js';
import { diffTrees } from '../git/change.js';
import { git, type Repo } from '../git/git.js';
import { readHead } from '../git/head.js';
import { withIdentity } from '../git/repo.js';
import { fastForward } from '../land/branch.js';
import { IN_PLACE, type Destination } from '../land/destination.js';
import type { RalphCommit } from '../git/history.js';
import { backlogOf } from '../land/remote/backlog.js';
import { catchUpWith } from '../land/remote/catch-up.js';
import { remoteDestination } from '../land/remote/destination.js';
import { findTarget } from '../land/remote/target.js';
import { Remote } from '../land/remote/remote.js';
import { isRed, workspacePaths } from '../loop/checks.js';
import { undoWrites } from '../loop/take.js';
import type { TreeFolder } from '../state/local/folders.js';
import { count, listSome } from '../text/words.js';
import { admit } from './preflight.js';
import { reasonToIdle } from './idle.js';
import { committingGround, openLane, type Stage } from './lanes.js';
import type { Tree } from '../session/locks.js';
import { withWorktree, worktreeGround } from './worktrees.js';

/** The user's checkout and its remote, for a run with `push`. The caller holds the checkout's lock. */
export interface Upstream {
  /** Pushes what an earlier run, or its recovery, has left unpushed. Returns the stage as it is then. */
  sendLeftovers(stage: Stage): Promise<Stage>;
  /** Pushes every commit, so that the loop starts from one that the remote has. */
  sendAll(stage: Stage): Promise<Stage>;
  /** Makes commits land on the remote, and not just at `local`. */
  beyond(local: Destination): Destination;
}

const MOST_RACES = 20;
const DAY_MS = 86_400_000;

/** Catches up with the remote, where the run pushes. `restage` reads the workspace again after the checkout has moved. */
export async function joinUpstream(
  first: Stage,
  { repo: found, folder: tree }: Tree,
  restage: () => Promise<Stage>,
): Promise<Upstream | undefined> {
  const { session, setup, folder } = first;
  if (!setup.settings.push || !found) return undefined;
  const idle = await reasonToIdle(setup, folder);
  if (idle?.outcome === 'nothing-to-do') return undefined;

  const { say } = session.channel;
  const repo = await withIdentity(found);
  const { branch } = await readHead(repo);
  const remote = await remoteOf(first, repo);
  const forward = (commit: string, parent: string): Promise<string | undefined> =>
    fastForward({ repo, branch, folder: tree }, commit, parent);
  let tip: string | undefined;

  async function catchUp(stage: Stage): Promise<void> {
    const { plan } = stage.setup.store.layout;
    await remote.fetchAttempts();
    tip = await remote.tip();
    await catchUpWith(
      {
        repo,
        remote,
        plan,
        id: folder.id,
        forward,
        aside: (commit, use) => withWorktree(session, { repo, commit }, use),
        admit: () => admit({ ...stage, repo }),
        say,
      },
      tip,
    );
  }

  async function send(from: Stage, isDue: (backlog: RalphCommit[]) => boolean): Promise<Stage> {
    for (let race = 0, stage = from; race < MOST_RACES; race++) {
      const { commit } = await readHead(repo);
      if (commit === undefined || commit === tip) return stage;
      const backlog = await backlogOf(repo, commit, tip);
      if (!isDue(backlog)) return stage;
      await verifyBacklog(stage, { repo, tree, backlog });
      const { commit: head = commit } = await readHead(repo);
      if (await remote.push(head)) {
        tip = head;
        if (backlog.length > 0) say('info', `Pushed ${count(backlog.length, 'earlier commit')} to ${remote.name}.`);
        return stage;
      }
      await catchUp(stage);
      stage = await restage();
    }
    throw new RalphError(
      `${remote.name} moved ${MOST_RACES} times while Ralph tried to push.`,
      'Run again when it is quieter.',
    );
  }

  await catchUp(first);
  return {
    sendLeftovers: (stage) => send(stage, (backlog) => backlog.some(({ kind }) => kind !== undefined)),
    async sendAll(from) {
      const before = tip;
      const stage = await send(from, () => true);
      if (tip !== undefined && tip === before) await remote.checkAccess(tip);
      await remote.deepen(() => holdsHistoryOfPlan(repo, stage));
      return stage;
    },
    beyond(local) {
      let isBehind = false;
      // The remote has the work, so a checkout that cannot follow it is no reason to stop.
      const follow = async (commit: string): Promise<void> => {
        const ok = (await forward(commit, await local.tip(commit))) === undefined;
        if (!ok && !isBehind)
          say('warn', `Your checkout cannot follow ${remote.name}. "git pull --rebase" catches up.`);
        isBehind = !ok;
      };
      return remoteDestination({
        repo,
        remote,
        id: folder.id,
        local,
        onPushed: local === IN_PLACE ? undefined : follow,
      });
    },
  };
}

async function remoteOf({ session, folder }: Stage, repo: Repo): Promise<Remote> {
  const { channel, clock, signal } = session;
  return new Remote({
    repo,
    target: await findTarget(repo),
    id: folder.id,
    stopping: signal,
    warn: (message) => channel.say('warn', message),
    pause(ms, message) {
      channel.emit({ type: 'wait', reason: 'back-off', message, until: new Date(clock.now() + ms).toISOString() });
      return clock.sleep(ms, signal).catch(() => undefined);
    },
  });
}

/** An agent's work that waited here may have been rebased since it was verified, by Ralph or by the user. */
async function verifyBacklog(
  stage: Stage,
  { repo, tree, backlog }: { repo: Repo; tree: TreeFolder; backlog: RalphCommit[] },
): Promise<void> {
  const { settings } = stage.setup;
  const since = backlog.findLast(({ phase }) => phase !== undefined)?.parents[0];
  if (since === undefined || !settings.verify || settings.autoCommitOnFailure) return;

  const at = { repo, base: await admit({ ...stage, repo }), destination: IN_PLACE };
  const { branch } = await readHead(repo);
  const ground = settings.worktree
    ? worktreeGround(stage, { ...at, target: branch, number: 1 })
    : committingGround(stage, { ...at, branch, journal: tree.journal });
  const lane = await openLane(stage, await ground);
  const { survey } = lane.base;
  try {
    const files = workspacePaths(lane, lane.site.withoutOwn(await diffTrees(repo, since, at.base)).files);
    const checks = await lane.verifier.verify({ scope: 'change', files, survey, signal: stage.session.signal });
    const excused = [...settings.knownFailing, ...(settings.allowFailingChecks ? survey.ownChecks : [])];
    const red = checks.filter((check) => isRed(check) && !excused.includes(check.name)).map(({ name }) => name);
    if (red.length === 0) return;
    throw new RalphError(
      `Ralph's unpushed commits no longer verify: ${listSome(red)} failed.`,
      'Commit a fix and run again, or push them yourself.',
    );
  } finally {
    await undoWrites(lane, at.base, 'the checks');
    await lane.close();
  }
}

/** The architect reads the plan's whole diff, which is found among the commits since the plan was begun. */
async function holdsHistoryOfPlan(repo: Repo, { setup }: Stage): Promise<boolean> {
  const { iteration, created_at: begun } = setup.store.state.progress;
  if (iteration === 0) return true;
  const edges = await git(repo, ['log', '--no-show-signature', '--max-parents=0', '--format=%ct', 'HEAD']);
  return edges.split('\n').every((seconds) => Number(seconds) * 1000 < Date.parse(begun) - DAY_MS);
}
