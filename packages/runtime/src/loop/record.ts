import { rmSync } from 'node:fs';
import type { ChangeSummary, IterationRecord, PhaseRef } from '../events.js';
import type { Change } from '../git/change.js';
import type { Phase, Plan } from '../plan/plan.js';
import type { TierChoice } from '../roles/tiers.js';
import type { Entry } from '../state/entries.js';
import { writeFeedback } from '../state/local/feedback.js';
import type { Progress } from '../state/progress.generated.js';
import { contextEntry } from './briefing.js';
import type { Iteration, Lane, Loop } from './context.js';
import { diffFile } from './diffs.js';
import { stopFor } from '../session/halt.js';

/** How an iteration ended. Where its work has `landed`, the landing has recorded it. */
export interface Ending {
  result: IterationRecord['result'];
  landed?: { commit?: string };
  approval?: Progress['approval'];
}

/** Numbers an iteration, runs it, and sees that it is recorded however it ends. */
export async function recorded(
  { loop, lane, phase, tier }: { loop: Loop; lane: Lane; phase: Phase; tier: TierChoice },
  body: (it: Iteration) => Promise<Ending>,
): Promise<IterationRecord> {
  const { site } = lane;
  const { plan, progress } = site.store.state;
  const iteration = (loop.tally.lastNumber = Math.max(loop.tally.lastNumber, progress.iteration) + 1);
  const record = newRecord(loop, iteration, refOf(phase, plan), tier);
  const it: Iteration = { loop, lane, phase, record };
  site.journal.write({ iteration, phase: refOf(phase, plan) });
  const context = contextEntry(it);
  if (context) site.record(context);
  loop.emit({ type: 'iteration_start', iteration, phase: record.phase, ...tier });

  let ending: Ending = { result: 'interrupted' };
  try {
    ending = await body(it);
    if (!ending.landed) site.record(entryOf(it, ending));
    if (ending.result === 'refused') writeFeedback(loop.folder, phase.key, loop.redactor.data(record.refusals));
    return record;
  } catch (error) {
    // An agent that never got to work leaves no trail, so that a schedule with a bad key commits nothing.
    const idle = stopFor(error)?.outcome === 'agent-error' && record.roles.every(({ result }) => result === 'error');
    const logged = site.store.state.progress.logs.some(
      (log) => log.iteration === iteration && log.timestamp === record.startedAt,
    );
    if (!idle && !logged) site.record(entryOf(it, ending));
    throw error;
  } finally {
    rmSync(diffFile(it), { force: true });
    record.result = ending.result;
    record.ms = elapsed(it);
    loop.emit({ type: 'iteration_end', ...record, commit: ending.landed?.commit });
  }
}

export function newRecord(loop: Loop, iteration: number, phase: PhaseRef, tier: TierChoice): IterationRecord {
  return {
    iteration,
    startedAt: new Date(loop.clock.now()).toISOString(),
    ms: 0,
    phase: loop.redactor.data(phase),
    result: 'interrupted',
    ...tier,
    roles: [],
    checks: [],
    checksMs: 0,
    refusals: [],
    notes: [],
    lessons: [],
  };
}

/** The iteration as the committed files hold it: redacted, and with no raw output. */
export function entryOf(it: Iteration, { result, approval }: Ending): Entry {
  const { loop, record } = it;
  const stored: IterationRecord = {
    ...record,
    result,
    ms: elapsed(it),
    checks: record.checks.map(({ output, ...check }) => check),
    refusals: record.refusals.map(({ detail, ...refusal }) => refusal),
  };
  const { carried, usage: runUsage } = loop.tally;
  return loop.redactor.data({ kind: 'iteration', record: stored, carried, runUrl: loop.runUrl, approval, runUsage });
}

export function summaryOf({ files }: Change): ChangeSummary | undefined {
  if (files.length === 0) return undefined;
  return {
    files: files.length,
    additions: files.reduce((sum, file) => sum + file.additions, 0),
    deletions: files.reduce((sum, file) => sum + file.deletions, 0),
    paths: files.slice(0, 50).map(({ path }) => path),
  };
}

export function refOf({ id, key, title, position }: Phase, plan: Plan): PhaseRef {
  return { id, key, title, position, total: plan.phases.length };
}

function elapsed({ loop, record }: Iteration): number {
  return Math.round(loop.clock.now() - Date.parse(record.startedAt));
}
