import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { writeFiles } from '../../tools/fixtures/folder.js';
import { PROJECT_ROOT, TARBALL } from '../../tools/pack.js';

/** Outside the checkout, so that nothing installed here can resolve to the project's own node_modules. */
const CACHE = process.env.E2E_CACHE ?? join(homedir(), '.cache', 'nx-ralph-e2e');

/** A folder in which npm has installed these packages. */
export function installed(dependencies: Record<string, string>): string {
  return cached(JSON.stringify(dependencies), (draft) => {
    writeFiles(draft, { 'package.json': { private: true, devDependencies: dependencies } });
    execFileSync('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund'], { cwd: draft, stdio: 'pipe' });
  });
}

/** A folder that `fill` has filled. It is made once for each key, and kept between runs. */
export function cached(key: string, fill: (draft: string) => void): string {
  const folder = join(CACHE, createHash('sha1').update(key).digest('hex').slice(0, 12));
  if (existsSync(folder)) return folder;
  mkdirSync(CACHE, { recursive: true });
  const draft = mkdtempSync(`${folder}-`);
  fill(draft);
  try {
    renameSync(draft, folder);
  } catch {
    // Another test file was quicker.
    rmSync(draft, { recursive: true });
  }
  return folder;
}

/**
 * Gives `folder` a node_modules with the packed package, as `ralph`, and these other packages.
 * It takes a fraction of npm's time; the install tests run the package managers themselves.
 */
export function installRalph(folder: string, others: Record<string, string> = {}): void {
  const { dependencies } = JSON.parse(readFileSync(join(PROJECT_ROOT, 'package.json'), 'utf8'));
  linkModules(installed({ ...dependencies, ...others }), folder);
  const target = join(folder, 'node_modules', 'ralph');
  mkdirSync(target);
  execFileSync('tar', ['-xzf', TARBALL, '-C', target, '--strip-components=1']);
  symlinkSync('../ralph/dist/ralph.js', join(folder, 'node_modules', '.bin', 'ralph'));
}

/** Copies an installation's node_modules into `folder`, by hard links where the disk allows. */
export function linkModules(installation: string, folder: string): void {
  const source = join(installation, 'node_modules');
  try {
    execFileSync('cp', ['-al', source, folder], { stdio: 'pipe' });
  } catch {
    execFileSync('cp', ['-Rf', source, folder]);
  }
}
