/** The longest final message, in characters. Of a longer one the end is kept, where a claim or a verdict stands. */
export const MESSAGE_LIMIT = 1024 * 1024;

/** Keeps the end of a text of any length. */
export class Tail {
  #text = '';

  constructor(private readonly most = MESSAGE_LIMIT) {}

  add(text: string): void {
    this.#text += text;
    // Cutting only now and then keeps the cost linear.
    if (this.#text.length > 2 * this.most) this.#text = this.toString();
  }

  clear(): void {
    this.#text = '';
  }

  toString(): string {
    return this.#text.slice(-this.most);
  }
}
