import { randomBytes } from 'node:crypto';
import { Halt, stopFor } from '../errors.js';
import type { Emit, RalphEvent, RunResult, Step, Stop, Usage } from '../events.js';
import { endStuckCommands } from '../git/git.js';
import { withoutGitLocation } from '../git/repo.js';
import { openOutputs } from '../output/open.js';
import type { OutputSetup } from '../output/output.js';
import { createRedactor, type Redactor } from '../output/redact.js';
import { TAG_VARIABLE } from '../process/end.js';
import { postLookout } from '../process/lookout.js';
import { DIRECT, type Env, type Launcher } from '../process/start.js';
import type { PlanFolder } from '../record/local/folders.js';
import { isRequested, withdraw } from '../record/local/inbox.js';
import { BEAT_MS, type Journal } from '../record/local/journal.js';
import { REAL_CLOCK, type Clock, type RunRequest } from './request.js';
import { NO_AGENT, Roster } from './roster.js';
import { newTally, RUN_AGAIN, type Tally } from './tally.js';
import { Turns } from './turns.js';
import prettyMs from 'pretty-ms';

const CANCELLED = new Halt({ outcome: 'cancelled', message: 'The run was cancelled.', remedy: RUN_AGAIN });

/** What lasts exactly as long as one run: its name, events, abort signal, agents, spending and locks. */
export class Session {
  redactor: Redactor;
  readonly listeners: Emit[];
  outputs?: ReturnType<typeof openOutputs>;
  readonly runId = randomBytes(4).toString('hex');
  /** Every process of the run inherits it, so that the next run can end them after a kill. */
  readonly tag: string;
  /** For the processes that the run starts. */
  readonly env: Env;
  /** The variables that were taken out of `env`. */
  readonly withheld: Record<string, string | undefined> = {};
  readonly clock: Clock;
  /** Starts every agent, check and hook. */
  launcher: Launcher = DIRECT;
  roster: Roster = new Roster({ agent: NO_AGENT });
  /** Set once the run is known to write conventional commits: how those begin that hold only state. */
  statePrefix?: string;
  tally: Tally = newTally();
  /** By agent: what its calls have reported in full, and how long those took. */
  readonly reported = new Map<string, { usage: Usage; ms: number }>();
  /** Set once a call's cost can be neither known nor estimated. */
  unmetered?: Stop;
  /** Where the daily budget finds the calls of other clones, once it has looked. */
  ledgers?: { plans: string[]; finished: string[] };
  /** By a campaign's task: how a prompt shows its first accepted work. */
  readonly examples = new Map<string, string>();
  /** The files of all the work that has landed, from the workspace root. */
  readonly touched = new Set<string>();
  /** The checks that have failed, and then passed on the same tree. */
  readonly flaky = new Set<string>();
  /** By phase and check: those whose pass is not believed at once, since they failed, or both failed and passed. */
  readonly suspects = new Map<string, 'failed' | 'unsteady' | undefined>();
  readonly turns = new Turns();
  /** They are stamped for as long as the run lives. */
  readonly journals = new Set<Journal>();
  readonly #secrets: Env[];
  /** Events wait here until the options say where they go. */
  readonly #held: RalphEvent[] = [];
  #limitMs = 0;
  readonly #began: number;
  readonly #controller = new AbortController();
  /** Aborts with a `Halt`. */
  readonly signal: AbortSignal = this.#controller.signal;
  /** Each has a word on the result once the locks are released, the last one first. */
  readonly finishers: ((result: RunResult) => Promise<RunResult>)[] = [];
  readonly #cleanUps: (() => void)[] = [];

  constructor({ env = process.env, clock = REAL_CLOCK, onEvent, signal }: RunRequest) {
    this.redactor = createRedactor(env);
    this.listeners = onEvent ? [onEvent] : [];
    this.tag = `${env[TAG_VARIABLE] ?? ''}${this.runId}/`;
    this.env = { ...withoutGitLocation(env), [TAG_VARIABLE]: this.tag };
    this.#secrets = [env];
    this.clock = clock;
    this.#began = clock.now();
    this.on(this.signal, () => {
      const since = Date.now();
      this.#every(() => endStuckCommands(this.tag, since));
    });
    const cancel = (): void => this.#controller.abort(CANCELLED);
    this.on(signal, cancel);
    if (env.NX_TASK_TARGET_PROJECT !== undefined) this.defer(postLookout(cancel));
  }

