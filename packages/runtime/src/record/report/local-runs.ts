import { eventReader } from '../local/event-log.js';
import type { PlanFolder } from '../local/folders.js';
import { phasesFinishedBy, totalOf } from '../model.js';
import { identityOf, toStored } from '../stored-iteration.js';
import type { RunReport } from './data.js';
import { nameSome, pastIteration, type KnownIteration } from './iteration.js';

/** What the runs on this machine recorded of a plan, with the texts and the output that a commit leaves out. */
export interface LocalRuns {
  byIdentity: Map<string, KnownIteration>;
  lastRun?: RunReport;
  ofLastRun: KnownIteration[];
}

const MOST_ERRORS = 5;

export function readLocalRuns(folder: PlanFolder): LocalRuns {
  const runs: LocalRuns = { byIdentity: new Map(), ofLastRun: [] };
  const errors = new Map<number, string[]>();
  let justFailed: number | undefined;
  let run: Omit<RunReport, 'iterations' | 'phasesFinished'> | undefined;
  eventReader(folder, ({ event, timestamp }) => {
    // What the agent said as it failed comes right after the end of its turn.
    if (justFailed !== undefined && (event.type === 'notice' || event.type === 'wait'))
      errors.set(justFailed, [...(errors.get(justFailed) ?? []), event.message].slice(-MOST_ERRORS));
    justFailed = event.type === 'role_end' && event.result === 'error' ? event.iteration : undefined;
    if (event.type === 'iteration_start') errors.delete(event.iteration);

    if (event.type === 'run_start') {
      run = { startedAt: timestamp, agent: event.agent, ms: 0, failures: [] };
      runs.ofLastRun = [];
    }
    if (!run) return;
    run.ms = Date.parse(timestamp) - Date.parse(run.startedAt);
    if (event.type === 'verify_end' && event.scope !== 'change') run.failures = nameSome(event.checks);
    if (event.type === 'iteration_end') {
      const { change, checkCounts } = toStored(event);
      const local = { commit: event.commit?.slice(0, 7), errors: errors.get(event.iteration) ?? [] };
      const iteration = { ...event, change, checkCounts, local };
      runs.byIdentity.set(identityOf(iteration), iteration);
      runs.ofLastRun.push(iteration);
      if (event.result !== 'interrupted') run.failures = [];
    }
    if (event.type === 'run_end')
      run = { ...run, outcome: event.outcome, message: event.message, remedy: event.remedy };
  })();
  const shown = runs.ofLastRun.map(pastIteration);
  const figures = { ...totalOf(shown), iterations: shown.length, phasesFinished: phasesFinishedBy(shown) };
  return { ...runs, lastRun: run && { ...figures, ...run } };
}
