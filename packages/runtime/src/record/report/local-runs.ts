import { isClosing } from '../../closing.js';
import { eventReader } from '../local/event-log.js';
import type { PlanFolder } from '../local/folders.js';
import { identityOf, toStored, type StoredIteration } from '../stored-iteration.js';
import type { RunReport } from './data.js';
import { nameSome, pastIteration, totalOf, type PastIteration } from './iteration.js';

/** What the runs on this machine recorded of a plan. */
export interface LocalRuns {
  /** Oldest first. A number may come twice, where a branch was reset or switched. */
  iterations: PastIteration[];
  /** By identity, with the texts that a commit abridges. */
  whole: Map<string, StoredIteration>;
  lastRun?: RunReport;
  ofLastRun: PastIteration[];
}

const MOST_ERRORS = 5;

export function readLocalRuns(folder: PlanFolder): LocalRuns {
  const runs: LocalRuns = { iterations: [], whole: new Map(), ofLastRun: [] };
  const errors = new Map<number, string[]>();
  let justFailed: number | undefined;
  eventReader(folder, ({ event, timestamp }) => {
    // What the agent said as it failed comes right after the end of its turn.
    if (justFailed !== undefined && (event.type === 'notice' || event.type === 'wait'))
      errors.set(justFailed, [...(errors.get(justFailed) ?? []), event.message]);
    justFailed = event.type === 'role_end' && event.result === 'error' ? event.iteration : undefined;
    if (event.type === 'iteration_start') errors.delete(event.iteration);

    if (event.type === 'run_start') {
      runs.lastRun = {
        startedAt: timestamp,
        agent: event.agent,
        ms: 0,
        iterations: 0,
        phasesFinished: 0,
        failures: [],
      };
      runs.ofLastRun = [];
    }
    const run = runs.lastRun;
    if (!run) return;
    run.ms = Date.parse(timestamp) - Date.parse(run.startedAt);
    if (event.type === 'verify_end' && event.scope !== 'change') run.failures = nameSome(event.checks);
    if (event.type === 'iteration_end') {
      const { roles, refusals, notes, summary, question, proof } = event;
      const whole = { ...toStored(event), roles, refusals, notes, summary, question, proof };
      runs.whole.set(identityOf(whole), whole);
      const iteration = {
        ...pastIteration({ ...whole, checks: event.checks }),
        commit: event.commit === undefined ? undefined : { sha: event.commit.slice(0, 7), subject: '' },
        errors: errors.get(event.iteration)?.slice(-MOST_ERRORS) ?? [],
        local: true,
      };
      runs.iterations.push(iteration);
      runs.ofLastRun.push(iteration);
      const { tokens, costUsd } = totalOf([run, iteration]);
      const finished = Number(event.result === 'completed' && !isClosing(event.phase)) + (event.together?.length ?? 0);
      Object.assign(run, {
        tokens,
        costUsd,
        iterations: run.iterations + 1,
        phasesFinished: run.phasesFinished + finished,
        failures: event.result === 'interrupted' ? run.failures : [],
      });
    }
    if (event.type === 'run_end')
      Object.assign(run, { outcome: event.outcome, message: event.message, remedy: event.remedy });
  })();
  return runs;
}
