import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Env } from '../process/start.js';
import { withoutLinks } from '../text/fences.js';
import { entriesOf, isInside, lookAt } from '../text/files.js';
import type { AgentNeeds } from './agents.js';
import { inHome, MOVED } from './homes.js';
import type { Rules } from './protocol.js';

/** Programs add their own entries to these. */
const SHARED = [
  ...['.', '.config', '.cache', '.local', '.local/share', '.local/state', '.npm', '.m2'],
  ...(process.platform === 'darwin' ? ['Library', 'Library/Caches', 'Library/Application Support'] : []),
];
/** Their programs must write there, and do well without what the user has. */
const LEFT_OUT = ['.nx', '.npm/_npx', '.npm/_logs', '.cache/nx-ralph', '.cache/node-gyp'];
const SMALL = { entries: 30, bytes: 64 * 1024 };

/**
 * Fills the home of one process. It has copies of the user's small settings, and links to all else, which stays as
 * read-only as it is. So programs find their toolchains, and what they write is thrown away. Returns its variables.
 */
export function furnishHome(home: string, env: Env, { hidden, writable }: Rules, agent?: AgentNeeds): Env {
  const folders = [...SHARED, ...(agent?.folders ?? [])];
  const [secret, granted] = [hidden.map(withoutLinks), writable.map(withoutLinks)];
  for (const folder of folders) {
    mkdirSync(join(home, folder), { recursive: true });
    const from = withoutLinks(inHome(env, folder));
    for (const entry of entriesOf(from)) {
      const [name, path] = [join(folder, entry.name), join(from, entry.name)];
      if (folders.includes(name) || LEFT_OUT.includes(name) || secret.some((each) => isInside(each, path))) continue;
      const mayCopy = name.startsWith('.') && ![...secret, ...granted].some((each) => overlaps(each, path));
      if (
        !((entry.isFile() && agent?.files?.includes(name)) || (mayCopy && isSmall(path))) ||
        !tryCopy(path, join(home, name))
      )
        symlinkSync(path, join(home, name));
    }
  }
  const moved = Object.entries({ ...MOVED, '.': 'GEMINI_CLI_HOME' }).flatMap(([name, variable]) =>
    folders.includes(name)
      ? [variable, variable.toUpperCase()].filter((each) => env[each]).map((each) => [each, join(home, name)])
      : [],
  );
  return { ...(Object.fromEntries(moved) as Env), HOME: home };
}

/** A program that renews its login may put a new file in place of the link. The old login is then worthless. */
export function keepLogins(home: string, env: Env, agent: AgentNeeds | undefined): void {
  for (const name of agent?.logins ?? []) {
    const [path, real] = [join(home, name), inHome(env, name)];
    if (withoutLinks(dirname(path)) === dirname(path) && lookAt(path)?.isFile() && lookAt(real))
      writeFileSync(real, readFileSync(path));
  }
}

function overlaps(a: string, b: string): boolean {
  return isInside(a, b) || isInside(b, a);
}

function isSmall(path: string): boolean {
  const paths = [path];
  for (const each of paths) {
    const stats = lookAt(each);
    if (stats?.isDirectory())
      paths.push(
        ...entriesOf(each)
          .slice(0, SMALL.entries)
          .map(({ name }) => join(each, name)),
      );
    else if (!stats?.isFile() || stats.size > SMALL.bytes) return false;
    if (paths.length > SMALL.entries) return false;
  }
  return true;
}

/** Tells whether anything is there now. A file may be unreadable, or have gone meanwhile. */
function tryCopy(from: string, to: string): boolean {
  try {
    cpSync(from, to, { recursive: true, verbatimSymlinks: true });
    return true;
  } catch {
    return lookAt(to) !== undefined;
  }
}
