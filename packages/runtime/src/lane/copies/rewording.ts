import { diffTrees, readBlobs, type Change } from '../../git/change.js';
import type { Repo } from '../../git/git.js';
import { differInProse } from '../../options/contract.js';
import type { Layout, PlanStore } from '../../state/store.js';

/** An AGENTS.md is Ralph's for its terms. Its prose is work like any other. */
export function rewordedSince(before: PlanStore['held'], { layout, held }: PlanStore): string[] {
  return layout.contracts
    .filter((path) => differInProse(before.get(path), held.get(path)))
    .map((path) => fileBehind(layout, path));
}

/** Adds each reworded AGENTS.md to a change. `atBase` spares reading what they held at its base. */
export async function withRewording(
  repo: Repo,
  store: PlanStore,
  change: Change,
  atBase?: PlanStore['held'],
): Promise<Change> {
  const reworded = rewordedSince(atBase ?? (await contractsAt(repo, store.layout, change.base)), store);
  if (reworded.length === 0) return change;
  const { files } = await diffTrees(repo, change.base, change.tree);
  return { ...change, files: [...change.files, ...files.filter(({ path }) => reworded.includes(path))] };
}

async function contractsAt(repo: Repo, layout: Layout, base: string): Promise<PlanStore['held']> {
  const nameOf = (path: string): string => `${base}:${fileBehind(layout, path)}`;
  const blobs = await readBlobs(repo, layout.contracts.map(nameOf));
  return new Map(layout.contracts.map((path) => [path, blobs.get(nameOf(path))]));
}

function fileBehind({ links }: Layout, path: string): string {
  return links?.[path] ?? path;
}
