import { streamBlobs } from '../../git/change.js';
import type { Repo } from '../../git/git.js';
import { decode } from '../../text/encoding.js';
import { isUnreadable, lookAt, readStart } from '../../text/files.js';

type Ids = readonly (string | undefined)[];

/** The guard reads this much of a file, so a huge one costs no memory. */
export const HEAD_BYTES = 2 * 1024 * 1024;

/** The start of a regular file. Anything else, a link included, has no text. */
export function textOnDisk(path: string, mostBytes = HEAD_BYTES): string {
  const stats = lookAt(path);
  if (!stats?.isFile()) return '';
  try {
    return textOf(readStart(path, Math.min(stats.size, mostBytes)));
  } catch (error) {
    if (isUnreadable(error)) return '';
    throw error;
  }
}

/** The start of each object, from one git process whose output is never held whole. */
export async function* textsOfBlobs(repo: Repo, ids: Ids): AsyncGenerator<[id: string, text: string]> {
  const names = ids.filter((id) => id !== undefined);
  for await (const [id, head] of streamBlobs(repo, names, HEAD_BYTES)) yield [id, textOf(head)];
}

/** The same, all held. An object that is absent has no text. */
export async function readTexts(repo: Repo, ids: Ids): Promise<(id?: string) => string> {
  const texts = new Map<string | undefined, string>();
  for await (const [id, text] of textsOfBlobs(repo, ids)) texts.set(id, text);
  return (id) => texts.get(id) ?? '';
}

function textOf(bytes: Buffer): string {
  const { text } = decode(bytes);
  return text.slice(0, 8000).includes('\0') ? '' : text;
}
