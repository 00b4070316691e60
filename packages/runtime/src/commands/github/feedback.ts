import { RalphError } from '../../errors.js';
import type { RunResult, Stop } from '../../events.js';
import type { PullRequest } from '../../deliver/forge/forge.js';
import { idOf, listenTo, newFailures, questionsIn, reviewPhases } from '../../deliver/forge/hearing.js';
import { appendTo, type NewPhase } from '../../plan/append.js';
import { flagsToCarry } from '../../run/next.js';
import { commitPlanEdits } from '../../run/preflight.js';
import { joinPullRequest } from '../../run/pull-request/join.js';
import { openJob, requestOf } from '../../run/read.js';
import { inSession, takeTurn } from '../../run/session.js';
import type { RunRequest } from '../../session/request.js';
import type { Session } from '../../session/session.js';
import { relativePath } from '../../text/files.js';
import { clip, count, oneLine } from '../../text/words.js';
import { commandLine, planFlag, quotedCommand } from '../../workspace/program.js';
import type { Job } from '../../workspace/job.js';
import { catchUp } from '../../run/push.js';
import type { GitHub } from '../../deliver/forge/github.js';

export type FeedbackRequest = Pick<RunRequest, 'options' | 'cwd' | 'env' | 'signal' | 'onEvent' | 'terminal' | 'clock'>;

const LONGEST_ANSWER = 8000;

/** Adds what is new on the plan's pull request to the plan, and pushes that, so that no other clone adds it again. */
export function takeFeedback(given: FeedbackRequest = {}): Promise<RunResult> {
  const request = { ...given, options: { ...given.options, pr: true, dryRun: false } };
  return inSession(request, async (session) => {
    const job = await openJob(session, requestOf(session, request));
    await takeTurn(session, job);

    const { branches } = await joinPullRequest(session, job, { mustExist: true });
    if (!branches?.request) throw new RalphError('Feedback needs a git repository.', 'Run this in a clone.');
    const upstream = await catchUp(session, job, { branches });

    // Whatever would refuse the commit does so before the plan is written.
    await commitPlanEdits(session, job, branches.repo);
    const ending = await addFeedback(session, job, branches.forge, branches.request);
    await commitPlanEdits(session, job, branches.repo);
    await upstream?.sendAll();
    if (ending.outcome !== 'done') return ending;
    const { cwd } = job.workspace;
    const words = [...flagsToCarry(session, job), ...planFlag(relativePath(cwd, job.plan ?? ''))];
    return { ...ending, next: commandLine({ from: request.cwd, cwd }, 'run', ...words) };
  });
}

async function addFeedback(session: Session, job: Job, forge: GitHub, request: PullRequest): Promise<Stop> {
  const { store, settings } = job;
  const { plan, progress } = store.state;
  const redact = session.redactor.text;
  const heard = await listenTo(forge, request);
  const failures = newFailures(await forge.failedChecks(request), heard, plan);
  const phases: NewPhase[] = reviewPhases(heard, plan);
  for (const { check, phase } of failures) phases.push({ ...phase, text: await check.output() });
  const answered = questionsIn(progress, heard).filter(({ answers }) => answers.length > 0);
  if (heard.unheard > 0)
    session.say('info', `Left out ${count(heard.unheard, 'comment')} from people without write access.`);
  if (phases.length + answered.length === 0) {
    const hasChat = heard.remarks.some((each) => each.kind === 'comment' && !heard.posts.has(`reply ${idOf(each)}`));
    const remedy = 'A plain comment only answers a question. To ask for a change, submit a review.';
    return { outcome: 'nothing-to-do', message: 'The pull request has no new feedback.', ...(hasChat && { remedy }) };
  }

  const redacted = phases.map(({ id, title, text = '' }) => ({ id, title: redact(title), text: redact(text) }));
  if (phases.length > 0) store.adoptPlan(appendTo(plan, { heading: 'Feedback', phases: redacted }));
  for (const { id, title } of redacted) session.say('info', `New phase ${id}: ${oneLine(title)}`);
  for (const { key, answers } of answered) {
    const notes = answers.map((each) => `${each.author} (${idOf(each)}): ${clip(redact(each.body), LONGEST_ANSWER)}`);
    store.apply({ kind: 'answer', key, note: notes.join('\n\n') });
  }

  // Each fix passes Ralph's own checks, so no other limit would end this circle.
  const stubborn = failures.find(({ fixes }) => fixes > 0 && fixes % settings.maxFailures === 0);
  const reason =
    stubborn &&
    redact(`the check ${oneLine(stubborn.check.name)}: it still fails after ${count(stubborn.fixes, 'attempt')}`);
  if (reason) store.apply({ kind: 'pause', reason, at: session.timestamp(), contract: false });
  store.save();

  const added = Object.entries({ phase: phases, note: answered }).filter(([, { length }]) => length > 0);
  const message = `Added ${added.map(([noun, { length }]) => count(length, noun)).join(' and ')} to ${plan.path}.`;
  if (!reason) return { outcome: 'done', message };
  const remedy = `Fix the cause or the plan, then ${quotedCommand(job, 'resume')} and run again.`;
  return { outcome: 'max-failures', message: `${message} Paused the plan at ${reason}.`, remedy };
}
