import { join } from 'node:path';
import { emptyTree } from '../git/tree.js';
import { pathAfter, type Move } from '../record/moved.js';
import { stateFilesOf } from '../record/names.js';
import { PlanStore, type Layout } from '../record/store.js';
import { readText } from '../text/files.js';
import type { Lane } from './lane.js';

/** Removes a plan that has moved from its old place, in a commit of its own. All else must have been committed. */
export async function finishMove({ copy, lander, session }: Lane): Promise<void> {
  const { root, repo, journal } = copy;
  const { moved } = copy.store.state.progress;
  if (!moved || !repo) return;
  const layout = layoutAfter(moved, copy.store.layout);
  const back = (path: string): string => pathAfter({ from: moved.to, to: moved.from }, path);
  // The old place may have been cleared long ago, and hold another plan by now.
  if (!layout.plan || !readText(join(root, back(stateFilesOf(layout.plan).progress))).includes('"moved"')) return;

  journal.write({ layout, phase: undefined });
  copy.own.store = new PlanStore(root, layout);
  const old = [...copy.store.held].flatMap(([path, bytes]) => (bytes && back(path) !== path ? back(path) : []));
  await copy.take(await emptyTree(repo), old);
  await lander.landStop('the plan has moved', old);
  session.say('info', `The plan has moved with its project, to ${layout.plan}.`);
}

function layoutAfter(move: Move, layout: Layout): Layout {
  const moved = (path: string): string => pathAfter(move, path);
  const { plan, contracts, ownContract, constraints, links = {} } = layout;
  return {
    ...layout,
    plan: plan && moved(plan),
    contracts: contracts.map(moved),
    ownContract: ownContract && moved(ownContract),
    constraints: constraints.map(moved),
    links: Object.fromEntries(Object.entries(links).map(([link, target]) => [moved(link), moved(target)])),
  };
}
