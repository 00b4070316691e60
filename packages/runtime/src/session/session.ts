import { randomBytes } from 'node:crypto';
import prettyMs from 'pretty-ms';
import { withoutGitLocation } from '../git/repo.js';
import { REAL_CLOCK, type Clock } from './clock.js';
import { Halt } from './halt.js';
import { TAG_VARIABLE } from '../process/end.js';
import type { Env } from '../process/start.js';
import { isRequested, withdraw } from '../state/local/inbox.js';
import { BEAT_MS, type Journal } from '../state/local/journal.js';
import type { PlanFolder } from '../state/local/folders.js';
import { Channel } from './channel.js';
import type { RunRequest } from './request.js';

const CANCELLED = new Halt({ outcome: 'cancelled', message: 'The run was cancelled.', remedy: 'Run again to go on.' });

/** What lasts exactly as long as one run: its name, its events, its abort signal and what it holds. */
export class Session {
  readonly runId = randomBytes(4).toString('hex');
  /** Every process of the run inherits it, so that the next run can end them after a kill. */
  readonly tag: string;
  readonly env: Env;
  readonly clock: Clock;
  readonly channel: Channel;
  /** They are stamped for as long as the run lives. */
  readonly journals = new Set<Journal>();
  readonly #began: number;
  readonly #controller = new AbortController();
  readonly #cleanUps: (() => void)[] = [];

  constructor({ env = process.env, clock = REAL_CLOCK, onEvent, signal }: RunRequest) {
    this.tag = `${env[TAG_VARIABLE] ?? ''}${this.runId}/`;
    this.env = { ...withoutGitLocation(env), [TAG_VARIABLE]: this.tag };
    this.clock = clock;
    this.channel = new Channel(env, onEvent);
    this.#began = clock.now();
    this.on(signal, () => this.#controller.abort(CANCELLED));
  }

  /** Aborts with a `Halt`. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  get elapsedMs(): number {
    return this.clock.now() - this.#began;
  }

  on(signal: AbortSignal | undefined, listener: () => void): void {
    if (signal?.aborted) return listener();
    signal?.addEventListener('abort', listener);
    this.defer(() => signal?.removeEventListener('abort', listener));
  }

  limitTo(ms: number): void {
    if (ms === 0) return;
    const message = `Reached the time limit of ${prettyMs(ms)}.`;
    const halt = new Halt({ outcome: 'timeout', message, remedy: 'Run again to go on, or raise --timeout.' });
    // A timer of the whole length would overflow after 24 days.
    this.#every(() => this.elapsedMs >= ms && this.#controller.abort(halt));
  }

  /** Listens for `ralph cancel`. */
  watch(folder: PlanFolder): void {
    withdraw(folder, 'cancel');
    this.defer(() => withdraw(folder, 'cancel'));
    this.#every(() => {
      for (const journal of this.journals) journal.beat();
      if (isRequested(folder, 'cancel')) this.#controller.abort(CANCELLED);
    });
  }

  defer(cleanUp: () => void): void {
    this.#cleanUps.unshift(cleanUp);
  }

  end(): void {
    for (const cleanUp of this.#cleanUps.splice(0)) cleanUp();
  }

  #every(tick: () => unknown): void {
    const timer = setInterval(tick, BEAT_MS);
    this.defer(() => clearInterval(timer));
  }
}
