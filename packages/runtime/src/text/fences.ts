import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { RalphError } from '../errors.js';

/**
 * A sandboxed process can put a link in place of any file in its tree, and Ralph would follow that with the user's
 * rights. Files are read and written in too many places to tell each, so the fences belong to the whole process.
 */
const fences = new Set<{ root: string; hidden: readonly string[] }>();

/** These would show Ralph's own variables, or never end. */
const SYSTEM = ['/proc', '/dev'];

/** Until the function that it returns is called, no link in `root` leads a write out of it, or a read into `hidden`. */
export function fence(root: string, hidden: readonly string[]): () => void {
  const added = { root: withoutLinks(root), hidden: [...hidden.map(withoutLinks), ...SYSTEM] };
  fences.add(added);
  return () => void fences.delete(added);
}

/** Whether a path leads, through a link, to what the sandbox hides. */
export function leadsToHidden(path: string): boolean {
  return [...fences].some(({ root, hidden }) => {
    const real = holds(root, path) ? withoutLinks(path) : path;
    return real !== path && hidden.some((each) => holds(each, real) && !(holds(each, root) && holds(root, real)));
  });
}

export function refuseWriteBeyondFence(path: string): void {
  if (![...fences].some(({ root }) => holds(root, path) && !holds(root, withoutLinks(path)))) return;
  throw new RalphError(
    `${path} leads out of the working tree through a link. With the sandbox on, Ralph does not write there.`,
    'Remove the link, then run again.',
  );
}

/** The real place of a path that need not exist yet. */
export function withoutLinks(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(withoutLinks(dirname(path)), basename(path));
}

function holds(folder: string, path: string): boolean {
  return `${path}${sep}`.startsWith(`${folder}${sep}`);
}
