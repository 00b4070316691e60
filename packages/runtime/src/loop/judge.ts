import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { RalphError } from '../errors.js';
import type { Refusal } from '../events.js';
import { CONFLICT_MARKER } from '../git/attempts.js';
import type { Change } from '../git/change.js';
import { textOnDisk } from '../guard/contents.js';
import { guardChange } from '../guard/guard.js';
import { conflictRefusal } from '../land/refusals.js';
import { historyOf } from '../state/progress.js';
import { listSome } from '../text/words.js';
import type { Survey } from '../verify/verifier.js';
import { note } from './call.js';
import { NO_CHECKS, runChecks, workspacePaths } from './checks.js';
import type { Iteration } from './context.js';
import { review, type Review } from './crew.js';
import { phaseChange } from './diffs.js';
import { takeChange, undoWrites } from './take.js';

export interface Judgement {
  /** As it was judged: a check may have rewritten files. */
  change: Change;
  /** Of the tree with the change. */
  survey: Survey;
  refusals: Refusal[];
  /** The reviewer could not be reached, so nothing is decided. */
  undecided?: boolean;
}

export interface Standard {
  claimed: boolean;
  reviewed: boolean;
  /** The final verification has failed, so the work must pass all that it runs. */
  repair?: boolean;
  /** It was accepted before its base moved, which may have left nothing of it to change. */
  again?: boolean;
}

/** Guards a change, verifies it and has it reviewed. What it accepts is exactly what the checks ran on. */
export async function judge(it: Iteration, taken: Change, standard: Standard): Promise<Judgement> {
  const { loop, lane } = it;
  const unmet = standard.claimed ? await unmetClaim(it, taken, standard) : [];
  let change = taken;
  let verdict: Review | undefined;

  for (let round = 1; ; round++) {
    const { survey, refusals: guarded } = await guard(it, change);
    if (guarded.length + unmet.length > 0) return { change, survey, refusals: [...guarded, ...unmet] };

    const overlap = standard.reviewed && loop.reviewsInParallel && round === 1;
    let refusals: Refusal[];
    if (overlap) ({ refusals, verdict } = await verifyWhileReviewing(it, change, survey, standard));
    else refusals = await verify(it, change, survey, standard);

    const rewritten = it.record.checks.length > 0 ? (await lane.site.writtenSince(change.tree)).files : [];
    if (rewritten.length > 0) {
      const files = rewritten.map(({ path }) => path);
      change = await takeChange(it);
      if (refusals.length === 0 && round === 1) {
        note(it, `The checks rewrote ${listSome(files)}, so the change is judged again.`);
        continue;
      }
      if (refusals.length === 0) refusals = [unsettled(files)];
    }

    if (standard.reviewed && refusals.length === 0 && (verdict === undefined || verdict.result === 'cancelled')) {
      verdict = await review(it, change).finally(() => undoReviewer(it, change));
    }
    const undecided = verdict?.result === 'error' && refusals.length === 0;
    return { change, survey, refusals: [...refusals, ...(verdict?.refusals ?? [])], undecided };
  }
}

/** What bars a claim before any check is spent on it. */
async function unmetClaim(it: Iteration, change: Change, standard: Standard): Promise<Refusal[]> {
  const { loop, lane, phase } = it;
  const home = lane.base.survey.graph?.get(loop.project ?? '')?.root ?? '.';
  const missing = phase.files.filter(
    (file) => ![file, join(home, file)].some((path) => existsSync(join(lane.cwd, path))),
  );
  if (missing.length > 0)
    return [{ rule: 'files', message: `The phase requires ${listSome(missing)}, which must exist.`, files: missing }];

  // A repair answers to the final verification and the architect, who look again.
  const provable =
    standard.reviewed || standard.again || standard.repair || (phase.verify.length > 0 && loop.settings.verify);
  if (provable || loop.mode === 'prompt' || (await hasChanged(it, change))) return [];
  return [{ rule: 'no-change', message: 'The phase was claimed, but no file has changed since it began.' }];
}

