import { describePlan } from '../../record/description/description.js';
import { asMarkdown } from '../../record/description/quote.js';
import { RalphError } from '../../errors.js';
import type { Stop } from '../../events.js';
import type { PullRequest } from '../../deliver/forge/forge.js';
import { listenTo } from '../../deliver/forge/hearing.js';
import { marked, withOwnPart } from '../../deliver/forge/marks.js';
import { isAncestor } from '../../git/head.js';
import { readCommits } from '../../git/history.js';
import { closingIssues, issuesOf } from '../../plan/origins.js';
import type { Session } from '../../session/session.js';
import { readCommitted, type Committed } from '../../record/committed.js';
import { openQuestions } from '../../record/exchanges.js';
import { isClosed } from '../../record/progress.js';
import type { Layout } from '../../record/store.js';
import type { Branches } from './branch.js';
import { dueComments } from './comments.js';

/**
 * Makes the pull request tell what the remote branch holds, and opens it if need be. It keeps no
 * state, so whatever a failure leaves undone, the next call does. `stop` is how the run has ended.
 */
export async function publish(session: Session, branches: Branches, layout: Layout, stop?: Stop): Promise<void> {
  const { repo, forge, own, base } = branches;
  const [tip, baseTip] = [await own.tip(), await base.tip()];
  const pushed = tip && (await readCommitted(repo, tip, layout));
  if (!pushed || !baseTip || (await isAncestor(repo, tip, baseTip))) return;

  const redact = session.redactor.text;
  const { title, body } = describePlan({ ...pushed, stop: stop ?? pauseOf(pushed), redact });
  const { plan } = pushed.state;
  const text = `${closingIssues(body, plan)}\n${adviceOn(pushed, own.target.branch)}`.trim();
  const describe = (earlier: string): string => withOwnPart(earlier, { plan: plan.path, issues: issuesOf(plan) }, text);

  let request = await forge.pullRequestFor(own.target.branch);
  if (!request) {
    request = await forge.createPullRequest({
      branch: own.target.branch,
      base: base.target.branch,
      title,
      body: describe(''),
    });
    session.say('info', `Opened the pull request ${request.url}`);
  }
  if (request.state !== 'open') throw endedMeanwhile(request);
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

function endedMeanwhile({ url, state, branch }: PullRequest): RalphError {
  return new RalphError(
    `The pull request was ${state} during the run: ${url}`,
    `What was pushed after that is on ${branch} alone.`,
  );
}
