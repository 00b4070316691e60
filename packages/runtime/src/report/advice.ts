import type { Outcome } from '../events.js';
import type { PlanReport, Step } from './data.js';
import type { LoopStatus } from '../commands/status.js';

/** How commands about one plan are spelt in this workspace. */
export interface Spelling {
  /** Starts its loop. */
  run: string;
  /** Any other command of the program, aimed at the plan. */
  ralph(command: string): string;
  /** Lists its commits. */
  commits: string;
}

export type Advice = Pick<PlanReport, 'standing' | 'label' | 'reason' | 'steps'>;
type Past = Pick<PlanReport, 'phases' | 'iterations' | 'attempts' | 'lastRun'>;

/** Running again would end the same way. */
const NEEDS_A_PERSON: Partial<Record<Outcome, string>> = {
  blocked: 'blocked',
  stalled: 'stalled',
  failed: 'failed',
  'agent-error': 'agent error',
  'max-failures': 'gave up',
};

/** Says how a plan stands, why, and what to type next. */
export function advise(status: LoopStatus, past: Past, { run, ralph, commits }: Spelling): Advice {
  const { lastRun, attempts, iterations } = past;
  const step = (purpose: string, command: string): Step => ({ purpose, command });
  const again = step('Run again', run);
  const parked = attempts.slice(0, 1).map(({ show }) => step('Read the parked work', show));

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
    const failure =
      status.consecutiveFailures > 0 && status.lastFailure ? `\nThe last failure: ${status.lastFailure.summary}` : '';
    // The reason may also start with a path, which keeps its case.
    const why = status.pauseReason?.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
    const steps = [...parked, step('Lift the pause', ralph('resume')), again];
    return { standing: 'stuck', label: 'paused', reason: `${why}.${failure}`, steps };
  }

  const last = iterations.at(-1);
  // A plan that is closed by now is past whatever stopped it, unless its checks fail.
  const over = status.state === 'closed' && !lastRun?.failures.some(({ status }) => status === 'failed');
  // In a fresh clone only the log tells how the last run ended.
  const outcome = lastRun
    ? lastRun.outcome
    : last?.result === 'blocked'
      ? 'blocked'
      : last?.result === 'error'
        ? 'agent-error'
        : undefined;
  const label = !over && outcome && NEEDS_A_PERSON[outcome];
  if (label) {
    const reason = lastRun?.message ?? last?.notes.join('\n') ?? '';
    const look = step('Read the transcript', ralph('log'));
    if (outcome === 'blocked')
      return { standing: 'stuck', label, reason, steps: [step('Answer it', ralph('note "…"')), again] };
    const steps = [...(last?.local ? [look] : []), ...parked, again];
    return { standing: 'stuck', label, reason: [reason, lastRun?.remedy].filter(Boolean).join('\n'), steps };
  }
  if (status.state === 'closed') return closed(status, past, commits);

  const next = status.phases.find(({ done, optional }) => !done && !optional);
  const ahead = next ? `Next: ${next.title}` : 'Every phase is ticked; the final verification is still to come.';
  if (iterations.length === 0)
    return { standing: 'open', label: 'not started', reason: ahead, steps: [step('Start', run)] };
  const why = lastRun?.outcome === 'done' ? undefined : lastRun?.message;
  const failure =
    status.consecutiveFailures > 0 && status.lastFailure && `The last failure: ${status.lastFailure.summary}`;
  return {
    standing: 'open',
    label: 'unfinished',
    reason: [why, failure, ahead].filter(Boolean).join('\n'),
    steps: [step('Continue', run)],
  };
}

function closed({ verified }: LoopStatus, { phases }: Past, command: string): Advice {
  const worked = phases.some(({ commits }) => commits.length > 0);
  return {
    standing: 'done',
    label: verified ? 'verified' : 'done, unverified',
    reason: verified
      ? 'Every phase is done, and the checks passed.'
      : 'Every phase is ticked, but no check has confirmed the whole.',
    steps: worked ? [{ purpose: 'Review the commits', command }] : [],
  };
}
