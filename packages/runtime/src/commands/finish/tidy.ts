import { isClosing } from '../../events.js';
import type { PhaseWork } from '../../record/description/work.js';
import { RalphError } from '../../errors.js';
import { diffTrees, pathsOf } from '../../git/change.js';
import { commitTree } from '../../git/commit.js';
import type { Launching } from '../../git/launch.js';
import { git, type Repo } from '../../git/git.js';
import { isOfPlan } from '../../git/history.js';
import { treeWith } from '../../git/overlay.js';
import { bodyOf } from '../../deliver/body.js';
import { compose, workMessages } from '../../deliver/messages.js';
import { listSome } from '../../text/words.js';
import type { WholeCommit } from './tail.js';
import type { Wording } from './wording.js';

interface TidySetup {
  repo: Repo;
  signing: Launching;
  wording: Wording;
  plan: string;
  work: readonly PhaseWork[];
  /** The plan and its state, which no rebuilt commit changes. */
  state: readonly string[];
}

/** Consecutive commits that become one. */
interface Run<Commit> {
  commits: Commit[];
  /** What their work is on. Absent where they hold only state. */
  topic?: string;
}

/**
 * Rebuilds commits as one for each phase, and returns the new tip. Work is never reordered, so each new commit holds
 * code that was verified as it stands. Phases whose commits are interleaved therefore keep more than one.
 */
export async function tidy(tail: readonly WholeCommit[], setup: TidySetup): Promise<{ tip: string; made: number }> {
  const { repo, signing, plan, work, state } = setup;
  const [base = '', old = ''] = [tail[0]?.parents[0], tail.at(-1)?.sha];
  const topics = new Map(
    work.flatMap(({ position, iterations }) =>
      iterations.map(({ iteration, phase }) => [iteration, isClosing({ position }) ? phase.title : String(position)]),
    ),
  );
  const topicOf = (commit: WholeCommit): string | undefined => {
    if (!isOfPlan(commit, plan)) return commit.sha;
    return commit.kind === 'work' ? (topics.get(commit.iteration ?? 0) ?? commit.phase?.shown) : undefined;
  };

  let [tip, made] = [base, 0];
  let tipTree = await git(repo, ['rev-parse', `${base}^{tree}`]);
  for (const run of runsOf(tail, topicOf)) {
    const last = run.commits.at(-1);
    const tree = last && (await treeWith(repo, last.tree, { from: base, paths: state }));
    if (!tree || (tree === tipTree && isOfPlan(last, plan))) continue;
    const authored = { ...repo, env: { ...repo.env, ...last.author } };
    tip = await commitTree(authored, { tree, parents: [tip], message: await messageFor(run, last, setup) }, signing);
    [tipTree, made] = [tree, made + 1];
  }

  const differing = pathsOf((await diffTrees(repo, old, tip)).files).filter((path) => !state.includes(path));
  if (differing.length === 0) return { tip, made };
  throw new RalphError(
    `The rebuilt commits would differ from the branch in ${listSome(differing)}. Nothing was changed.`,
    'Run "ralph finish" without --tidy.',
  );
}

/** State that was committed in the middle of a phase goes with that phase. */
export function runsOf<Commit>(
  commits: readonly Commit[],
  topicOf: (commit: Commit) => string | undefined,
): Run<Commit>[] {
  const runs: Run<Commit>[] = [];
  for (const commit of commits) {
    const topic = topicOf(commit);
    const [before, last] = [runs.at(-2), runs.at(-1)];
    if (last && last.topic === topic) last.commits.push(commit);
    else if (last && last.topic === undefined && before && before.topic === topic) {
      before.commits.push(...last.commits, commit);
      runs.pop();
    } else runs.push({ commits: [commit], topic });
  }
  return runs;
}

async function messageFor(run: Run<WholeCommit>, last: WholeCommit, { wording, work }: TidySetup): Promise<string> {
  if (run.topic === undefined) return wording.ofState('plan', 'update the configuration', last.iteration ?? 0);
  const numbers = new Set(run.commits.filter(({ kind }) => kind === 'work').map(({ iteration }) => iteration));
  const phase = work.find(({ accepted }) => accepted.some(({ iteration }) => iteration === last.iteration));
  const iterations = phase?.accepted.filter(({ iteration }) => numbers.has(iteration)) ?? [];
  const final = iterations.at(-1);
  // A subject in a format of the user's own stays.
  const isReworded = wording.style.statePrefix !== undefined && /^Ralph iter \d+: /.test(last.subject);
  if ((numbers.size < 2 && !isReworded) || !phase || !final) return last.message;

  const style = { ...wording.style, unverified: final.checks.length === 0 };
  const criteria = isClosing(phase) ? [] : phase.criteria;
  const occasion = { kind: 'work', iteration: final.iteration, phase: { ...final.phase, key: phase.key } } as const;
  const reworded = isReworded ? workMessages({ ...occasion, criteria }, style, iterations) : [];
  const whole = compose(last.subject, bodyOf(iterations, criteria, style.redact), occasion, style);
  return (await wording.firstAccepted([...reworded, whole])) ?? last.message;
}
