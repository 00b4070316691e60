import type { Agent, AgentError } from '../agents/agent.js';
import type { Role } from '../events.js';

/** An agent as the options name it: the program, and perhaps a model of its own. */
export interface Member {
  agent: Agent;
  model?: string;
}

/** Why an agent is not called, and when it will be tried again. */
export interface Absence {
  member: Member;
  error: AgentError;
  until: number;
}

/** A closed plan is verified on machines that have no agent. */
export const NO_AGENT: Agent = {
  name: 'none needed',
  call: () =>
    Promise.resolve({
      message: '',
      error: { reason: 'start', message: 'The plan was reopened meanwhile.', remedy: 'Run again.' },
    }),
};

const MINUTE = 60_000;
const AFTER_RESET_MS = 30_000;
/** How long an agent is left alone where it names no reset. Another stands in for no other error. */
const AWAY_MS: Partial<Record<AgentError['reason'], number>> = {
  'rate-limit': 5 * MINUTE,
  fault: 5 * MINUTE,
  billing: 60 * MINUTE,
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
    const usual = AWAY_MS[error.reason];
    if (usual === undefined) return false;
    const reset = error.reason === 'rate-limit' ? (error.resetsAt?.getTime() ?? NaN) : NaN;
    const until = Number.isNaN(reset) ? now + usual : Math.max(now, reset) + AFTER_RESET_MS;
    this.#absences.set(member, { member, error, until });
    return true;
  }

  callBack(member: Member): void {
    this.#absences.delete(member);
  }

  /** Notes who takes a role's call. Where that is a switch, returns who had it before. */
  assign(role: Role, member: Member): Member | undefined {
    const first = this.firstChoice(role);
    const before = this.#serving.get(first) ?? first;
    this.#serving.set(first, member);
    this.callBack(member);
    return before === member ? undefined : before;
  }

  #lineOf(role: Role): Member[] {
    return [...new Set([this.firstChoice(role), ...this.fallbacks])];
  }
}

/** As the options write it. */
export function labelOf({ agent, model }: Member): string {
  return model === undefined ? agent.name : `${agent.name}:${model}`;
}
