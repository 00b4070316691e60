import type { Archiving } from '../../record/archive.js';
import { statePrefixes } from '../../deliver/messages.js';
import { treeWith } from '../../git/view.js';
import { workOf } from '../../record/description/work.js';
import { RalphError } from '../../errors.js';
import { commitTree } from '../../git/commit.js';
import type { Repo } from '../../git/git.js';
import { readHead, refuseOpenOperation } from '../../git/head.js';
import { isOfPlan, planCommits } from '../../git/history.js';
import { ignoredAmong } from '../../git/ignored.js';
import { uncommittedPaths } from '../../git/tree.js';
import { refuseWhileWorkWaits } from '../../deliver/branch.js';
import type { Session } from '../../session/session.js';
import { count } from '../../text/words.js';
import type { KnownLoop } from '../../workspace/workspace.js';
import { belongsToLoop } from '../../workspace/own-files.js';
import { tailFrom, tidy } from './tidy.js';
import { isConventionalBefore, wordingAfter } from './wording.js';

type Finishing = Archiving & { loop: KnownLoop; tidy: boolean };

/** Commits that are written, and that no ref holds yet. */
export interface Prepared {
  /** Absent where nothing can be committed. */
  move?: { from: string; to: string; rebuilds: boolean };
  notes: string[];
}

/** Writes the commit that puts a plan away, on top of the plan's commits as they are or as `tidy` rebuilds them. */
export async function prepareCommits(session: Session, repo: Repo, finishing: Finishing): Promise<Prepared> {
  const { loop, state, iterations, archive, contents } = finishing;
  const { plan, folder } = loop;
  refuseOpenOperation(repo);
  await refuseWhileWorkWaits(repo, folder.id);

  const [{ commit: head }, dirty] = await Promise.all([readHead(repo), uncommittedPaths(repo)]);
  // As after --no-auto-commit: the ticks are uncommitted, and so is the work that they stand for.
  if (head === undefined || (dirty.includes(plan) && dirty.some((path) => !contents.has(path)))) {
    if (!finishing.tidy)
      return { notes: ['Nothing was committed, because the plan and other changes are uncommitted too.'] };
    throw new RalphError(
      `--tidy rebuilds commits, and ${plan} has uncommitted changes.`,
      'Commit them, or leave --tidy out.',
    );
  }

  const commits = await planCommits(repo, plan, { since: state.progress.created_at });
  const { text: redact } = session.redactor;
  const first = commits.at(-1);
  const project = loop.project?.name;
  const [statePrefix] =
    finishing.tidy && first && (await isConventionalBefore(repo, first)) ? statePrefixes(project) : [];
  const wording = wordingAfter(commits, session, repo, { plan, project, statePrefix, redact });
  const notes: string[] = [];
  let tip = head;

  const { tail = [], note } = finishing.tidy && first ? await tailFrom(session, repo, first) : {};
  if (note) notes.push(note);
  if (tail.length > 0) {
    // A plan's first commit may have cleared away the state of the one before it.
    const cleared = tail
      .flatMap((commit) => (commit.kind === 'plan' && isOfPlan(commit, plan) ? commit.paths : []))
      .filter((path) => belongsToLoop({ plan, contracts: [], constraints: [] }, path));
    const own = [...new Set([...contents.keys(), ...cleared])].filter((path) => path !== archive);
    const work = workOf(state, iterations);
    const rebuilt = await tidy(tail, { session, repo, wording, plan, work, state: own });
    notes.push(`Rebuilt ${count(tail.length, 'commit')} as ${rebuilt.made}. Git confirms that the code is the same.`);
    tip = rebuilt.tip;
  } else if (finishing.tidy) notes.push('There is no commit to rebuild.');

  const ignored = await ignoredAmong(repo, [...contents.keys()]);
  if (ignored.has(archive)) notes.push(`Git ignores ${archive}, so it is not committed.`);
  const tracked = new Map([...contents].filter(([path]) => !ignored.has(path)));
  const tree = await treeWith(repo, head, { contents: tracked, fromDisk: true });
  const what = `archive the plan "${redact(state.plan.title || plan)}"`;
  const message = await wording.ofState('finish', what, state.progress.iteration);
  const to = await commitTree(repo, { tree, parents: [tip], message }, session);
  return { move: { from: head, to, rebuilds: tail.length > 0 }, notes };
}
