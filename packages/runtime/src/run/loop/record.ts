import { rmSync } from 'node:fs';
import { totalTokens, type ChangeSummary, type IterationRecord } from '../../events.js';
import type { Change, ChangedFile } from '../../git/change.js';
import { answerCheck } from '../../judge/ask.js';
import { contextEntry } from '../../roles/briefing.js';
import { diffFile } from '../../roles/diff.js';
import { ROLES } from '../../roles/roles.js';
import { ciRunUrl } from '../../session/ci.js';
import { stopFor } from '../../session/halt.js';
import type { Entry } from '../../record/entries.js';
import { writeFeedback } from '../../record/local/feedback.js';
import type { Progress } from '../../record/progress.generated.js';
import { withRewording } from '../../trees/history.js';
import type { Lane } from '../../trees/lane.js';
import type { Assignment } from '../../work/assignment.js';
import { newIteration, offersCheck, type Iteration, type TierChoice } from '../../work/iteration.js';
import { keepHouse } from './housekeeping.js';

/** How an iteration ended. Where its work has `landed`, the landing has recorded it. */
export interface Ending {
  result: IterationRecord['result'];
  /** What the next prompt holds of the coder's reply. */
  carried?: string;
  landed?: { commit?: string };
  approval?: Progress['approval'];
  together?: IterationRecord['together'];
}

const MOST_NAMED = 12;

/** Numbers an iteration, runs it, and sees that it is recorded however it ends. */
export async function recorded(
  lane: Lane,
  assignment: Assignment,
  tier: TierChoice,
  body: (iteration: Iteration) => Promise<Ending>,
): Promise<IterationRecord> {
  const { session, job, copy } = lane;
  const { tally } = session;
  const number = (tally.lastNumber = Math.max(tally.lastNumber, copy.store.state.progress.iteration) + 1);
  const iteration = newIteration(lane, assignment, { number, tier });
  const { record } = iteration;
  if (offersCheck(iteration)) iteration.check = () => answerCheck(iteration);
  await keepHouse(lane, number);
  await copy.begin(number, assignment.ref);
  const context = contextEntry(lane);
  if (context) copy.record(context);
  session.emit({ type: 'iteration_start', iteration: number, phase: record.phase, ...tier });

  let ending: Ending = { result: 'interrupted' };
  try {
    ending = await body(iteration);
    if (!ending.landed) copy.record(entryOf(iteration, ending));
    iteration.userNotes.consume();
    if (ending.result === 'refused')
      writeFeedback(job.folder, record.phase.key, session.redactor.data(record.refusals));
    return record;
  } catch (error) {
    // An agent that never got to work leaves no trail, so that a schedule with a bad key commits nothing.
    const idle =
      wantsAgent(error) && record.roles.every(({ result, usage }) => result === 'error' && totalTokens(usage) === 0);
    const logged = copy.store.state.progress.logs.some(
      (log) => log.iteration === number && log.timestamp === record.startedAt,
    );
    if (!idle && !logged) copy.record(entryOf(iteration, ending));
    if (!idle) iteration.userNotes.consume();
    throw error;
  } finally {
    rmSync(diffFile(iteration), { force: true });
    record.result = ending.result;
    if (ending.together) record.together = ending.together;
    record.ms = elapsed(iteration);
    session.emit({ type: 'iteration_end', ...record, commit: ending.landed?.commit });
  }
}

/** Whether an error stops the run because no agent can be called, or paid for. */
export function wantsAgent(error: unknown): boolean {
  const outcome = stopFor(error)?.outcome;
  return outcome === 'agent-error' || outcome === 'budget';
}

/** The iteration as the committed files hold it: redacted, and with no raw output. */
export function entryOf(iteration: Iteration, { result, carried, approval, together }: Ending): Entry {
  const { session, record, userNotes, red } = iteration;
  const runUrl = ciRunUrl(session.env);
  const textsOf = (texts: string[]): string[] | undefined =>
    texts.length > 0 ? texts.map(session.redactor.text) : undefined;
  const stored = session.redactor.data<IterationRecord>({
    ...record,
    result,
    together,
    reasons: reasonsOf(iteration, result),
    ms: elapsed(iteration),
    checks: record.checks.map(({ output, denied, ...check }) => check),
    refusals: record.refusals.map(({ detail, ...refusal }) => refusal),
    proof: record.proof && { ...record.proof, broken: record.proof.broken?.map(({ failures, ...test }) => test) },
  });
  return {
    kind: 'iteration',
    record: stored,
    carried,
    approval,
    userNotes: textsOf(userNotes.texts),
    standingNotes: textsOf(userNotes.standing),
    failedBefore: textsOf(red.slice(0, MOST_NAMED).map(({ message }) => message)),
    edited: textsOf(editsOnAttempt(iteration).slice(0, MOST_NAMED)),
    flaky: textsOf([...session.flaky]),
    claim: iteration.unjudged.claim,
    tested: iteration.testing.digest,
    runUrl: runUrl && session.redactor.text(runUrl),
    runUsage: session.tally.usage,
  };
}

export async function summaryOf({ lane }: Iteration, change: Change): Promise<ChangeSummary | undefined> {
  const { files } = await withRewording(lane, change);
  if (files.length === 0) return undefined;
  return {
    files: files.length,
    additions: files.reduce((sum, file) => sum + file.additions, 0),
    deletions: files.reduce((sum, file) => sum + file.deletions, 0),
    paths: files.slice(0, 50).map(({ path }) => path),
  };
}

/** With those of the roles whose turn never came. */
function reasonsOf({ assignment, record }: Iteration, result: Ending['result']): IterationRecord['reasons'] {
  const roles = ROLES.filter(({ name, turn }) => turn && turn !== 'before-coder' && assignment.roles.has(name));
  if (roles.length === 0) return record.reasons;
  const why = result === 'refused' ? 'the work was refused first' : 'the coder made no claim';
  return { ...Object.fromEntries(roles.map(({ name }) => [name, why])), ...record.reasons };
}

/** The files in which the attempt differs from the one that the iteration inherited. */
function editsOnAttempt({ lane, inherited }: Iteration): string[] {
  const contents = (files: readonly ChangedFile[]): Map<string, string> =>
    new Map(files.map(({ path, after = 'deleted' }) => [path, after]));
  const [before, now] = [contents(inherited), contents(lane.copy.attempt)];
  const paths = new Set([...now.keys(), ...before.keys()]);
  return [...paths].filter((path) => before.get(path) !== now.get(path)).map(lane.local);
}

function elapsed({ session, record }: Iteration): number {
  return Math.round(session.clock.now() - Date.parse(record.startedAt));
}
