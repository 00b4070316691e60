import { createHash } from 'node:crypto';

/** The same numbers from 0 to 1 for the same seed. Neighbouring seeds have nothing in common. */
export function seeded(seed: number): () => number {
  let count = 0;
  return () => createHash('sha1').update(`${seed} ${count++}`).digest().readUInt32BE() / 2 ** 32;
}
