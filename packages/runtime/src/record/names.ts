import { posix } from 'node:path';

interface StateFiles {
  progress: string;
  log: string;
  lessons: string;
  failure: string;
  /** Every iteration as data. It lies in `folder`. */
  iterations: string;
  /** A folder: context snapshots, and copies of files that Ralph replaced. */
  folder: string;
}

/** The folder around a plan, before and after a phase moved it. Both are from the repository's root. */
export interface Move {
  from: string;
  to: string;
}

/** Their paths, relative to whatever `plan` is relative to. Plans with other names can share a folder. */
export function stateFilesOf(plan: string): StateFiles {
  const { dir, base, name } = posix.parse(plan);
  const prefix = /^prd\.(md|json)$/i.test(base) ? '' : `${name}.`;
  return {
    progress: posix.join(dir, `${prefix}progress.json`),
    log: posix.join(dir, `${prefix}ralph_log.md`),
    lessons: posix.join(dir, `${prefix}progress.txt`),
    failure: posix.join(dir, `${prefix}failure.json`),
    iterations: posix.join(dir, '.ralph', `${prefix}iterations.jsonl`),
    folder: posix.join(dir, '.ralph'),
  };
}

/** Where a path lies after the move. One outside the folder stays. */
export function pathAfter({ from, to }: Move, path: string): string {
  return path.startsWith(`${from}/`) ? to + path.slice(from.length) : path;
}
