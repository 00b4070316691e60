import { mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';

export const PROJECT_ROOT: string = fileURLToPath(new URL('..', import.meta.url));
export const TARBALL: string = join(PROJECT_ROOT, 'tmp', 'nx-ralph.tgz');

/** Builds the package and packs it as `TARBALL`. */
export async function packRalph(): Promise<string> {
  const destination = join(PROJECT_ROOT, 'tmp');
  mkdirSync(destination, { recursive: true });
  const { stdout } = await execa('npm', ['pack', '--silent', '--pack-destination', destination], { cwd: PROJECT_ROOT });
  renameSync(join(destination, stdout.trim().split('\n').at(-1) ?? ''), TARBALL);
  return TARBALL;
}
