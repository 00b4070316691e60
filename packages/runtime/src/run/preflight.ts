import { join, posix } from 'node:path';
import { RalphError } from '../errors.js';
import { diffTrees } from '../git/change.js';
import { commitState, messageObjection, signingFault } from '../git/commit.js';
import { git, type Repo } from '../git/git.js';
import { openOperation, readHead } from '../git/head.js';
import { ignoredAmong, literal, snapshot, stage, uncommittedPaths, withPrivateIndex } from '../git/tree.js';
import { isLoopFile } from '../guard/own-files.js';
import { findSecrets } from '../guard/secrets.js';
import { refuseWhileWorkWaits } from '../land/branch.js';
import { messageOf, phaseName, subjectOf, type MessageStyle } from '../land/messages.js';
import { refOf } from '../loop/record.js';
import { readyPhases } from '../plan/order.js';
import { withDeadline } from '../process/deadline.js';
import type { PlanFolder } from '../state/local/folders.js';
import { stateFilesOf } from '../state/names.js';
import { readIfPresent } from '../text/files.js';
import { clip, listSome, shellWord } from '../text/words.js';
import type { Session } from '../session/session.js';
import type { Setup } from '../workspace/job.js';

export interface Admission {
  session: Session;
  setup: Setup;
  repo: Repo;
  folder: PlanFolder;
  style: MessageStyle;
}

/**
 * Sees that commits can be made in the user's checkout, and commits the edits to the plan. Returns the
 * commit to start from. Every refusal comes before the first write, so a refused start touches nothing.
 */
export async function admit(admission: Admission): Promise<string> {
  const { session, setup, repo, folder, style } = admission;
  const { plan } = setup.store.layout;
  const operation = openOperation(repo);
  if (operation) throw new RalphError(`A ${operation} is open.`, `Finish it, or run "git ${operation} --abort".`);

  const [dirty, ignored, { commit }, unsigned] = await Promise.all([
    uncommittedPaths(repo).then((paths) => paths.filter((path) => !setup.unseen.includes(path))),
    ignoredAmong(repo, plan === undefined ? [] : [plan]),
    readHead(repo),
    signingFault(repo),
    refuseWhileWorkWaits(repo, folder.id),
  ]);
  if (ignored.size > 0) {
    throw new RalphError(
      `Git ignores ${plan}, so its ticks cannot be committed.`,
      `Run "git add -f ${plan}", or use --no-auto-commit.`,
    );
  }
  const taken = commit === undefined ? dirty : dirty.filter((path) => belongsToPlan(setup, path));
  if (taken.length < dirty.length && !setup.settings.worktree)
    throw notClean(
      dirty.filter((path) => !taken.includes(path)),
      plan,
    );
  if (commit === undefined) await refuseSecrets(admission);
  if (unsigned)
    throw new RalphError(
      `Git is set to sign commits, and cannot:\n${unsigned}`,
      'Unlock the key, or turn commit.gpgSign off.',
    );
  await tryMessage(admission);
  if (commit !== undefined && taken.length === 0) return commit;

  const occasion = { kind: 'plan' as const, iteration: setup.store.state.progress.iteration };
  const { emit, say } = session.channel;
  if (commit === undefined) await snapshot(repo, setup.unseen);
  else await stage(repo, taken);
  await commitState(repo, messageOf(occasion, style), commit === undefined ? [] : literal(taken));
  const { commit: sha = '' } = await readHead(repo);
  const subject = subjectOf(occasion, style);
  say('info', `Committed as "${subject}": ${listSome(taken, 30)}`);
  emit({ type: 'commit', iteration: occasion.iteration, sha, subject });
  return sha;
}

/** What installing Ralph and its generators write. */
const SET_UP =
  /(^|\/)((nx|project|package|package-lock|deno)\.json|(yarn|bun|deno)\.lock|pnpm-(lock|workspace)\.yaml|\.(git|nx)ignore|skills\/ralph\/SKILL\.md|workflows\/ralph\.yml)$/;

function belongsToPlan({ store, settings }: Setup, path: string): boolean {
  const { plan } = store.layout;
  if (plan === undefined) return false;
  if (store.paths.includes(path) || posix.dirname(posix.dirname(path)) === stateFilesOf(plan).folder) return true;
  // Left uncommitted, another project's new plan would bar this loop from the tree.
  if (!settings.worktree && isLoopFile(store.root, path)) return true;
  return (
    store.state.progress.iteration === 0 &&
    SET_UP.test(path) &&
    /ralph/i.test(String(readIfPresent(join(store.root, path))))
  );
}

function notClean(paths: string[], plan: string | undefined): RalphError {
  const aside = plan === undefined ? '' : ' --worktree leaves them alone, and';
  return new RalphError(
    `The tree has uncommitted changes, which would be taken for the agent's: ${listSome(paths, 20)}.`,
    `Commit or stash them. Otherwise${aside} --no-auto-commit works on top of them.`,
  );
}

/** The first commit of a repository takes every file. */
async function refuseSecrets({ repo, folder, setup }: Admission): Promise<void> {
  const tree = await snapshot(withPrivateIndex(repo, join(folder.scratch, 'index')), setup.unseen);
  const found = await findSecrets(repo, await diffTrees(repo, await git(repo, ['mktree'], { input: '' }), tree));
  if (found.length === 0) return;
  throw new RalphError(
    `The first commit would hold secrets: ${listSome(found)}.`,
    'Name them in .gitignore, or make that commit yourself.',
  );
}

const CONVENTIONAL = [
  'chore(ralph): iteration %d',
  'chore: ralph iteration %d',
  'feat: ralph iteration %d',
  'chore({project}): ralph iteration %d',
];

/** A commit-msg hook that refuses Ralph's messages would refuse every phase, after the agent has been paid for it. */
async function tryMessage({ session, setup, repo, style }: Admission): Promise<void> {
  const { plan, progress } = setup.store.state;
  const [next] = readyPhases(plan);
  const phase = next && refOf(next, plan);
  const occasion = {
    kind: 'work' as const,
    iteration: progress.iteration + 1,
    what: phase ? `completed ${phaseName(phase)}` : 'repair the plan',
    phase,
  };
  const signal = withDeadline(session.signal, setup.settings.verifyTimeout);
  const objectionTo = (format: string | undefined): Promise<string | undefined> =>
    messageObjection(repo, messageOf(occasion, { ...style, format }), signal);

  const objection = await objectionTo(style.format);
  if (objection === undefined) return;
  let remedy = 'Give --auto-commit-message a format that the hook accepts; %d is the iteration.';
  for (const format of CONVENTIONAL) {
    if ((await objectionTo(format)) !== undefined) continue;
    remedy = `It accepts this format: --auto-commit-message=${shellWord(format)}`;
    break;
  }
  throw new RalphError(
    `The commit-msg hook refuses "${subjectOf(occasion, style)}":\n${clip(objection, 2000)}`,
    remedy,
  );
}
