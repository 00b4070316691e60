import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { foldersUp, readIfPresent } from '../text/files.js';
import { isRecord, parseJson } from '../text/json.js';
import { LOCK_FILES } from '../workspace/kinds/files.js';

export type Json = Record<string, unknown>;
export type PackageManager = keyof typeof LOCK_FILES;

const MANAGERS = Object.keys(LOCK_FILES) as PackageManager[];

/** The object in a JSON file, which is empty where there is no such file. */
export function readManifest(root: string, path: string): Json {
  const bytes = readIfPresent(join(root, path));
  return bytes ? objectAt(parseJson(bytes, path)) : {};
}

/** The object under a row of keys, which is empty where one is missing. */
export function objectAt(value: unknown, ...keys: string[]): Json {
  const found = keys.reduce((inner, key) => (isRecord(inner) ? inner[key] : undefined), value);
  return isRecord(found) ? found : {};
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** The one that the nearest manifest or lock file names, up to the repository's root. */
export function packageManagerOf(root: string): PackageManager {
  for (const folder of foldersUp(root)) {
    const named = /^(npm|pnpm|yarn|bun)@/.exec(String(readManifest(folder, 'package.json').packageManager))?.[1];
    const locked = MANAGERS.find((name) => has(folder, ...LOCK_FILES[name]));
    const found = (named as PackageManager | undefined) ?? (has(folder, 'pnpm-workspace.yaml') ? 'pnpm' : locked);
    if (found) return found;
    if (has(folder, '.git')) break;
  }
  return 'npm';
}

export function has(folder: string, ...anyOf: string[]): boolean {
  return anyOf.some((name) => existsSync(join(folder, name)));
}
