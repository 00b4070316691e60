import { knownFailuresText } from '../progress.js';
import type { Outcome } from '../../events.js';
import type { WholeCampaign } from '../../commands/campaign/standing.js';
import { hasLanded, type ParkedAttempt } from '../model.js';
import type { LoopStatus } from '../../commands/status.js';
import { ATTEMPTS } from '../../git/attempts.js';
import { isOpen } from '../../plan/plan.js';
import type { Progress } from '../progress.generated.js';
import { oneLine, shellWord } from '../../text/words.js';
import type { IterationReport, PlanReport, Step } from './data.js';

/** How commands about one plan are spelt in this workspace. */
export interface Spelling {
  run: string;
  /** Any other command of the program, aimed at the plan. */
  ralph(command: string): string;
  commits: string;
}

type Advice = Pick<PlanReport, 'standing' | 'label' | 'reason' | 'steps' | 'failure'>;
type Past = Pick<PlanReport, 'phases' | 'iterations' | 'attempts' | 'parkedElsewhere' | 'lastRun'>;

/** For a plan that is open on this pull request's branch only because the branch left its base before that work. */
export const MERGED: Advice = {
  standing: 'done',
  label: 'merged',
  reason: 'It is done on the base branch.',
  steps: [],
};

/** Running again would end the same way. */
const NEEDS_A_PERSON: Partial<Record<Outcome, string>> = {
  blocked: 'blocked',
  stalled: 'stalled',
  failed: 'failed',
  'agent-error': 'agent error',
};

/** Says how a plan stands, why, and what to type next. `hasNote`: a note waits for the next prompt. */
export function advise(status: LoopStatus, past: Past, spelling: Spelling, hasNote: boolean): Advice {
  const { run, ralph } = spelling;
  const { lastRun, attempts, iterations } = past;
  const again = step('Run again', run);
  const parked = [
    ...attempts.map(({ show }) => step('Read the parked work', show)),
    ...past.parkedElsewhere.map(({ command }) => step('Fetch the parked work, if it was pushed', command)),
  ].slice(0, 1);
  const trouble = standingFailure(past);
  const failure = trouble?.iteration;
  const refusal = whyRefused(trouble) && `The last failure: ${whyRefused(trouble)}`;

  if (status.running) {
    const titles = status.phases.filter(({ id }) => status.running?.phases.includes(id)).map(({ title }) => title);
    const reason = `The loop was running when this report was made${titles.length > 0 ? `, on ${titles.join('; ')}` : ''}.`;
    return { standing: 'running', label: 'running', reason, steps: [step('Watch it', ralph('log'))] };
  }
  if (status.error) {
    const reason = `${status.error.message}\n${status.error.remedy}`;
    return { standing: 'stuck', label: 'unreadable', reason, steps: [step('Check the plan', ralph('status'))] };
  }
  if (status.interrupted) {
    const reason = 'A run was killed. The next one first saves the work that it left.';
    return { standing: 'stuck', label: 'killed', reason, steps: [again] };
  }
  if (status.state === 'paused') {
    // The reason may also start with a path, which keeps its case.
    const why = status.pauseReason?.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
    const steps = [...parked, step('Lift the pause', ralph('resume')), again];
    return { standing: 'stuck', label: 'paused', reason: lines(`${why}.`, refusal), steps, failure };
  }

  const last = iterations.at(-1);
  // A plan that is closed by now is past whatever stopped it, unless its checks fail.
  const over = status.state === 'closed' && !lastRun?.failures.some(({ status }) => status === 'failed');
  // Release 0.1 stored no stop.
  const { outcome = last?.result === 'error' ? 'agent-error' : undefined, message, question } = status.stop ?? {};
  const isAnswered = outcome === 'blocked' && (hasNote || question === undefined);
  const label = !over && !isAnswered && outcome && NEEDS_A_PERSON[outcome];
  if (label) {
    const isOwn = lastRun?.outcome === outcome;
    const reason = lines(message ?? last?.notes.join('\n'), outcome !== 'blocked' && isOwn && lastRun?.remedy);
    const steps =
      outcome === 'blocked'
        ? [step('Answer it', ralph('note')), again]
        : [...(last?.local ? [step('Read the transcript', ralph('log'))] : []), ...parked, again];
    return { standing: 'stuck', label, reason, steps, failure };
  }
  if (status.state === 'closed') {
    const hasCommits = past.phases.some(({ commits }) => commits.length > 0);
    const review = hasCommits ? [step('Review the commits', spelling.commits)] : [];
    return { standing: 'done', ...verdictOn(status), steps: [...review, step('Archive the plan', ralph('finish'))] };
  }

  const next = status.phases.find(isOpen);
  const ahead = next ? `Next: ${next.title}` : 'Every phase is ticked; the final verification is still to come.';
  if (iterations.length === 0)
    return { standing: 'open', label: 'not started', reason: ahead, steps: [step('Start', run)] };
  const why = isAnswered ? 'Its question has an answer.' : outcome !== 'done' && message;
  const steps = [...parked, step('Continue', run)];
  return { standing: 'open', label: 'unfinished', reason: lines(why, refusal, ahead), steps, failure };
}

