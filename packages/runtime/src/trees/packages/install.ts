import { existsSync, statSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { RalphError } from '../../errors.js';
import type { CheckResult } from '../../events.js';
import type { Repo } from '../../git/git.js';
import { trackedFiles } from '../../git/ignored.js';
import { withDeadline } from '../../process/deadline.js';
import type { Env } from '../../process/start.js';
import { digest } from '../../record/local/folders.js';
import type { Session } from '../../session/session.js';
import { foldersUp, readIfPresent, relativePath, removeAll } from '../../text/files.js';
import { has, objectAt, packageManagerOf, type Json, type PackageManager } from '../../checks/manifest.js';
import { memberTest } from '../../checks/nx/project-roots.js';
import { runCheck } from '../../checks/shell.js';
import { mirror, type Roots } from './mirror.js';
import { LOCK_FILES } from '../../workspace/kinds/files.js';

interface Installer {
  /** Installs what the lock file names, and leaves that file as it is. */
  command: string;
  /** The same into an empty folder, where it differs. It fails where the lock file and the manifest disagree. */
  clean?: string;
  /** Installs what the manifests name, where there is no lock file. It writes none. */
  unlocked: string;
  /** Whether a node_modules holds what the lock file names. */
  matches(packages: string, lock: string): boolean;
}

const INSTALLERS: Record<PackageManager, Installer> = {
  npm: {
    command: 'npm install --no-save --prefer-offline --no-audit --no-fund',
    clean: 'npm ci --prefer-offline --no-audit --no-fund',
    unlocked: 'npm install --no-package-lock --prefer-offline --no-audit --no-fund',
    // npm's own record in node_modules won't do: `--package-lock-only` rewrites it.
    matches: (packages, lock) =>
      Object.entries(objectAt(jsonOf(lock), 'packages')).every(([path, entry]) => {
        const { version, optional, link } = objectAt(entry);
        const folder = join(packages, '..', path);
        if (!path.includes('node_modules/')) return true;
        if (!existsSync(folder)) return optional === true;
        return link === true || jsonOf(join(folder, 'package.json')).version === version;
      }),
  },
  pnpm: {
    command: 'pnpm install --frozen-lockfile --prefer-offline --config.confirmModulesPurge=false',
    unlocked: 'pnpm install --no-lockfile --prefer-offline --config.confirmModulesPurge=false',
    matches(packages, lock) {
      const installed = textOf(join(packages, '.pnpm', 'lock.yaml'));
      return installed !== '' && textOf(lock).endsWith(installed);
    },
  },
  yarn: { command: 'yarn install --frozen-lockfile', unlocked: 'yarn install --no-lockfile', matches: isNewer },
  bun: { command: 'bun install --frozen-lockfile', unlocked: 'bun install --no-save', matches: isNewer },
};

/** No edit to the project can fix these. */
const MACHINE_FAULT = /\b(ENOTFOUND|EAI_AGAIN|ECONN\w+|ETIMEDOUT|ENOTCACHED|ENOSPC|E40[13]|E50\d)\b|code 12[67]\.$/;

export interface InstallSetup {
  roots: Roots;
  env: Env;
  session: Session;
  /** For one install. 0 is no limit. */
  limitMs: number;
}

/** The install that a folder asks for, and a key that changes when it is due again. A member of a workspace has none. */
export async function wantedIn(
  tree: Repo,
  folder: string,
): Promise<Record<'file' | 'key' | 'command', string> | undefined> {
  const { root } = tree;
  const cwd = join(root, folder);
  const lock = ownLockIn(root, cwd);
  if (lock) return { file: join(folder, lock.name), key: lock.content, command: lock.installer.command };
  if (!installsUnlocked(root, cwd)) return undefined;
  const key = await dependenciesIn(root, folder, tree);
  // An agent may have left the manifest broken, which is for the checks to report.
  const manager = /^\w+/.exec(String(jsonOf(join(cwd, 'package.json')).packageManager ?? ''))?.[0];
  const installer = INSTALLERS[(manager ?? (has(cwd, 'pnpm-workspace.yaml') ? 'pnpm' : 'npm')) as PackageManager];
  return installer && { file: join(folder, 'package.json'), key, command: installer.unlocked };
}

/** The key of what the checkout has installed in a folder. Without a lock file, its manifests are taken at their word. */
export async function installedIn(from: string, tree: Repo, folder: string): Promise<string | undefined> {
  if (!lockIn(join(tree.root, folder))) return dependenciesIn(from, folder, tree);
  const lock = lockIn(join(from, folder));
  return lock?.installer.matches(join(from, folder, 'node_modules'), lock.path) ? lock.content : undefined;
}

/** Whether a folder with no lock file has packages of its own to install. */
function installsUnlocked(root: string, folder: string): boolean {
  return has(folder, 'package.json') && !foldersUp(folder, root).slice(1).some(hasMembers);
}

function hasMembers(folder: string): boolean {
  return has(folder, 'pnpm-workspace.yaml') || jsonOf(join(folder, 'package.json')).workspaces !== undefined;
}

async function dependenciesIn(root: string, folder: string, tree: Repo): Promise<string> {
  const members = hasMembers(join(root, folder))
    ? await trackedFiles(tree, [posix.join(folder, '*/package.json')])
    : [];
  const entries = [join(folder, 'package.json'), ...members].flatMap((path, at) =>
    Object.entries(jsonOf(join(root, path))).filter(
      ([key]) => /dependencies$/i.test(key) || (at > 0 && key === 'name'),
    ),
  );
  return digest(JSON.stringify(entries));
}

/** Returns a failure as that of a check. */
export async function install(setup: InstallSetup, root: string, command: string): Promise<CheckResult | undefined> {
  const { env, session, limitMs } = setup;
  const { launcher } = session;
  const signal = withDeadline(session.signal, limitMs);
  const result = await runCheck(command, { root, env, launcher, signal, maxBytes: 4000, purpose: 'install' });
  session.signal.throwIfAborted();
  return result.status === 'failed' ? result : undefined;
}

/** What to tell the user where a folder's installed packages are not those of its lock file. */
export function staleInstallIn(folder: string): { message: string; remedy: string } | undefined {
  const lock = lockIn(folder);
  const packages = join(folder, 'node_modules');
  if (!lock || !existsSync(packages) || lock.installer.matches(packages, lock.path)) return undefined;
  const remedy = `Run "${packageManagerOf(folder)} install" there.`;
  return { message: `The packages in ${packages} are behind ${lock.name}.`, remedy };
}

/** A package manager ignores a lock file that is left over in a member of its workspace, unless pnpm is told to keep one. */
function ownLockIn(root: string, folder: string): ReturnType<typeof lockIn> {
  const isMemberOf = (up: string): boolean =>
    hasMembers(up) && !has(folder, 'node_modules/.pnpm') && memberTest(up, jsonOf)(relativePath(up, folder));
  const lock = lockIn(folder);
  return lock && foldersUp(folder, root).slice(1).some(isMemberOf) ? undefined : lock;
}

function lockIn(folder: string): { installer: Installer; name: string; path: string; content: string } | undefined {
  const candidates = (Object.keys(INSTALLERS) as PackageManager[]).filter((each) => has(folder, ...LOCK_FILES[each]));
  // The manifest is read only to settle a tie, since an agent may have left it broken.
  const manager = candidates.length > 1 ? packageManagerOf(folder) : candidates[0];
  const name = manager && LOCK_FILES[manager].find((each) => has(folder, each));
  if (!manager || !name) return undefined;
  const path = join(folder, name);
  return { installer: INSTALLERS[manager], name, path, content: digest(textOf(path)) };
}

function jsonOf(path: string): Json {
  try {
    return objectAt(JSON.parse(textOf(path)));
  } catch {
    return {};
  }
}

/** Yarn and Bun write the lock file a moment after the packages. */
function isNewer(packages: string, lock: string): boolean {
  const timeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const written = ['.', '.yarn-integrity', '.yarn-state.yml'].map((name) => timeOf(join(packages, name)));
  return Math.max(...written) >= timeOf(lock) - 5000;
}

function textOf(path: string): string {
  return readIfPresent(path)?.toString().replaceAll('\r\n', '\n') ?? '';
}

/** Replaces some node_modules by new installs. Returns the one that failed, where an agent could repair it. */
export async function installAnew(setup: InstallSetup, packages: readonly string[]): Promise<CheckResult | undefined> {
  const { roots, session } = setup;
  for (const path of packages) removeAll(join(roots.to, path));
  for (const path of packages.toSorted((a, b) => a.length - b.length)) {
    const cwd = join(roots.to, dirname(path));
    const installer = ownLockIn(roots.to, cwd)?.installer;
    const locked = installer?.clean ?? installer?.command;
    if (!locked && !installsUnlocked(roots.to, cwd)) continue;
    const command = locked ?? `${packageManagerOf(cwd)} install`;
    session.say('info', `Running "${command}" in the check tree (--fresh).`);
    const failure = await install(setup, cwd, command);
    if (!failure) continue;
    const problem = `--fresh could not install the packages with "${failure.name}":\n${failure.output}`;
    // An agent is asked to repair a lock file that does not install, but not a network.
    if (locked && MACHINE_FAULT.test(failure.output ?? ''))
      throw new RalphError(problem, 'Fix the error above, then run again.');
    if (locked) return failure;
    // With no lock file, nothing promises that an install works.
    session.say('warn', `There is no lock file and "${command}" fails, so --fresh takes ${path} as it is.`);
    await mirror(roots, path, session.signal);
  }
  return undefined;
}
