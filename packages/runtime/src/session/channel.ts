import type { Emit, RalphEvent } from '../events.js';
import { openOutputs } from '../output/open.js';
import type { OutputSetup } from '../output/output.js';
import { createRedactor, type Redactor } from '../output/redact.js';
import type { Env } from '../process/start.js';

/** Carries a run's events, redacted, to its listeners. It holds them back until the options say where they go. */
export class Channel {
  redactor: Redactor;
  readonly #listeners: Emit[];
  #outputs: ReturnType<typeof openOutputs> | undefined;
  readonly #held: RalphEvent[] = [];

  constructor(env: Env, listener?: Emit) {
    this.redactor = createRedactor(env);
    this.#listeners = listener ? [listener] : [];
  }

  readonly emit: Emit = (raw) => {
    const event = this.redactor.data(raw);
    if (this.#outputs) this.#outputs.emit(event);
    else this.#held.push(event);
    for (const listener of this.#listeners) listener(event);
  };

  readonly say = (level: 'info' | 'warn', message: string): void => this.emit({ type: 'notice', level, message });

  readonly warn = (message: string): void => this.say('warn', message);

  get hasOutputs(): boolean {
    return this.#outputs !== undefined;
  }

  listen(listener: Emit): void {
    this.#listeners.push(listener);
  }

  async openOutputs(setup: OutputSetup): Promise<void> {
    await this.closeOutputs();
    this.#outputs = openOutputs(setup);
    for (const event of this.#held.splice(0)) this.#outputs.emit(event);
  }

  async closeOutputs(): Promise<void> {
    const outputs = this.#outputs;
    this.#outputs = undefined;
    await outputs?.close();
  }
}
