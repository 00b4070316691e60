import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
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
export function installRalph(folder: string, others: Record<string, string> = {}, put = linkModules): void {
  const { dependencies } = JSON.parse(readFileSync(join(PROJECT_ROOT, 'package.json'), 'utf8'));
  put(installed({ ...dependencies, ...others }), folder);
  const target = join(folder, 'node_modules', 'ralph');
  mkdirSync(target);
  execFileSync('tar', ['-xzf', TARBALL, '-C', target, '--strip-components=1']);
  symlinkSync('../ralph/dist/ralph.js', join(folder, 'node_modules', '.bin', 'ralph'));
}

/** Gives `folder` a link to each package, as `npm link` would, which spares Ralph's two trees 8,000 files each. */
export function pointToModules(installation: string, folder: string): void {
  const [source, target] = [join(installation, 'node_modules'), join(folder, 'node_modules')];
  cpSync(join(source, '.bin'), join(target, '.bin'), { recursive: true, verbatimSymlinks: true });
  for (const name of readdirSync(source)) if (name !== '.bin') symlinkSync(join(source, name), join(target, name));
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
