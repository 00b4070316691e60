import { join, posix } from 'node:path';
import { isEmptyBlob, type ChangedFile } from '../../git/change.js';
import { entriesOf } from '../../text/files.js';
import { isTestData } from './files.js';

const ALWAYS_OUTPUT =
  /^(node_modules|bower_components|__pycache__|site-packages|\.?venv.*|.*\.egg-info|_*generated_*|out-tsc|storybook-static|playwright-report|test-(results|output)|htmlcov|Pods|\.(?!github$|storybook$).+)$/;
const OFTEN_OUTPUT =
  /^(_?(dist|build|out|output|site)([-_.].*)?|target|obj|Debug|Release|coverage|te?mp|cache|logs?|reports?|artifacts|vendor|deps|env|gen|cmake-build-.*)$/;

/** Whether tools usually write this folder. Right under `src`, a `build` or a `cache` is somebody's module. */
export function isOutputFolder(path: string): boolean {
  const { dir, base } = posix.parse(path);
  return ALWAYS_OUTPUT.test(base) || (OFTEN_OUTPUT.test(base) && posix.basename(dir) !== 'src');
}

/** The same for a search that must not pass over any source. */
export function isNeverSource(folderName: string): boolean {
  return ALWAYS_OUTPUT.test(folderName) || /^(dist|build|target|vendor|env)$/.test(folderName);
}

/** Whether a folder, from `root`, has any file outside the output folders in it. */
export function holdsWork(root: string, folder: string): boolean {
  return entriesOf(join(root, folder)).some((entry) => {
    const path = posix.join(folder, entry.name);
    if (entry.isDirectory()) return !isOutputFolder(path) && holdsWork(root, path);
    return !/^\.DS_Store$|\.(tsbuildinfo|log)$/.test(entry.name);
  });
}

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

export function isLeftover(path: string): boolean {
  return FOLDER.test(path) || FILE.test(path);
}

/** Such a file never counts as work, even where the project has committed it. */
export function isToolsOwnFile(path: string): boolean {
  return FILE.test(path);
}

/** Of some new files, those that no commit should hold, or their folders, which end with a slash. */
export function unwantedAmong(paths: readonly string[]): string[] {
  // A fixture may hold packages on purpose.
  const candidates = paths.filter((path) => !isTestData(path) || isToolsOwnFile(path));
  const environments = candidates.flatMap((path) => ENVIRONMENT.exec(path)?.[0] ?? []);
  const others = candidates
    .filter((path) => !environments.some((folder) => path.startsWith(folder)))
    .flatMap((path) => FOLDER.exec(path)?.[0] ?? (FILE.test(path) || LINK.test(path) ? path : []));
  return [...new Set([...environments, ...others])];
}

/** The new files that a tool wrote for itself, and the `empty` dot files, as a sandbox leaves, that the `task` does not name. */
export function leftoversIn(files: readonly ChangedFile[], task: string): Record<'unwanted' | 'empty', string[]> {
  const added = files.filter(({ status }) => status === 'added');
  const isAskedFor = (path: string): boolean => task.includes(posix.basename(path));
  const empty = added
    .filter(({ path, after }) => isEmptyBlob(after) && !isLeftover(path) && !isTestData(path))
    .map(({ path }) => path)
    .filter((path) => /^\.|\/\.[^/]+$/.test(path) && !MARKER.test(posix.basename(path)) && !isAskedFor(path));
  return { unwanted: unwantedAmong(added.map(({ path }) => path)), empty };
}
