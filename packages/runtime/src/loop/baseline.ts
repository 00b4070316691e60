import type { Stop } from '../events.js';
import { failuresOf, isBarring, runChecksOnBase } from '../gates/verification.js';
import type { Lane } from '../lane/lane.js';
import { listSome, shellWord } from '../text/words.js';
import { NX_ITSELF } from '../verify/verifier.js';
import { planAssignment } from '../work/assignment.js';
import { newIteration } from '../work/iteration.js';

/** Checks the project and its dependents as they stand, so that no agent is blamed for what was red before it. */
export async function checkBaseline(lane: Lane): Promise<Stop | undefined> {
  const { session, job } = lane;
  const { ownChecks } = lane.base.survey;
  const project = job.project?.name;
  if (!job.settings.verify || !job.mode.checksProject) return undefined;
  if (ownChecks.length === 0) {
    session.warn(
      `${project ?? 'This project'} has no checks. The first claim must bring one, or name one with --verify-cmd.`,
    );
  }

  const look = newIteration(lane, planAssignment(lane.copy.store.state.plan, 'Baseline'));
  const red = (await runChecksOnBase(look, { scope: 'baseline', files: [] })).filter(isBarring);
  if (red.some(({ name }) => name === NX_ITSELF)) {
    const remedy = 'Mend what Nx reports, or raise --verify-timeout if it ran out of time.';
    return { outcome: 'failed', message: 'Nx could not run the checks, even before any change.', remedy };
  }
  // The own project's tasks include those that its checks depend on.
  const own = red.filter((check) => ownChecks.includes(check.name) || check.project === (project ?? check.project));
  const elsewhere = red.filter((check) => !own.includes(check));
  lane.base = { ...lane.base, red: failuresOf(own) };
  if (own.length > 0) {
    session.warn(`Red before the first iteration: ${listSome(own.map(({ name }) => name))}. The agent will be told.`);
  }
  if (!elsewhere.some(({ status }) => status === 'failed')) return undefined;

  const names = elsewhere.map(({ name }) => name);
  const setting = shellWord(`--known-failing=${[...job.settings.knownFailing, ...names].join(',')}`);
  return {
    outcome: 'failed',
    message: `${listSome(names)} failed before any change, outside the loop's own project, and would bar all its work.`,
    remedy: `Mend that first, or excuse it with ${setting}`,
  };
}
