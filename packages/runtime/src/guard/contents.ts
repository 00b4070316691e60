import { closeSync, lstatSync, openSync, readSync } from 'node:fs';
import { errorCode, RalphError } from '../errors.js';
import type { Repo } from '../git/git.js';
import { decode } from '../text/encoding.js';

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

/** Git passes over such a path too. */
export function isUnreadable(error: unknown): boolean {
  return ['ENOENT', 'ENOTDIR', 'EACCES', 'EPERM', 'ELOOP', 'ENAMETOOLONG'].includes(errorCode(error) ?? '');
}

/** The start of each object, from one git process whose output is never held whole. */
export async function* textsOfBlobs(repo: Repo, ids: readonly string[]): AsyncGenerator<[id: string, text: string]> {
  if (ids.length === 0) return;
  const { execa } = await import('execa');
  const child = execa('git', ['cat-file', '--batch'], {
    cwd: repo.root,
    env: repo.env,
    extendEnv: false,
    input: `${[...new Set(ids)].join('\n')}\n`,
    buffer: { stdout: false },
    reject: false,
    detached: process.platform !== 'win32',
  });

  let header = '';
  let blob: { id: string; size: number; seen: number; head: Buffer } | undefined;
  for await (let chunk of child.stdout as AsyncIterable<Buffer>) {
    while (chunk.length > 0) {
      if (blob) {
        // One line break follows the content.
        const part = chunk.subarray(0, blob.size + 1 - blob.seen);
        if (blob.seen < blob.head.length) part.copy(blob.head, blob.seen);
        blob.seen += part.length;
        chunk = chunk.subarray(part.length);
        if (blob.seen <= blob.size) break;
        yield [blob.id, textOf(blob.head)];
        blob = undefined;
      } else {
        const end = chunk.indexOf('\n');
        header += chunk.toString('latin1', 0, end < 0 ? undefined : end);
        if (end < 0) break;
        const [id = '', , size] = header.split(' ');
        if (size) blob = { id, size: Number(size), seen: 0, head: Buffer.alloc(Math.min(Number(size), HEAD_BYTES)) };
        header = '';
        chunk = chunk.subarray(end + 1);
      }
    }
  }
  const { failed, stderr } = await child;
  if (failed) throw new RalphError(`git cat-file failed: ${stderr}`, 'Mend what git reports, then run again.');
}

function textOf(bytes: Buffer): string {
  const { text } = decode(bytes);
  return text.slice(0, 8000).includes('\0') ? '' : text;
}
