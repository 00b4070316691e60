import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { CheckResult } from '../../events.js';
import type { Launcher } from '../../process/launcher.js';
import type { Env } from '../../process/start.js';
import { digest } from '../../state/local/folders.js';
import { readIfPresent } from '../../text/files.js';
import { objectAt, packageManagerOf, type Json, type PackageManager } from '../../verify/manifest.js';
import { runCommand } from '../../verify/shell.js';
import type { Roots } from './mirror.js';

interface Installer {
  locks: string[];
  /** Installs what the lock file names, and leaves that file as it is. */
  command: string;
  /** The same into an empty folder, where it differs. It fails where the lock file and the manifest disagree. */
  clean?: string;
  /** Whether a node_modules holds what the lock file names. */
  matches(packages: string, lock: string): boolean;
}

const INSTALLERS: Record<PackageManager, Installer> = {
  npm: {
    locks: ['npm-shrinkwrap.json', 'package-lock.json'],
    command: 'npm install --no-save --prefer-offline --no-audit --no-fund',
    clean: 'npm ci --prefer-offline --no-audit --no-fund',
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
    locks: ['pnpm-lock.yaml'],
    command: 'pnpm install --frozen-lockfile --prefer-offline --config.confirmModulesPurge=false',
    matches(packages, lock) {
      const installed = textOf(join(packages, '.pnpm', 'lock.yaml'));
      return installed !== '' && textOf(lock).endsWith(installed);
    },
  },
  yarn: { locks: ['yarn.lock'], command: 'yarn install --frozen-lockfile', matches: isNewer },
  bun: { locks: ['bun.lock', 'bun.lockb'], command: 'bun install --frozen-lockfile', matches: isNewer },
};

export interface InstallSetup {
  roots: Roots;
  env: Env;
  launcher: Launcher;
  /** For one install. */
  signal(): AbortSignal;
  stopping: AbortSignal;
  say(level: 'info' | 'warn', message: string): void;
}

/**
 * Returns a function that installs wherever a tree's lock file is not the one that its packages were
 * installed for, and tells whether it did. A failure is a warning: the checks say whether it matters.
 */
export function lockFileFollower(setup: InstallSetup, folders: readonly string[]): () => Promise<boolean> {
  const { roots, say } = setup;
  const installedFor = new Map<string, string>();
  for (const folder of folders) {
    const lock = lockIn(join(roots.from, folder));
    if (lock?.installer.matches(join(roots.from, folder, 'node_modules'), lock.path)) {
      installedFor.set(folder, lock.content);
    }
  }

  return async () => {
    let installed = false;
    for (const folder of folders) {
      const cwd = join(roots.to, folder);
      const lock = lockIn(cwd);
      if (!lock || lock.content === installedFor.get(folder)) continue;
      const { command } = lock.installer;
      say('info', `The packages in ${roots.to} are behind ${join(folder, lock.name)}. Running "${command}" there.`);
      const failure = await install(setup, cwd, command);
      if (failure) say('warn', `That failed, so the checks run on the packages as they are:\n${failure.output}`);
      installedFor.set(folder, lock.content);
      installed = true;
    }
    return installed;
  };
}

/** Returns a failure as that of a check. */
export async function install(setup: InstallSetup, root: string, command: string): Promise<CheckResult | undefined> {
  const { env, launcher, signal, stopping } = setup;
  const result = await runCommand(command, { root, env, launcher, signal: signal(), maxBytes: 4000 }, 'install');
  stopping.throwIfAborted();
  return result.status === 'failed' ? result : undefined;
}

/** The command that installs a folder's packages from nothing. Undefined where it has no lock file. */
export function cleanInstallIn(folder: string): string | undefined {
  const { clean, command } = lockIn(folder)?.installer ?? {};
  return clean ?? command;
}

/** What to tell the user where a folder's installed packages are not those of its lock file. */
export function staleInstallIn(folder: string): { message: string; remedy: string } | undefined {
  const lock = lockIn(folder);
  const packages = join(folder, 'node_modules');
  if (!lock || !existsSync(packages) || lock.installer.matches(packages, lock.path)) return undefined;
  return {
    message: `The packages in ${packages} are behind ${lock.name}.`,
    remedy: `Run "${packageManagerOf(folder)} install" there.`,
  };
}

function lockIn(folder: string): { installer: Installer; name: string; path: string; content: string } | undefined {
  const has = (name: string): boolean => existsSync(join(folder, name));
  const candidates = Object.values(INSTALLERS).filter(({ locks }) => locks.some(has));
  // The manifest is read only to settle a tie, since an agent may have left it broken.
  const installer = candidates.length > 1 ? INSTALLERS[packageManagerOf(folder)] : candidates[0];
  const name = installer?.locks.find(has);
  if (!installer || !name) return undefined;
  const path = join(folder, name);
  return { installer, name, path, content: digest(textOf(path)) };
}

function jsonOf(path: string): Json {
  try {
    return objectAt(JSON.parse(textOf(path)));
  } catch {
    return {};
  }
}

function isNewer(packages: string, lock: string): boolean {
  const timeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return ['.', '.yarn-integrity', '.yarn-state.yml'].some((name) => timeOf(join(packages, name)) >= timeOf(lock));
}

function textOf(path: string): string {
  return readIfPresent(path)?.toString().replaceAll('\r\n', '\n') ?? '';
}
