/** What `ralph check` has run during an iteration, so that neither the claim nor a second question runs it again. */
export class Runs {
  readonly #results: Map<string, unknown>;
  readonly #keeps: boolean;
  readonly #times = new Map<string, number>();
  readonly #own = new Map<new () => unknown, unknown>();

  /** Given the iteration's own, it is for one question, and adds to them. */
  constructor(shared?: Runs) {
    this.#results = shared ? shared.#results : new Map();
    this.#keeps = shared !== undefined;
  }

  /** The one object of a class, for a gate that builds on its earlier runs. A question shares none with the claim. */
  own<T>(Kind: new () => T): T {
    if (!this.#own.has(Kind)) this.#own.set(Kind, new Kind());
    return this.#own.get(Kind) as T;
  }

  /** `key` must name the tree. A judgement that runs a thing twice means to, so each time has a result of its own. */
  async once<T>(
    key: readonly unknown[],
    run: () => Promise<T>,
    isWhole: (result: T) => boolean = () => true,
  ): Promise<T> {
    const name = JSON.stringify(key);
    const time = (this.#times.get(name) ?? 0) + 1;
    this.#times.set(name, time);
    if (this.#results.has(name + time)) return this.#results.get(name + time) as T;
    const result = await run();
    if (this.#keeps && isWhole(result)) this.#results.set(name + time, result);
    return result;
  }
}
