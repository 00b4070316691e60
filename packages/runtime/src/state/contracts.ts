import { join } from 'node:path';
import { parseContract, type Contract } from '../options/contract.js';
import { readIfPresent } from '../text/files.js';
import type { Layout } from './store.js';
import type { Progress } from './progress.generated.js';

/** The contract as it stands on disk. Each term comes from the nearest AGENTS.md that has it. */
export function readContract(root: string, { contracts }: Pick<Layout, 'contracts'>): Contract & { pausedIn?: string } {
  return contracts.reduceRight<Contract & { pausedIn?: string }>((outer, path) => {
    const inner = parseContract(readIfPresent(join(root, path)), path);
    return { ...outer, ...inner, ...(inner.paused !== undefined && { pausedIn: inner.paused ? path : undefined }) };
  }, {});
}

/** Why the loop paused itself. A pause that also set `PAUSED: true` is lifted by editing that line. */
export function ownPause({ paused }: Progress, contract: Contract): string | undefined {
  return paused && !(paused.contract && contract.paused === false) ? paused.reason : undefined;
}
