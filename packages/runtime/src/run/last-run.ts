import type { RunResult } from '../events.js';
import { OPTION_SPECS } from '../options/specs.js';
import type { Session } from '../session/session.js';
import { readLastRun, writeLastRun } from '../record/local/last-run.js';
import { clip } from '../text/words.js';
import type { Job } from '../workspace/job.js';
import { commandToRepeat } from './next.js';

/**
 * Says where a run's checks differ from the last one's, and keeps what `status` and the report tell of this one.
 * The function that it returns adds how the run ended.
 */
export function remember(session: Session, job: Job): (result: RunResult) => Promise<RunResult> {
  const { folder, plan, workspace } = job;
  if (plan === undefined) return async (result) => result;
  const checks = checksOf(session, job);
  const before = readLastRun(folder)?.checks ?? checks;
  const changes = Object.keys({ ...before, ...checks })
    .filter((flag) => before[flag] !== checks[flag])
    .map(
      (flag) =>
        `--${flag} was ${clip(before[flag] ?? 'not set', 200)}, and is now ${clip(checks[flag] ?? 'not set', 200)}`,
    );
  if (changes.length > 0) session.warn(`The checks differ from the last run's: ${changes.join('; ')}.`);

  const run = { command: commandToRepeat(session, job, workspace.root), checks };
  writeLastRun(folder, run);
  return async (result) => {
    const { outcome, message } = result;
    const iteration = Math.max(job.store.state.progress.iteration, session.tally.lastNumber);
    writeLastRun(folder, { ...run, stop: { outcome, message, iteration } });
    return result;
  };
}

function checksOf({ redactor }: Session, { origins }: Job): Record<string, string> {
  const set = OPTION_SPECS.flatMap(({ name, flag, group, default: usual }) => {
    const { given, source = 'default' } = origins[name] ?? {};
    const isSet = source !== 'default' && String(given) !== String(usual ?? '');
    return (group === 'Verify' || name === 'roles') && isSet
      ? [[flag, `"${redactor.text([given].flat().join(', '))}"`]]
      : [];
  });
  return Object.fromEntries(set) as Record<string, string>;
}
