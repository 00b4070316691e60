import { addUsage, type PhaseRef, type RalphEvent, type Role, type Step, type Usage } from '../events.js';
import { oneLine } from '../text/words.js';
import { dotted, seconds, spending } from './figures.js';
import { EXPERIMENTS, phaseNumber } from './lines.js';

const CHECKING = { baseline: 'baseline checks running', change: 'checks running', final: 'final checks running' };
const WAITING = { 'rate-limit': 'rate limit', 'back-off': 'backing off', turn: 'waiting for its turn' };

interface Doing {
  phase?: PhaseRef;
  roles: Set<Role>;
  checking?: string;
  step?: string;
}

/** What a run is doing right now, for the live line and for `ralph status`. */
export class Activity {
  private readonly lanes = new Map<number, Doing>();
  private wait?: { reason: keyof typeof WAITING; until?: number };
  usage?: Usage;
  private began?: number;
  /** When work that prints nothing, and is still going on, began. */
  silentSince?: number;

  note(event: RalphEvent, now: number): void {
    this.began ??= now;
    if (event.type === 'notice') return;
    this.wait = undefined;
    if (event.type === 'wait') {
      this.wait = { reason: event.reason, until: event.until === undefined ? undefined : Date.parse(event.until) };
    }
    if (!('iteration' in event)) return;

    const lane = this.lanes.get(event.iteration) ?? { roles: new Set() };
    if (event.type === 'iteration_start') lane.phase = event.phase;
    if (event.type === 'role_start') lane.roles.add(event.role);
    if (event.type === 'role_end') {
      lane.roles.delete(event.role);
      this.usage = addUsage(this.usage, event.usage);
    }
    if (event.type === 'verify_start') lane.checking = CHECKING[event.scope];
    if (event.type === 'experiment_start') lane.checking = EXPERIMENTS[event.kind];
    if (event.type === 'verify_end' || event.type === 'experiment_end') lane.checking = undefined;
    if (event.type === 'progress') lane.step = stepText(event);
    const idle = !lane.phase && !lane.checking && !lane.step && lane.roles.size === 0;
    if (idle || event.type === 'iteration_end') this.lanes.delete(event.iteration);
    else this.lanes.set(event.iteration, lane);
    this.silentSince = this.steps() ? (this.silentSince ?? now) : undefined;
  }

  /** What one iteration is doing. */
  of(iteration: number): { phase?: PhaseRef; roles: Role[]; step: string } {
    const { phase, roles = [], checking, step } = this.lanes.get(iteration) ?? {};
    return { phase, roles: [...roles], step: dotted(checking, step) };
  }

  /** What Ralph itself is doing, as opposed to an agent. `outside` leaves out the iterations. */
  steps({ outside = false } = {}): string {
    const all = [...this.lanes.keys()].map((iteration) => this.of(iteration));
    return all.flatMap(({ phase, step }) => (step && !(outside && phase) ? step : [])).join(' | ');
  }

  /** Whole seconds until the wait in progress ends, where that is known. */
  secondsLeft(now: number): number | undefined {
    const until = this.wait?.until;
    return until !== undefined && until > now ? Math.ceil((until - now) / 1000) : undefined;
  }

  countdown(now: number): string {
    const left = this.secondsLeft(now);
    if (!this.wait || (this.wait.until !== undefined && left === undefined)) return '';
    return WAITING[this.wait.reason] + (left === undefined ? '' : `, ${seconds(left)} left`);
  }

  /** What matters most comes first, since a narrow screen cuts the end. */
  line(now: number): string {
    const lanes = [...this.lanes.values()].map(({ phase, roles, checking, step }) =>
      dotted(phase && phaseNumber(phase), [...roles].join(', '), checking, step),
    );
    const elapsed = seconds(Math.floor((now - (this.began ?? now)) / 1000));
    return oneLine(dotted(this.countdown(now), lanes.join(' | '), elapsed, spending(this.usage)), 500);
  }
}

function stepText({ what, at, of, name }: Step): string | undefined {
  const counted = [what, at, of !== undefined && `of ${of}`].filter(Boolean).join(' ');
  return what && oneLine(name ? `${counted}, ${name}` : counted);
}
