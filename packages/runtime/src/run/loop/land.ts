import { judge } from '../../judge/judge.js';
import { failuresOf, isRed } from '../../judge/verification.js';
import type { Change } from '../../git/change.js';
import { count } from '../../text/words.js';
import { moveIn } from '../../trees/moved-plan.js';
import { isAccepted, type Verdict } from '../../trees/verdict.js';
import { verifiedAfter } from '../../trees/verified.js';
import { addTime, collectChange, type Iteration } from '../../work/iteration.js';
import { entryOf, summaryOf, type Ending } from './record.js';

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

/** For `autoCommitOnFailure`: lands work that only its checks refused, with no tick. Undefined for any other. */
export async function landFailing(
  iteration: Iteration,
  verdict: Verdict,
  carried: string,
): Promise<Ending | undefined> {
  const tolerated = despiteChecks(verdict);
  return isAccepted(tolerated) ? land(iteration, tolerated, { result: 'refused', carried }) : undefined;
}

/** Work that ticks nothing needs no word from the gates that a failed check has spared. */
function despiteChecks({ change, evidence }: Verdict): Verdict {
  return {
    change,
    gates: evidence.map(({ gate }) => gate),
    evidence: evidence.map((each) => ({ ...each, refusals: each.refusals.filter(({ rule }) => rule !== 'checks') })),
  };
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
  const lines = files
    .slice(0, 200)
    .map(
      ({ path, binary, additions, deletions }) =>
        `${path.padEnd(width)} | ${binary ? 'binary' : `+${additions} -${deletions}`}`,
    );
  return [...lines, `${count(files.length, 'file')} changed`].join('\n');
}
