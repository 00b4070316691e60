import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readBlobs } from '../git/change.js';
import type { Repo } from '../git/git.js';
import { replaceFile } from '../text/files.js';
import { ownPause, readContract } from './contracts.js';
import type { State } from './entries.js';
import { readIterations } from './iterations.js';
import { filesOf, PlanStore, type Layout } from './store.js';
import type { StoredIteration } from './stored-iteration.js';

export interface Committed {
  state: State;
  iterations: StoredIteration[];
  pause?: string;
}

/** Undefined where the commit has no such plan. It needs no working tree, so an agent may be at work in that. */
export async function readCommitted(repo: Repo, commit: string, layout: Layout): Promise<Committed | undefined> {
  const blobs = await readBlobs(
    repo,
    filesOf(layout).map((path) => `${commit}:${path}`),
  );
  if (!blobs.has(`${commit}:${layout.plan}`)) return undefined;

  const root = mkdtempSync(join(tmpdir(), 'ralph-state-'));
  try {
    for (const [name, bytes] of blobs) replaceFile(join(root, name.slice(commit.length + 1)), bytes);
    const { state } = new PlanStore(root, layout);
    const contract = readContract(root, layout);
    const pause =
      ownPause(state.progress, contract) ?? (contract.pausedIn && `${contract.pausedIn}, which says PAUSED: true`);
    return { state, iterations: readIterations(root, state.plan.path), pause };
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}
