/** Keeps the start and, mostly, the end of a text of any length, within `maxBytes`. */
export class Excerpt {
  readonly #headBytes: number;
  readonly #tailBytes: number;
  #head: Buffer = Buffer.alloc(0);
  #tail: Buffer = Buffer.alloc(0);
  #dropped = 0;

  /** A `maxBytes` of 0 keeps everything. */
  constructor(maxBytes: number) {
    this.#headBytes = Math.floor(maxBytes / 4);
    this.#tailBytes = maxBytes === 0 ? Infinity : maxBytes - this.#headBytes;
  }

  add(text: string): void {
    const bytes = Buffer.from(text);
    const room = this.#headBytes - this.#head.length;
    if (room > 0) this.#head = Buffer.concat([this.#head, bytes.subarray(0, room)]);
    const tail = Buffer.concat([this.#tail, bytes.subarray(room)]);
    const excess = Math.max(0, tail.length - this.#tailBytes);
    this.#dropped += excess;
    this.#tail = tail.subarray(excess);
  }

  toString(): string {
    if (this.#dropped === 0) return Buffer.concat([this.#head, this.#tail]).toString();
    const head = this.#head.toString().replace(/\uFFFD$/, '');
    const tail = this.#tail.toString().replace(/^\uFFFD+/, '');
    return `${head}\n[… ${this.#dropped} bytes left out …]\n${tail}`;
  }
}