/** Since the phase began: the attempt may only take back the progress that was committed. */
async function hasChanged(it: Iteration, attempt: Change): Promise<boolean> {
  const { store, checkout } = it.lane.site;
  if (!historyOf(store.state.progress, it.phase.key)?.progressed) return attempt.files.length > 0;
  const whole = checkout?.commits ? await phaseChange(it, attempt) : attempt;
  // Where no commit of that progress is found, as after a squash, the record of it counts.
  return whole.files.length > 0 || whole.base === attempt.base;
}

async function guard(it: Iteration, change: Change): Promise<{ survey: Survey; refusals: Refusal[] }> {
  const { loop, lane, phase } = it;
  const { survey: before, ignores } = lane.base;
  const repo = lane.site.checkout?.repo;
  if (!repo || !ignores) return { survey: before, refusals: [] };

  const conflicted = change.files.filter(
    ({ path, additions }) => additions >= 3 && CONFLICT_MARKER.test(textOnDisk(join(repo.root, path))),
  );
  if (conflicted.length > 0) return { survey: before, refusals: [conflictRefusal(conflicted.map(({ path }) => path))] };

  const after = await lane.verifier
    .survey({ survey: before, files: workspacePaths(lane, change.files) }, loop.signal)
    .catch((error: unknown) => (error instanceof RalphError ? error : Promise.reject(error as Error)));
  const allowCheckChanges = loop.settings.allowCheckChanges || phase.allow.checkChanges;
  const { workspace, constraints } = lane;
  const { refusals, notes } = await guardChange({
    repo,
    workspace,
    change,
    stranded: await lane.site.checkout?.stranded(),
    constraints,
    ignores,
    before,
    after,
    allowCheckChanges,
  });
  for (const message of notes) note(it, message);
  return { survey: after instanceof RalphError ? before : after, refusals };
}

async function verify(
  it: Iteration,
  change: Change,
  survey: Survey,
  { claimed, repair }: Standard,
  extra: { fresh?: boolean; onFailure?: () => void } = {},
): Promise<Refusal[]> {
  const { loop, lane, phase, record } = it;
  const { settings } = loop;
  const closing = phase.position === 0;
  const { checks, refusals, ms } = await runChecks(
    it,
    {
      scope: 'change',
      files: [
        ...new Set([
          ...workspacePaths(lane, change.files),
          ...lane.base.suspect,
          ...(repair ? loop.tally.touched : []),
        ]),
      ],
      survey,
      includeOwn: closing || lane.base.red.length > 0,
      commands: claimed ? phase.verify : [],
      fresh: repair && settings.fresh,
      ...extra,
    },
    {
      iteration: record.iteration,
      allowFailing: !closing && (settings.allowFailingChecks || phase.allow.failingChecks),
    },
  );
  record.checks = checks;
  record.checksMs += ms;
  return checks.length === 0 && settings.verify && loop.mode === 'plan' ? [NO_CHECKS] : refusals;
}

async function verifyWhileReviewing(
  it: Iteration,
  change: Change,
  survey: Survey,
  standard: Standard,
): Promise<{ refusals: Refusal[]; verdict: Review }> {
  const pointless = new AbortController();
  const cancel = (): void => pointless.abort();
  const checking = verify(it, change, survey, standard, { onFailure: cancel });
  void checking.then((refusals) => refusals.length > 0 && cancel(), cancel);
  const reviewing = review(it, change, pointless.signal);
  // Both must have ended before anything else touches the tree.
  await Promise.allSettled([checking, reviewing]);

  // There is no telling whether the reviewer or a check wrote. So undo it, and let the checks
  // run alone, without a cache that may hold their result for a tree that was changing.
  const undone = await undoReviewer(it, change, 'the reviewer or a check');
  const [refusals, verdict] = await Promise.all([checking, reviewing]);
  return { refusals: undone ? await verify(it, change, survey, standard, { fresh: true }) : refusals, verdict };
}

async function undoReviewer(it: Iteration, change: Change, writer = 'the reviewer'): Promise<boolean> {
  const undone = await undoWrites(it.lane, change.tree, writer);
  if (undone) note(it, undone);
  await takeChange(it);
  return undone !== undefined;
}

function unsettled(files: string[]): Refusal {
  const message = `The checks rewrite ${listSome(files)} every time they run. Have git ignore what they generate.`;
  return { rule: 'checks', message, files };
}
