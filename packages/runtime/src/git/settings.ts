import { spawnSync } from 'node:child_process';
import { dirname } from 'node:path';
import { isGuarded, safePath } from '../process/guarded.js';
import type { Env } from '../process/start.js';

type Setting = readonly [key: string, value: string];

/** Where the user's value would make a command refuse, start a program, or change what Ralph reads from it. */
const PINNED: readonly Setting[] = [
  // `git add` would refuse a file whose line endings it converts.
  ['core.safecrlf', 'false'],
  // Git would overlook every later edit to a file that Ralph has staged.
  ['core.ignoreStat', 'false'],
  // Recovery reads the reflog.
  ['core.logAllRefUpdates', 'true'],
  // Restoring a tree would also wipe the edits in its submodules.
  ['submodule.recurse', 'false'],
  // A plan's commits are found by their trailers.
  ['core.commentChar', '#'],
  ['trailer.separators', ':'],
  ['i18n.commitEncoding', 'UTF-8'],
  ['i18n.logOutputEncoding', 'UTF-8'],
  ['color.ui', 'false'],
  // Hooks run in the check tree, with its own git.
  ['core.hooksPath', '/dev/null'],
  // Housekeeping would detach itself, only to be ended with the run's other processes.
  ['maintenance.auto', 'false'],
];

/** Git runs outside the sandbox, and this may name a program that an agent can change. */
const GUARDED: readonly Setting[] = [['core.fsmonitor', 'false']];

/** They change what a path means, how a patch looks, or the date by which a plan's commits are searched. */
const UNWANTED = /^GIT_((LITERAL|GLOB|NOGLOB|ICASE)_PATHSPECS|DIFF_OPTS|COMMITTER_DATE|CONFIG)$/;

/** The environment of a git command in the working tree at `root`. */
export function gitEnvironment({ root, env }: { root: string; env: Env }): Env {
  const kept = Object.fromEntries(Object.entries(env).filter(([name]) => !UNWANTED.test(name)));
  const pinned = withSettings({ ...kept, ...confinedTo(root), GIT_TERMINAL_PROMPT: '0' }, PINNED);
  const safe = isGuarded(env) ? withSettings({ ...pinned, PATH: safePath(env, root) }, GUARDED) : pinned;
  installed ??= spawnSync('git', ['--version'], { env: safe, encoding: 'utf8', windowsHide: true }).stdout;
  return withSettings(safe, [flushSetting(installed ?? '')]);
}

/** What `git --version` printed. */
let installed: string | undefined;

/**
 * The journal names objects and refs, which git by default leaves unflushed. Before 2.36 it can flush only objects,
 * and since then it warns of the older setting.
 */
function flushSetting(version: string): Setting {
  return /version 2\.3[0-5]\./.test(version) ? ['core.fsyncObjectFiles', 'true'] : ['core.fsync', 'all'];
}

/** Once a working tree has been deleted, git would go on in whichever repository lies above it, such as one in HOME. */
export function confinedTo(root: string): Env {
  return { GIT_CEILING_DIRECTORIES: dirname(root) };
}

/** Adds settings in the variable through which git hands on `-c`. Unlike GIT_CONFIG_COUNT, git 2.30 reads it. */
export function withSettings(env: Env, settings: readonly Setting[]): Env {
  const added = settings.map((setting) => `'${setting.join('=').replaceAll("'", "'\\''")}'`);
  return { ...env, GIT_CONFIG_PARAMETERS: [env.GIT_CONFIG_PARAMETERS, ...added].filter(Boolean).join(' ') };
}
