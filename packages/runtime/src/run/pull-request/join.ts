import { idOf, listenTo, questionsIn, type Conversation } from '../../deliver/forge/hearing.js';
import { marked, withOwnPart } from '../../deliver/forge/marks.js';
import { asRalphError, errorMessage, RalphError } from '../../errors.js';
import { EXIT_CODES, type RunResult, type Stop } from '../../events.js';
import { isAncestor } from '../../git/head.js';
import { commitsOfPhase, readCommits, type RalphCommit } from '../../git/history.js';
import { withIdentity } from '../../git/repo.js';
import { closingIssues, feedbackOf, issuesOf } from '../../plan/origins.js';
import { readCommitted, type Committed } from '../../record/committed.js';
import { describePlan } from '../../record/description/description.js';
import { asMarkdown } from '../../record/description/quote.js';
import { workOf, type PhaseWork } from '../../record/description/work.js';
import { openQuestions } from '../../record/exchanges.js';
import { isClosed } from '../../record/progress.js';
import type { Layout } from '../../record/store.js';
import type { Session } from '../../session/session.js';
import type { Job } from '../../workspace/job.js';
import { enterBranch, findBranches, type Branches } from './branch.js';

/** The pull request of a run with `pr`. Any other run has none of this. */
interface Proposal {
  branches?: Branches;
  /** Why the run has nothing to propose. */
  needless?: Stop;
  /** Brings it up to date now, and again after each commit. */
  follow?(): Promise<void>;
}

/** Puts the user's checkout, whose lock the caller holds, on the plan's branch. With `mustExist`, it starts none. */
export async function joinPullRequest(session: Session, job: Job, { mustExist = false } = {}): Promise<Proposal> {
  if (!job.settings.pr || !job.workspace.repo) return {};
  const branches = await findBranches(session, job, await withIdentity(job.workspace.repo));
  const { layout } = job.store;
  if (mustExist && !branches.request)
    throw new RalphError(`${layout.plan} has no open pull request.`, '"ralph run --pr" opens one.');
  const needless = await enterBranch(session, job, branches);
  if (needless) return { needless };

  // Updates take turns beside the loop, which never waits for one.
  let queue = Promise.resolve();
  let isQueued = false;
  let hasBegun = false;
  async function update(): Promise<void> {
    isQueued = false;
    await publish(session, branches, layout).catch((error: unknown) =>
      session.warn(`The pull request is not up to date. ${errorMessage(error)}`),
    );
  }

  // A run whose pull request is out of date has not succeeded.
  session.finishers.push(async (result) => {
    await queue;
    try {
      // Why a start was refused is about this machine, and not about the plan.
      await publish(session, branches, layout, hasBegun || result.outcome === 'paused' ? result : undefined);
      if (branches.request) session.say('info', `Pull request: ${branches.request.url}`);
      return result;
    } catch (error) {
      const fault = asRalphError(error);
      if (!fault) throw error;
      return session.redactor.data(spoiled(result, fault));
    }
  });

  async function follow(): Promise<void> {
    await publish(session, branches, layout);
    hasBegun = true;
    session.listeners.push(({ type }) => {
      if (type !== 'commit' || isQueued) return;
      isQueued = true;
      queue = queue.then(update);
    });
  }
  return { branches, follow };
}

/** A limit counts as success here, as it does in CI. */
function spoiled(result: RunResult, { message, remedy }: RalphError): RunResult {
  if (result.message === message) return result;
  const hasFailed = result.exitCode === EXIT_CODES.failed || result.outcome === 'cancelled';
  return {
    ...result,
    ...(!hasFailed && { outcome: 'failed', exitCode: EXIT_CODES.failed }),
    message: `${result.message}\nThe pull request is not up to date. ${message}`,
    remedy: [hasFailed && result.remedy, remedy, 'No work is lost.'].filter(Boolean).join(' '),
  };
}

/**
 * Makes the pull request tell what the remote branch holds, and opens it if need be. It keeps no
 * state, so whatever a failure leaves undone, the next call does. `stop` is how the run has ended.
 */
