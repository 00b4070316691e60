import { posix } from 'node:path';
import type { ChangedFile } from '../../git/change.js';

/** Installed packages, caches and the scratch folders of agent programs. */
const FOLDER =
  /^(.*?\/)??(node_modules|\.?venv(?=\/(lib|Lib|bin|Scripts|pyvenv\.cfg))|__pycache__|\.(pytest|mypy|ruff)_cache|\.nx\/(cache|workspace-data)|\.turbo|\.pnpm-store|\.aider\.tags\.cache[^/]*|\.specstory|\.crush|\.gemini\/tmp|\.serena\/cache)\//;
const FILE =
  /(^|\/)(\.aider\.[\w.]*history(\.md)?|\.?(chat|bash|node_repl|python)[._-]history(\.\w+)?|\.claude\/(settings\.local\.json|[\w-]+\.lock)|\.DS_Store|Thumbs\.db|nohup\.out|(npm|yarn|pnpm)-(debug|error)\.log|\.eslintcache|\.[^/]+\.sw[op])$/;
/** A link that stands in for such a folder. */
const LINK = /(^|\/)(node_modules|\.?venv)$/;
/** A Python environment may have any name. */
const ENVIRONMENT = /^.+\/(?=(pyvenv\.cfg|conda-meta\/history)$)/;
/** Empty on purpose. */
const MARKER = /^\.(\w*keep(me)?|nojekyll|placeholder|empty|npmignore|gitignore|prettierrc|watchmanconfig|\w+-?root)$/;
const TEST_DATA = /(^|\/)(_*fixtures?_*|__mocks__|test-?data)\//;
/** The id of the empty blob, in SHA-1 and in SHA-256. */
const EMPTY = /^(e69de29bb2d1d6434b8b|473a0f4c3be8a93681a2)/;

export function isLeftover(path: string): boolean {
  return FOLDER.test(path) || FILE.test(path);
}

/** Such a file is no work even where the project has committed it. */
export function isToolsOwnFile(path: string): boolean {
  return FILE.test(path);
}

export interface Leftovers {
  /** Files and folders that no commit should hold. A folder ends with a slash. */
  unwanted: string[];
  /** Empty dotfiles, such as a sandbox leaves where it has mounted something. */
  empty: string[];
}

/** Of some new files, those that no commit should hold, or their folders. */
export function unwantedAmong(paths: readonly string[]): string[] {
  const candidates = paths.filter((path) => !TEST_DATA.test(path));
  const environments = candidates.flatMap((path) => ENVIRONMENT.exec(path)?.[0] ?? []);
  const others = candidates
    .filter((path) => !environments.some((folder) => path.startsWith(folder)))
    .flatMap((path) => FOLDER.exec(path)?.[0] ?? (FILE.test(path) || LINK.test(path) ? path : []));
  return [...new Set([...environments, ...others])];
}

/** The new files of a change that a tool wrote for itself. An empty one that the `task` names is its work. */
export function leftoversIn(files: readonly ChangedFile[], task: string): Leftovers {
  const added = files.filter(({ status, path }) => status === 'added' && !TEST_DATA.test(path));
  const isAskedFor = (path: string): boolean => task.includes(posix.basename(path));
  const empty = added
    .filter(({ path, after = '' }) => EMPTY.test(after) && !isLeftover(path))
    .map(({ path }) => path)
    .filter((path) => /^\.|\/\.[^/]+$/.test(path) && !MARKER.test(posix.basename(path)) && !isAskedFor(path));
  return { unwanted: unwantedAmong(added.map(({ path }) => path)), empty };
}
