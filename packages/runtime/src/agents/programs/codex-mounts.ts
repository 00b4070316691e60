import { existsSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';

const PROTECTED = ['.git', '.agents', '.aws', '.codex'];

/**
 * To keep these names read-only in each writable folder, Codex's sandbox on Linux makes the missing
 * ones, and leaves them behind when it is ended during a command. Returns what removes them again.
 */
export function watchMountPoints(writable: readonly string[]): () => void {
  const paths = writable.flatMap((folder) => PROTECTED.map((name) => join(folder, name)));
  const missing = paths.filter((path) => !existsSync(path));
  return () => {
    for (const path of missing) {
      try {
        rmdirSync(path);
      } catch {
        // It was never made, or it holds something and so is not a mount point.
      }
    }
  };
}
