import { streamGit, type Repo } from './git.js';

/**
 * The first `mostBytes` of each blob, from one git process whose output is never held whole.
 * A name is an object id or `tree:path`. One that names no blob is left out; a damaged object is an error.
 */
export async function* streamBlobs(
  repo: Repo,
  names: readonly string[],
  mostBytes: number,
): AsyncGenerator<[name: string, head: Buffer]> {
  const unique = [...new Set(names)];
  if (unique.length === 0) return;
  let answered = 0;
  let header = '';
  let object: { name: string; type?: string; size: number; seen: number; head: Buffer } | undefined;
  for await (let chunk of streamGit(repo, ['cat-file', '--batch'], `${unique.join('\n')}\n`)) {
    while (chunk.length > 0) {
      if (object) {
        // One line break follows the content.
        const part = chunk.subarray(0, object.size + 1 - object.seen);
        if (object.seen < object.head.length) part.copy(object.head, object.seen);
        object.seen += part.length;
        chunk = chunk.subarray(part.length);
        if (object.seen <= object.size) break;
        if (object.type === 'blob') yield [object.name, object.head];
        object = undefined;
      } else {
        const end = chunk.indexOf('\n');
        header += chunk.toString('latin1', 0, end < 0 ? undefined : end);
        if (end < 0) break;
        const name = unique[answered++] ?? '';
        const [, type, digits] = /^[0-9a-f]+ (\w+) (\d+)$/.exec(header) ?? [];
        const size = Number(digits);
        if (type) object = { name, type, size, seen: 0, head: Buffer.alloc(Math.min(size, mostBytes)) };
        header = '';
        chunk = chunk.subarray(end + 1);
      }
    }
  }
}
