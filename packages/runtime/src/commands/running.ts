import type { RalphEvent } from '../events.js';
import { Activity } from '../output/activity.js';
import { eventReader } from '../record/local/event-log.js';
import type { PlanFolder } from '../record/local/folders.js';
import type { JournalData } from '../record/local/journal.js';
import type { Holder } from '../record/local/lock.js';
import type { Running } from '../record/model.js';

type Call = Extract<RalphEvent, { type: 'role_start' }>;
/** A prompt has no journal, and its one lane is at the latest iteration. */
type Lane = Pick<JournalData, 'root'> & Partial<Pick<JournalData, 'iteration' | 'phase'>>;

/** What the run that holds a loop is doing, as far as its events and journals tell. */
export function runningOf(folder: PlanFolder, holder: Holder, journals: readonly Lane[]): Running {
  const activity = new Activity();
  const calls = new Map<number, Call>();
  let agent = '';
  eventReader(folder, ({ runId, timestamp, event }) => {
    if (!holder.tag.includes(runId)) return;
    activity.note(event, Date.parse(timestamp));
    if (event.type === 'run_start') agent = event.agent;
    if (event.type === 'role_start') calls.set(event.iteration, event);
  })();

  const now = Date.now();
  return {
    pid: holder.pid,
    since: holder.since,
    phases: journals.flatMap(({ phase }) => phase?.id ?? []),
    elapsedMs: Math.max(0, now - Date.parse(holder.since)),
    usage: activity.usage ?? null,
    step: activity.countdown(now) || activity.steps({ outside: true }) || null,
    lanes: journals.map(({ root, iteration = [...calls.keys()].at(-1) ?? 0 }) => {
      const { phase, roles, step } = activity.of(iteration);
      const call = phase && calls.get(iteration);
      return {
        folder: root,
        iteration: phase ? iteration : null,
        phase: phase?.title ?? null,
        roles,
        step: (phase && step) || null,
        call: call ? { role: call.role, agent: call.agent ?? agent, transcript: call.transcript } : null,
      };
    }),
  };
}