  readonly emit: Emit = (raw) => {
    const event = this.redactor.data(raw);
    if (this.outputs) this.outputs.emit(event);
    else this.#held.push(event);
    for (const listener of this.listeners) listener(event);
  };

  readonly say = (level: 'info' | 'warn', message: string): void => this.emit({ type: 'notice', level, message });

  readonly warn = (message: string): void => this.say('warn', message);

  async openOutputs(setup: Omit<OutputSetup, 'env'>): Promise<void> {
    await this.closeOutputs();
    this.outputs = openOutputs({ ...setup, env: this.env });
    for (const event of this.#held.splice(0)) this.outputs.emit(event);
  }

  async closeOutputs(): Promise<void> {
    const { outputs } = this;
    this.outputs = undefined;
    await outputs?.close();
  }

  /** Runs work that may be slow. Of the steps that it tells, the latest is emitted once a second, so quick work says nothing. */
  async withSteps<T>(iteration: number, work: (tell: (step: Step) => void) => Promise<T>): Promise<T> {
    let latest: Step | undefined;
    let told: Step | undefined;
    const timer = setInterval(() => {
      if (latest !== told) this.emit({ type: 'progress', iteration, ...(told = latest) });
    }, 1000).unref();
    try {
      return await work((step) => (latest = step));
    } finally {
      clearInterval(timer);
      if (told) this.emit({ type: 'progress', iteration });
    }
  }

  get isCi(): boolean {
    return !['', '0', 'false'].includes(this.env.CI ?? '');
  }

  /** The page of the CI run that this process belongs to. */
  get runUrl(): string | undefined {
    const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: repository, GITHUB_RUN_ID: id, ...env } = this.env;
    if (server && repository && id) return `${server}/${repository}/actions/runs/${id}`;
    return env.CI_JOB_URL ?? env.CIRCLE_BUILD_URL ?? env.BUILDKITE_BUILD_URL ?? env.BUILD_URL;
  }

  get elapsedMs(): number {
    return this.clock.now() - this.#began;
  }

  /** From now on the redactor knows these variables too. */
  keepSecret(...variables: Env[]): void {
    this.#secrets.push(...variables);
    this.redactor = createRedactor(...this.#secrets);
  }

  /** Takes variables out of `env`, and tells whether it had any. A copy that was made before still has them. */
  withhold(names: readonly string[]): boolean {
    const held = names.filter((name) => this.env[name] !== undefined);
    for (const name of held) {
      this.withheld[name] = this.env[name];
      Reflect.deleteProperty(this.env, name);
    }
    return held.length > 0;
  }

  /** What an error means for the run. Whatever fails during a cancel, such as a git command that got the signal too, is part of it. */
  stopFor(error: unknown): Stop | undefined {
    return stopFor(this.signal.aborted ? this.signal.reason : error);
  }

  /** Waits on the run's clock. A cancel or the timeout ends the wait early. */
  async wait(ms: number, why?: { reason: 'rate-limit' | 'back-off'; message: string }): Promise<void> {
    if (ms === 0) return;
    if (why) this.emit({ type: 'wait', ...why, until: new Date(this.clock.now() + ms).toISOString() });
    await this.clock.sleep(ms, this.signal).catch(() => undefined);
  }

  timestamp(): string {
    return new Date(this.clock.now()).toISOString();
  }

  on(signal: AbortSignal | undefined, listener: () => void): void {
    if (signal?.aborted) return listener();
    signal?.addEventListener('abort', listener);
    this.defer(() => signal?.removeEventListener('abort', listener));
  }

  /** A later limit replaces an earlier one. */
  limitTo(ms: number): void {
    this.#limitMs = ms;
    if (ms === 0) return;
    const message = `Reached the time limit of ${prettyMs(ms)}.`;
    const halt = new Halt({ outcome: 'timeout', message, remedy: 'Run again to go on, or raise --timeout.' });
    // A timer of the whole length would overflow after 24 days.
    this.#every(() => this.#limitMs === ms && this.elapsedMs >= ms && this.#controller.abort(halt));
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
