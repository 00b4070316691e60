/** The checks of a run's lanes go side by side, and so may want the same port or database. One can also have the run to itself. */
export class Turns {
  /** How often one lane has begun while another was at work. */
  meetings = 0;
  readonly #shared = new Map<Promise<unknown>, object>();
  #lastAlone: Promise<unknown> = Promise.resolve();

  shared<T>(lane: object, use: () => Promise<T>): Promise<T> {
    if ([...this.#shared.values()].some((other) => other !== lane)) this.meetings++;
    const turn: Promise<T> = this.#lastAlone.then(use).finally(() => this.#shared.delete(turn));
    this.#shared.set(turn, lane);
    return turn;
  }

  alone<T>(use: () => Promise<T>): Promise<T> {
    const turn = Promise.allSettled([this.#lastAlone, ...this.#shared.keys()]).then(use);
    this.#lastAlone = turn.catch(() => undefined);
    return turn;
  }
}
