import { join } from 'node:path';
import { parseContract, reconcileContract, type Contract } from '../options/contract.js';
import { readIfPresent } from '../text/files.js';
import type { Layout, PlanStore } from './store.js';
import type { Progress } from './progress.generated.js';

/** The contract as it stands on disk. Each term comes from the nearest AGENTS.md that has it. */
export function readContract(root: string, { contracts }: Pick<Layout, 'contracts'>): Contract & { pausedIn?: string } {
  return contracts.reduceRight<Contract & { pausedIn?: string }>((outer, path) => {
    const inner = parseContract(readIfPresent(join(root, path)), path);
    return { ...outer, ...inner, ...(inner.paused !== undefined && { pausedIn: inner.paused ? path : undefined }) };
  }, {});
}

/** What stands of an edit to one of a store's contracts. A nearer file may not loosen what one further up has set. */
export function reconcileWithin(
  { layout: { contracts }, held }: PlanStore,
  path: string,
  found: Buffer | undefined,
): ReturnType<typeof reconcileContract> {
  const further = contracts.slice(contracts.indexOf(path) + 1);
  const outer = further.reduceRight<Contract>((sum, each) => ({ ...sum, ...parseContract(held.get(each), each) }), {});
  return reconcileContract(held.get(path), found, outer);
}

/** Why the loop paused itself. A pause that also set `PAUSED: true` is lifted by editing that line. */
export function ownPause({ paused }: Progress, contract: Contract): string | undefined {
  return paused && !(paused.contract && contract.paused === false) ? paused.reason : undefined;
}

/** Why a plan is paused by its files. */
export function pauseOf(root: string, layout: Layout, progress: Progress): string | undefined {
  const contract = readContract(root, layout);
  return ownPause(progress, contract) ?? (contract.pausedIn && `${contract.pausedIn} says PAUSED: true`);
}
