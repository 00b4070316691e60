import type { AgentError } from '../agents/agent.js';
import type { Role, Stop } from '../events.js';
import { labelOf, type Absence, type Member } from '../session/roster.js';
import { oneLine } from '../text/words.js';
import type { Iteration } from '../work/iteration.js';

const MOST_WAITING_MS = 6 * 3_600_000;

const CAUSES: Partial<Record<AgentError['reason'], string>> = {
  'rate-limit': 'reached a limit',
  billing: 'has no credit',
};

/** Gives a role's next call to an agent. A switch is announced, and goes into the log. */
export function handTo(member: Member, role: Role, { session, record }: Iteration): void {
  const before = session.roster.assign(role, member);
  if (!before) return;
  const absence = session.roster.absences(role).find((each) => each.member === before);
  const message = absence
    ? `${labelOf(member)} takes over from ${labelOf(before)}, which ${describe(absence)}`
    : `${labelOf(member)} is tried again, in place of ${labelOf(before)}.`;
  record.switches = [...(record.switches ?? []), message];
  // The log is committed, and an agent's error may be a program's raw output.
  session.warn(absence ? `${message} It said: ${oneLine(absence.error.message)}` : message);
}

/**
 * What to do when none of a role's agents is there: wait for the first to return, or stop the run.
 * Undefined where only faults keep them away, which the loop counts and backs off from.
 */
export function whenAllAreAway(
  absences: readonly Absence[],
  patience: { now: number; waitedMs: number; mayWait: boolean; leftMs?: number },
): { waitFor: Absence } | { stop: Stop } | undefined {
  const { now, waitedMs, mayWait, leftMs = Infinity } = patience;
  const soonestFirst = [...absences].sort((a, b) => a.until - b.until);
  const firstWith = (...reasons: AgentError['reason'][]): Absence | undefined =>
    soonestFirst.find(({ error }) => reasons.includes(error.reason));
  const limited = firstWith('rate-limit');
  if (limited && mayWait && limited.until - now <= Math.min(MOST_WAITING_MS - waitedMs, leftMs))
    return { waitFor: firstWith('rate-limit', 'fault') ?? limited };
  if (firstWith('fault')) return undefined;

  const { error } = limited ?? absences[0] ?? {};
  const message = absences.map(complaintOf).join(' ');
  if (error?.reason !== 'rate-limit')
    return { stop: { outcome: 'agent-error', message, remedy: error && 'remedy' in error ? error.remedy : undefined } };
  const remedy = `Run again ${error.resetsAt ? `after ${error.resetsAt.toISOString()}` : 'when the limit has reset'}.`;
  return { stop: { outcome: 'agent-error', message: `A rate limit was reached. ${message}`, remedy } };
}

export function complaintOf({ member, error }: Pick<Absence, 'member' | 'error'>): string {
  return `${labelOf(member)}: ${oneLine(error.message, 1000)}`;
}

function describe({ error, until }: Absence): string {
  const again = `It will be tried again after ${new Date(until).toISOString()}.`;
  return `${CAUSES[error.reason] ?? 'failed'}. ${again}`;
}
