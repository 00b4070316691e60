import { rmSync } from 'node:fs';
import { stopFor } from '../../errors.js';
import { totalTokens, type ChangeSummary, type IterationRecord } from '../../events.js';
import type { Change, ChangedFile } from '../../git/change.js';
import { packObjects } from '../../git/launch.js';
import { answerCheck, judge } from '../../judge/judge.js';
import { failuresOf, isRed } from '../../judge/verification.js';
import type { Plan } from '../../plan/plan.js';
import type { Entry } from '../../record/entries.js';
import { pruneTranscripts } from '../../record/local/event-log.js';
import { writeFeedback } from '../../record/local/feedback.js';
import { digest } from '../../record/local/folders.js';
import type { Progress } from '../../record/progress.generated.js';
import { contextEntry, diffFile } from '../../roles/briefing.js';
import { count } from '../../text/words.js';
import { changeOfPlan, withRewording } from '../../trees/history.js';
import type { Lane } from '../../trees/lane.js';
import { moveIn } from '../../trees/moved-plan.js';
import type { Verdict } from '../../trees/verdict.js';
import { verifiedAfter } from '../../trees/verified.js';
import type { Assignment } from '../../work/assignment.js';
import {
  addTime,
  collectChange,
  newIteration,
  offersCheck,
  type Iteration,
  type TierChoice,
} from '../../work/iteration.js';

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
/** In iterations. What a long plan leaves on disk must not grow without end. */
const HOUSEKEEPING_EVERY = 50;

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
  const iteration = newIteration(lane, assignment, number, tier);
  const { record } = iteration;
  if (offersCheck(iteration)) iteration.check = () => answerCheck(iteration);
  if (number % HOUSEKEEPING_EVERY === 0) {
    pruneTranscripts(job.folder, Date.now());
    if (job.workspace.repo) await packObjects(job.workspace.repo, session.signal);
  }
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
    const { logs } = copy.store.state.progress;
    const logged = logs.some((log) => log.iteration === number && log.timestamp === record.startedAt);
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
function entryOf(iteration: Iteration, { result, carried, approval, together }: Ending): Entry {
  const { session, record, userNotes, red } = iteration;
  const { runUrl } = session;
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
    claim: iteration.unjudged,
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
  const roles = (['tester', 'reviewer'] as const).filter((name) => assignment.roles.has(name));
  if (roles.length === 0) return record.reasons;
  const why = result === 'refused' ? 'the work was refused first' : 'the coder made no claim';
  return { ...Object.fromEntries(roles.map((name) => [name, why])), ...record.reasons };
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

/** The approval of the whole plan, where the reviewer of its one phase has given that too. */
export async function signOffOn({ lane, signOff, record }: Iteration, change: Change): Promise<Ending['approval']> {
  if (!signOff) return undefined;
  record.reasons = { ...record.reasons, architect: 'the reviewer signs off a plan of one phase' };
  const content = contentOf(lane.copy.store.state.plan, await changeOfPlan(lane, change));
  return { content, tier: signOff, deslopped: false };
}

/** What an approval covers: the plan's words, and the content of the files that it changed. No rebase alters that. */
export function contentOf({ goal, phases, checklist }: Plan, change: Change): string {
  const words = phases.map(({ title, description, criteria }) => [title, description, criteria]);
  return digest(JSON.stringify([goal, words, checklist, change.files.map(({ path, after }) => [path, after])]));
}

/** Lands judged work with the iteration's record. Where the branch has moved, the work is judged again on its tip. */
export async function land(iteration: Iteration, verdict: Verdict, ending: Ending): Promise<Ending> {
  const { session, lane, assignment, record } = iteration;
  const { copy } = lane;
  const { result, carried } = ending;
  const isFailing = result === 'refused';
  record.notes.push(...(await lane.reclaim()));

  const { criteria, subjects, together } = assignment;
  const { completed, progress } = subjects;
  const what = isFailing ? `failing work on ${assignment.name}` : result === 'completed' ? completed : progress;
  const move = await moveIn(lane, verdict.change);
  const landing = await lane.lander.land({
    verdict,
    occasion: { kind: 'work', iteration: record.iteration, what, phase: record.phase, criteria, together },
    entry: () => ({ ...entryOf(iteration, ending), ...(move && { moved: move }) }),
    onHooks: (ms) => addTime(iteration, 'hooks', ms),
    async judgeAgain(moved) {
      const again = await judge(iteration, await collectChange(iteration), { claimed: result === 'completed', moved });
      record.change = await summaryOf(iteration, again.change);
      return isFailing ? despiteChecks(again) : again;
    },
  });

  if (landing.result === 'landed') {
    await adoptAsBase(iteration, landing.change, isFailing);
    return { ...ending, landed: { commit: landing.commit } };
  }
  if (landing.result === 'superseded') {
    const ref = await copy.setAside('superseded attempt');
    record.notes.push(`Someone else finished this phase first.${ref ? ` This attempt is kept as ${ref}.` : ''}`);
    return { result: 'dropped' };
  }
  session.signal.throwIfAborted();
  record.refusals = landing.refusals;
  await copy.change();
  return { result: landing.refusals.length > 0 ? 'refused' : 'error', carried };
}

/** For `autoCommitOnFailure`. A commit of failing work ticks nothing, so the gates after the checks can be skipped. */
export function despiteChecks({ change, evidence }: Verdict): Verdict {
  const kept = evidence.map((each) => ({ ...each, refusals: each.refusals.filter(({ rule }) => rule !== 'checks') }));
  return { change, gates: evidence.map(({ gate }) => gate), evidence: kept };
}

async function adoptAsBase(iteration: Iteration, change: Change, isFailing: boolean): Promise<void> {
  const { session, job, lane, record } = iteration;
  const { knownFailing, diffStat } = job.settings;
  const files = lane.localPaths(change.files);
  const survey = await lane.workingSurveyOf(change);
  const own = record.checks.filter(({ name }) => survey.ownChecks.includes(name) && !knownFailing.includes(name));
  const suspect = isFailing ? [...lane.base.suspect, ...files] : [];
  const [command, value] = [iteration.assignment.measure, record.measure?.after];
  const measured = command === undefined || value === undefined ? undefined : { command, value };
  const failing = { names: record.checks.filter(isRed).map(({ name }) => name) };
  const closing = iteration.assignment.finalChecks !== undefined;
  const verified = verifiedAfter(lane.base.verified, { files, checks: record.checks, graph: survey.graph, closing });
  lane.base = { survey, verified, red: failuresOf(own), failing, suspect, checks: record.checks, measured };
  for (const file of files) session.touched.add(file);
  if (diffStat && files.length > 0)
    session.emit({ type: 'diff_stat', iteration: record.iteration, text: statOf(change) });
}

function statOf({ files }: Change): string {
  const width = files.reduce((most, { path }) => Math.max(most, Math.min(path.length, 60)), 0);
  const lines = files.slice(0, 200).map(({ path, binary, additions, deletions }) => {
    return `${path.padEnd(width)} | ${binary ? 'binary' : `+${additions} -${deletions}`}`;
  });
  return [...lines, `${count(files.length, 'file')} changed`].join('\n');
}
