import type { Stop } from '../events.js';
import { listSome, shellWord } from '../text/words.js';
import { NX_ITSELF, type VerifyRequest } from '../verify/verifier.js';
import { failuresOf, isRed, NO_CHECKS, runChecks, type Verification } from './checks.js';
import type { Lane, Loop } from './context.js';
import { undoWrites } from './take.js';

/** Checks the project and its dependents as they stand, so that no agent is blamed for what was red before it. */
export async function checkBaseline(loop: Loop, lane: Lane): Promise<Stop | undefined> {
  const { settings, emit } = loop;
  const { ownChecks } = lane.base.survey;
  if (!settings.verify) return undefined;
  if (ownChecks.length === 0) {
    const message = `${loop.project ?? 'This project'} has no checks. The first claim must bring one, or name one with --verify-cmd.`;
    emit({ type: 'notice', level: 'warn', message });
  }

  const { checks } = await verifyBase(loop, lane, { scope: 'baseline', files: [] });
  const red = checks.filter((check) => isRed(check) && !check.excused);
  if (red.some(({ name }) => name === NX_ITSELF)) {
    const remedy = 'Mend what Nx reports, or raise --verify-timeout if it ran out of time.';
    return { outcome: 'failed', message: 'Nx could not run the checks, even before any change.', remedy };
  }
  // The own project's tasks include those that its checks depend on.
  const own = red.filter(({ name, project }) => ownChecks.includes(name) || project === (loop.project ?? project));
  const elsewhere = red.filter((check) => !own.includes(check));
  lane.base = { ...lane.base, red: failuresOf(own) };
  if (own.length > 0) {
    const message = `Red before the first iteration: ${listSome(own.map(({ name }) => name))}. The agent will be told.`;
    emit({ type: 'notice', level: 'warn', message });
  }
  if (!elsewhere.some(({ status }) => status === 'failed')) return undefined;

  const names = elsewhere.map(({ name }) => name);
  const setting = shellWord(`--known-failing=${[...settings.knownFailing, ...names].join(',')}`);
  return {
    outcome: 'failed',
    message: `${listSome(names)} failed before any change, outside the loop's own project, and would bar all its work.`,
    remedy: `Mend that first, or excuse it with ${setting}`,
  };
}

/** The project, and all that the run affected. */
export async function verifyFinally(loop: Loop, lane: Lane): Promise<Verification> {
  const { settings, tally } = loop;
  // A prompt's one claim has just passed, on this very tree.
  if (loop.mode === 'prompt' && tally.lastChecks && !tally.lastChecks.some(isRed) && !settings.fresh) {
    return { checks: tally.lastChecks, refusals: [], ms: 0 };
  }
  const { fresh } = settings;
  const verification = await verifyBase(loop, lane, { scope: 'final', files: [...tally.touched], fresh });
  if (verification.checks.length > 0 || !settings.verify || loop.mode === 'prompt') return verification;

  // A project with no checks of its own was accepted on its dependents' checks, or on those of its phases.
  const commands = lane.site.store.state.plan.phases.flatMap((phase) => (phase.done ? phase.verify : []));
  const fallback = await verifyBase(loop, lane, { scope: 'baseline', files: [], commands, fresh });
  return fallback.checks.length > 0 ? fallback : { ...fallback, refusals: [NO_CHECKS] };
}

/** No change is being judged, so whatever the checks write is undone. */
async function verifyBase(
  loop: Loop,
  lane: Lane,
  request: Omit<VerifyRequest, 'survey' | 'signal'>,
): Promise<Verification> {
  const { checkout, store } = lane.site;
  const { iteration } = store.state.progress;
  const verification = await runChecks({ loop, lane }, { ...request, survey: lane.base.survey }, { iteration });
  if (!checkout || verification.checks.length === 0) return verification;
  if (!checkout.commits) {
    checkout.base = await checkout.snapshot();
    lane.site.journal.write({ base: checkout.base, pending: [] });
    return verification;
  }
  const undone = await undoWrites(lane, checkout.base, 'the checks');
  if (undone) loop.emit({ type: 'notice', level: 'warn', message: `${undone} Have git ignore what they generate.` });
  return verification;
}
