import { join, posix } from 'node:path';
import { unlessRefused } from '../errors.js';
import type { Stop } from '../events.js';
import { PART, partOf } from '../plan/origins.js';
import { isFinished, type Plan } from '../plan/plan.js';
import { parsePlan } from '../plan/read.js';
import { entriesOf, readIfPresent } from '../text/files.js';
import { listSome } from '../text/words.js';

/** The plans of the split campaign in a folder, each after those that it waits for. Paths are from `root`. */
export function partsIn(root: string, folder: string): Plan[] {
  const plans = new Map<string, Plan>();
  const names = entriesOf(join(root, folder)).flatMap((entry) => (entry.isFile() ? entry.name : []));
  for (const name of names.sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))) {
    const path = posix.join(folder, name);
    const bytes = /(?<!ralph_log)\.md$/.test(name) ? readIfPresent(join(root, path)) : undefined;
    const plan = bytes?.includes(PART) ? parsePlan(bytes, path) : undefined;
    if (plan && partOf(plan)) plans.set(path, plan);
  }
  const withAwaited = (path: string): Plan[] => {
    const plan = plans.get(path);
    plans.delete(path);
    return plan ? [...(partOf(plan)?.waitsFor ?? []).flatMap(withAwaited), plan] : [];
  };
  return [...plans.keys()].flatMap(withAwaited);
}

/** Why a part cannot start on a base with these files, if so. A plan that is gone has been finished and put away. */
export function reasonToWait(plan: Plan, bytesOf: (path: string) => Buffer | undefined): Stop | undefined {
  const awaited = (partOf(plan)?.waitsFor ?? []).filter((path) => {
    const bytes = bytesOf(path);
    return bytes && !unlessRefused(() => isFinished(parsePlan(bytes, path)));
  });
  const message = `${plan.path} waits until its libraries are done and merged: ${listSome(awaited)}.`;
  const remedy = 'To start it all the same, delete its line "Waits for".';
  return awaited.length > 0 ? { outcome: 'nothing-to-do', message, remedy } : undefined;
}

/** The files of a checkout, for `reasonToWait`. */
export function filesIn(root: string): (path: string) => Buffer | undefined {
  return (path) => readIfPresent(join(root, path));
}
