import { statSync } from 'node:fs';
import { join } from 'node:path';
import { reconcilePlan, withoutNewTicks } from '../../plan/reconcile.js';
import { reconcileWithin } from '../../record/contracts.js';
import { isAfterDeath } from '../../record/local/journal.js';
import type { Layout, PlanStore } from '../../record/store.js';
import { readIfPresent } from '../../text/files.js';

/** The plan or one of its rules, as a killed run's tree holds it. */
interface Edit {
  path: string;
  bytes: Buffer | undefined;
  /** Written after the run's death, and so by the user. */
  late: boolean;
}

export function editsSince(root: string, { plan = '', contracts, constraints }: Layout, lastAliveMs: number): Edit[] {
  return [plan, ...contracts, ...constraints].map((path) => ({
    path,
    bytes: readIfPresent(join(root, path)),
    late: isAfterDeath(statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0, lastAliveMs),
  }));
}

/** The user's later edits stand, but for ticks, which an agent that outlived its run may have made. */
export function surviving(store: PlanStore, { path, bytes, late }: Edit): Buffer | undefined {
  const { plan } = store.state;
  if (path === store.layout.plan)
    return late && bytes ? withoutNewTicks(plan, bytes) : reconcilePlan(plan, bytes).plan.bytes;
  if (late) return bytes;
  return store.layout.contracts.includes(path) ? reconcileWithin(store, path, bytes).bytes : store.held.get(path);
}
