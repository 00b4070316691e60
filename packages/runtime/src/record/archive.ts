import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { IterationRecord } from '../events.js';
import { entriesOf } from '../text/files.js';
import { slug } from '../text/words.js';
import type { State } from './entries.js';
import { readIterations } from './iterations.js';
import { lessonsToKeep } from './lessons.js';
import { DAY_MS, expensesOf, formatExpense, readLedger, type Expense } from './local/spending.js';
import { stateFilesOf } from './names.js';
import type { Progress } from './progress.generated.js';
import type { PlanStore } from './store.js';
import type { StoredIteration } from './stored-iteration.js';

export const ARCHIVED_SPENDING = /\.spending\.jsonl$/;

/** A closed plan, and what putting it away does to the files. */
export interface Archiving {
  state: State;
  iterations: StoredIteration[];
  archive: string;
  /** What each file holds afterwards. `undefined`: it is gone. */
  contents: Map<string, Buffer | undefined>;
}

export function archivingOf({ root, state }: PlanStore, title: string, now: Date): Archiving {
  const { path: plan, bytes } = state.plan;
  const files = stateFilesOf(plan);
  // The name is never one by which Ralph would take the file for a plan again.
  const stem = posix.join(files.folder, 'archive', `${now.toISOString().slice(0, 10)}-${slug(title)}`);
  let archive = stem + posix.extname(plan);
  for (let copy = 2; existsSync(join(root, archive)); copy++) archive = `${stem}-${copy}${posix.extname(plan)}`;

  const iterations = readIterations(root, plan);
  const lessons = lessonsToKeep(state.lessons);
  const contents = new Map([
    [archive, bytes],
    [files.lessons, lessons === '' ? undefined : Buffer.from(lessons)],
    ...[...historyFilesOf(root, plan, state.progress), plan].map((path) => [path, undefined] as const),
    ...spendingAfter(root, archive, iterations, now),
  ]);
  return { state, iterations, archive, contents };
}

/** Keeps the last day's calls beside the archived plan, for the daily budget of other clones. Older such files go. */
function spendingAfter(
  root: string,
  archive: string,
  iterations: readonly IterationRecord[],
  now: Date,
): [string, Buffer | undefined][] {
  const isRecent = ({ at }: Expense): boolean => at > now.getTime() - DAY_MS;
  const folder = posix.dirname(archive);
  const stale = entriesOf(join(root, folder))
    .map(({ name }) => posix.join(folder, name))
    .filter((path) => ARCHIVED_SPENDING.test(path) && !readLedger(join(root, path)).some(isRecent));
  const lines = iterations.flatMap(expensesOf).flatMap((each) => (isRecent(each) ? `${formatExpense(each)}\n` : []));
  const files = stale.map((path): [string, Buffer | undefined] => [path, undefined]);
  return lines.length > 0 ? [...files, [`${archive}.spending.jsonl`, Buffer.from(lines.join(''))]] : files;
}

/** The files that hold a plan's history, whether or not they exist. Its lessons are not among them: they outlast it. */
export function historyFilesOf(root: string, plan: string, { context }: Pick<Progress, 'context'>): string[] {
  const { progress, log, failure, iterations, folder } = stateFilesOf(plan);
  const filesIn = (path: string): string[] =>
    entriesOf(join(root, path)).flatMap((entry) => (entry.isFile() ? posix.join(path, entry.name) : []));
  // Snapshots and kept copies do not say whose they are.
  const isShared = filesIn(posix.dirname(plan)).some(
    (path) => /(^|[./])progress\.json$/.test(path) && path !== progress,
  );
  const unnamed = isShared ? [] : ['context', 'kept'].flatMap((name) => filesIn(posix.join(folder, name)));
  const snapshot = context ? [posix.join(folder, 'context', posix.basename(context.file))] : [];
  return [...new Set([log, failure, iterations, ...snapshot, ...unnamed, progress])];
}
