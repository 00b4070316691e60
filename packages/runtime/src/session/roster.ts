import type { Agent, AgentError } from '../agents/agent.js';
import type { Role, Stop } from '../events.js';
import { oneLine } from '../text/words.js';

/** An agent as the options name it: the program, and perhaps a model of its own. */
export interface Member {
  agent: Agent;
  model?: string;
}

/** Why an agent is not called, and when it will be tried again. */
interface Absence {
  member: Member;
  error: AgentError;
  until: number;
}

const REOPENED: AgentError = { reason: 'start', message: 'The plan was reopened meanwhile.', remedy: 'Run again.' };
/** A closed plan is verified on machines that have no agent. */
export const NO_AGENT: Agent = { name: 'none needed', call: async () => ({ message: '', error: REOPENED }) };

const MINUTE = 60_000;
const MOST_WAITING_MS = 6 * 60 * MINUTE;
const AFTER_RESET_MS = 30_000;
/** How long an agent is left alone where it names no reset. Another stands in for no other error. */
const ABSENCES: Partial<Record<AgentError['reason'], { ms: number; cause: string }>> = {
  'rate-limit': { ms: 5 * MINUTE, cause: 'reached a limit' },
  fault: { ms: 5 * MINUTE, cause: 'failed' },
  billing: { ms: 60 * MINUTE, cause: 'has no credit' },
};

/** The agents of a run: who has which role, who stands in, and who is away. */
export class Roster {
  readonly main: Member;
  readonly byRole: ReadonlyMap<Role, Member>;
  readonly fallbacks: readonly Member[];
  readonly #absences = new Map<Member, Absence>();
  /** For each first choice, who took its last call. */
  readonly #serving = new Map<Member, Member>();

  constructor(main: Member, byRole: ReadonlyMap<Role, Member> = new Map(), fallbacks: readonly Member[] = []) {
    this.main = main;
    this.byRole = byRole;
    this.fallbacks = fallbacks;
  }

  get agents(): Agent[] {
    return [...new Set([this.main, ...this.byRole.values(), ...this.fallbacks].map(({ agent }) => agent))];
  }

  firstChoice(role: Role): Member {
    return this.byRole.get(role) ?? this.main;
  }

  /** The first of a role's agents that is there. Where none is, one that had a fault and was not `tried` just now. */
  next(role: Role, now: number, tried: ReadonlySet<Member>): Member | undefined {
    const line = this.#lineOf(role).filter((member) => !tried.has(member));
    return (
      line.find((member) => (this.#absences.get(member)?.until ?? now) <= now) ??
      line.find((member) => this.#absences.get(member)?.error.reason === 'fault')
    );
  }

  /** Of a role's agents, in their order. */
  absences(role: Role): Absence[] {
    return this.#lineOf(role).flatMap((member) => this.#absences.get(member) ?? []);
  }

  /** Returns false for an error that the user must fix, and that another agent must not paper over. */
  sendAway(member: Member, error: AgentError, now: number): boolean {
    const usual = ABSENCES[error.reason]?.ms;
    if (usual === undefined) return false;
    const reset = error.reason === 'rate-limit' ? (error.resetsAt?.getTime() ?? NaN) : NaN;
    const until = Number.isNaN(reset) ? now + usual : Math.max(now, reset) + AFTER_RESET_MS;
    this.#absences.set(member, { member, error, until });
    return true;
  }

  callBack(member: Member): void {
    this.#absences.delete(member);
  }

  /** Notes who takes a role's call. Where that is a switch, says why, and gives the error of the agent that had it. */
  assign(role: Role, member: Member): { message: string; error?: AgentError } | undefined {
    const first = this.firstChoice(role);
    const before = this.#serving.get(first) ?? first;
    this.#serving.set(first, member);
    this.callBack(member);
    if (before === member) return undefined;
    const { error, until = 0 } = this.#absences.get(before) ?? {};
    if (!error) return { message: `${labelOf(member)} is tried again, in place of ${labelOf(before)}.` };
    const why = `${ABSENCES[error.reason]?.cause}. It will be tried again after ${new Date(until).toISOString()}.`;
    return { message: `${labelOf(member)} takes over from ${labelOf(before)}, which ${why}`, error };
  }

  #lineOf(role: Role): Member[] {
    return [...new Set([this.firstChoice(role), ...this.fallbacks])];
  }
}

/** As the options write it. */
export function labelOf({ agent, model }: Member): string {
  return model === undefined ? agent.name : `${agent.name}:${model}`;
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