async function publish(session: Session, branches: Branches, layout: Layout, stop?: Stop): Promise<void> {
  const { repo, forge, own, base } = branches;
  const { branch } = own.target;
  const [tip, baseTip] = [await own.tip(), await base.tip()];
  const pushed = tip && (await readCommitted(repo, tip, layout));
  if (!pushed || !baseTip || (await isAncestor(repo, tip, baseTip))) return;

  const redact = session.redactor.text;
  const { title, body } = describePlan({ ...pushed, stop: stop ?? pauseOf(pushed), redact });
  const { plan } = pushed.state;
  const text = `${closingIssues(body, plan)}\n${adviceOn(pushed, branch)}`.trim();
  const describe = (earlier: string): string => withOwnPart(earlier, { plan: plan.path, issues: issuesOf(plan) }, text);

  let request = await forge.pullRequestFor(branch);
  if (!request) {
    request = await forge.createPullRequest({ branch, base: base.target.branch, title, body: describe('') });
    session.say('info', `Opened the pull request ${request.url}`);
  }
  if (request.state !== 'open') {
    const remedy = `What was pushed after that is on ${request.branch} alone.`;
    throw new RalphError(`The pull request was ${request.state} during the run: ${request.url}`, remedy);
  }
  branches.request = request;
  if (describe(request.body) !== request.body) await forge.describe(request, describe(request.body));

  const commits = await readCommits(repo, [tip, '--not', baseTip]);
  for (const { mark, text, thread } of dueComments({ ...pushed, commits }, await listenTo(forge, request), redact))
    await forge.comment(request, marked(mark, text), thread);
}

function pauseOf({ pause }: Committed): Stop | undefined {
  return pause === undefined ? undefined : { outcome: 'paused', message: `The plan is paused at ${pause}.` };
}

function adviceOn({ state: { plan, progress }, pause }: Committed, branch: string): string {
  const on = asMarkdown(`\`${branch}\``, 200);
  if (pause !== undefined)
    return `---\nTo go on, check out ${on}, fix the cause, run \`ralph resume\`, commit and push.`;
  if (openQuestions(progress).length > 0) return '---\nTo go on, answer the question in a comment.';
  return isClosed(progress, plan) || issuesOf(plan).length === 0
    ? ''
    : '---\nA merge would close the issues now, although the plan is unfinished.';
}

/** By its `mark`, no comment is posted twice. */
type Comment = { mark: string; text: string; thread?: number };

export interface Pushed extends Committed {
  /** Those of the pull request, newest first. */
  commits: readonly RalphCommit[];
}

type Quote = (text: string) => string;

/** The comments that are due and not yet posted. They follow from the branch alone, so any clone can post them. */
export function dueComments(pushed: Pushed, heard: Conversation, redact: (text: string) => string): Comment[] {
  const quote: Quote = (text) => asMarkdown(redact(text), 2000);
  return [
    ...receipts(pushed, heard),
    ...workOf(pushed.state, pushed.iterations).flatMap((phase) => replyFor(phase, pushed, heard, quote) ?? []),
    ...questionsIn(pushed.state.progress, heard).map(({ mark, title, question }) => ({
      mark,
      text: [
        `The agent is blocked on "${quote(title)}", and asks:`,
        `> ${asMarkdown(redact(question), 21_000)}`,
        'Answer in a comment here. Ralph hears only people with write access.',
      ].join('\n\n'),
    })),
  ].filter(({ mark }) => !heard.posts.has(mark));
}

function receipts({ state: { progress } }: Pushed, { remarks }: Conversation): Comment[] {
  const notes = [...progress.phases, progress.closing].flatMap((history) => history?.exchanges ?? []);
  return remarks
    .filter((remark) => notes.some(({ note }) => note?.includes(`(${idOf(remark)})`)))
    .map((remark) => ({
      mark: `reply ${idOf(remark)}`,
      text: `The answer by ${remark.author} is now a note, which the agent reads when it goes on.`,
    }));
}

function replyFor(phase: PhaseWork, pushed: Pushed, { remarks }: Conversation, quote: Quote): Comment | undefined {
  const { key, title, done, accepted, completion } = phase;
  const id = feedbackOf(phase);
  if (id === undefined) return undefined;
  const remark = remarks.find((each) => idOf(each) === id);
  const commits = commitsOfPhase(pushed.commits, key).filter(({ kind }) => kind === 'work');
  // What an earlier pull request has heard was answered there.
  if (!remark && (!id.startsWith('CHECK') || (done && commits.length === 0))) return undefined;

  const thread = remark?.place?.thread;
  const about = `**${quote(title)}:**`;
  if (!done) {
    const text = `${about} not done yet, since the plan is paused at ${quote(pushed.pause ?? '')}.`;
    return pushed.pause === undefined ? undefined : { mark: `held ${id}`, text, thread };
  }
  const changing = new Set(accepted.flatMap(({ iteration, change }) => (change?.files ? iteration : [])));
  const fixes = commits.filter(({ iteration = 0 }) => changing.has(iteration)).map(({ sha }) => sha);
  const result =
    changing.size === 0 ? 'nothing was changed.' : `changed in ${fixes.reverse().join(', ') || 'this branch'}.`;
  const why = completion
    ? `> ${quote(completion.summary ?? 'The agent found this done, and the checks pass.')}`
    : 'Someone ticked the phase by hand.';
  return { mark: `reply ${id}`, text: `${about} ${result}\n\n${why}`, thread };
}
