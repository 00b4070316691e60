import { closeSync, lstatSync, openSync, readSync } from 'node:fs';
import { streamBlobs } from '../../git/change.js';
import type { Repo } from '../../git/git.js';
import { decode } from '../../text/encoding.js';
import { isUnreadable } from '../../text/files.js';

/** The guard reads this much of a file, so a huge one costs no memory. */
export const HEAD_BYTES = 2 * 1024 * 1024;

/** The start of a regular file. Anything else, a link included, has no text. */
export function textOnDisk(path: string): string {
  try {
    const stats = lstatSync(path);
    if (!stats.isFile()) return '';
    const head = Buffer.allocUnsafe(Math.min(stats.size, HEAD_BYTES));
    const descriptor = openSync(path, 'r');
    try {
      return textOf(head.subarray(0, readSync(descriptor, head)));
    } finally {
      closeSync(descriptor);
    }
  } catch (error) {
    if (isUnreadable(error)) return '';
    throw error;
  }
}

/** The start of each object, from one git process whose output is never held whole. */
export async function* textsOfBlobs(repo: Repo, ids: readonly string[]): AsyncGenerator<[id: string, text: string]> {
  for await (const [id, head] of streamBlobs(repo, ids, HEAD_BYTES)) yield [id, textOf(head)];
}

function textOf(bytes: Buffer): string {
  const { text } = decode(bytes);
  return text.slice(0, 8000).includes('\0') ? '' : text;
}