/** For a part of a campaign whose files here tell less than its branch, or than the other parts. */
export function adviseElsewhere({ branch, isStuck, waits = '' }: WholeCampaign['elsewhere'][number]): Advice {
  if (!branch) return { standing: 'waiting', label: 'waiting', reason: waits, steps: [] };
  const steps = [step('Look at it', `git switch ${shellWord(branch)}`)];
  return isStuck
    ? { standing: 'stuck', label: 'left for people', reason: 'On its own branch, a project is set aside.', steps }
    : { standing: 'waiting', label: 'in review', reason: 'Its work is on its own branch.', steps };
}

/**
 * The attempts that a plan's open phases will pick up, where this clone has no such ref. Only the remote knows whether
 * one was pushed, and git fails on a missing ref but not on a pattern.
 */
export function parkedElsewhere({ phases, closing }: Progress, here: ParkedAttempt[], remote?: string): Step[] {
  if (remote === undefined) return [];
  const command = `git fetch ${shellWord(remote)} "${ATTEMPTS}*:${ATTEMPTS}*"`;
  return [...phases, ...(closing ? [closing] : [])]
    .filter(({ done, attempt }) => !done && attempt !== undefined && !here.some(({ ref }) => ref === attempt))
    .map(({ title }) => step(oneLine(title, 300), command));
}

function verdictOn({ verified, knownFailures }: LoopStatus): Pick<Advice, 'label' | 'reason'> {
  if (knownFailures.length > 0)
    return { label: 'done, known failures', reason: `Every phase is done. ${knownFailuresText(knownFailures)}.` };
  return verified
    ? { label: 'verified', reason: 'Every phase is done, and the final verification passed.' }
    : { label: 'done, unverified', reason: 'Every phase is ticked, but no check has confirmed the whole.' };
}

function step(purpose: string, command: string): Step {
  return { purpose, command };
}

function lines(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n');
}

const FAILED: readonly IterationReport['result'][] = ['refused', 'error', 'blocked', 'unchanged'];

/** The latest failure that still stands: its phase is open, and no work on that phase was accepted since. */
function standingFailure({ phases, iterations }: Past): IterationReport | undefined {
  const open = new Set<number | undefined>(phases.filter(({ done }) => !done).map(({ position }) => position));
  return iterations.findLast((each) => {
    if (hasLanded(each) || each.result === 'approved') open.delete(each.position);
    return open.has(each.position) && FAILED.includes(each.result);
  });
}

export function whyRefused(iteration: IterationReport | undefined): string | undefined {
  return iteration?.refusals.map(({ message }) => message).join(' ') || undefined;
}
