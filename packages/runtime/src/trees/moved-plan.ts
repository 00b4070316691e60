/**
 * A phase may move the folder that holds its own plan. A run knows its plan by its path, so the plan stays where
 * it was until the run stops, and every commit also holds a copy in the new place. The stop removes the old one.
 */
import { join, posix } from 'node:path';
import { filesInTree, type Change } from '../git/change.js';
import { emptyTree, restorePaths } from '../git/tree.js';
import { pathAfter, stateFilesOf, type Move } from '../record/names.js';
import { PlanStore, type Layout } from '../record/store.js';
import { readText } from '../text/files.js';
import type { Lane } from './lane.js';

/** Where a change has taken the plan's project, or its folder, if it left nothing there but Ralph's own files. */
export async function moveIn({ job, copy, prefix }: Lane, { files, tree }: Change): Promise<Move | undefined> {
  const { plan } = copy.store.layout;
  const { repo } = copy;
  if (plan === undefined || !repo) return undefined;
  const project = job.project && posix.join(prefix, job.project.root);
  const from = project && plan.startsWith(`${project}/`) ? project : posix.dirname(plan);

  const votes = new Map<string, number>();
  for (const { from: old = '', path } of files) {
    const rest = old.slice(from.length);
    if (!old.startsWith(`${from}/`) || !path.endsWith(rest)) continue;
    const folder = path.slice(0, -rest.length);
    votes.set(folder, (votes.get(folder) ?? 0) + 1);
  }
  const [to] = [...votes].sort(([, a], [, b]) => b - a)[0] ?? [];
  if (!to) return undefined;
  const isEmptied = (await filesInTree(repo, tree, from)).every((path) => copy.store.paths.includes(path));
  // The project was merged into one with a plan of its own.
  const isTaken = (await filesInTree(repo, copy.base, pathAfter({ from, to }, plan))).length > 0;
  return isEmptied && !isTaken ? { from, to } : undefined;
}

/** Takes the agent's copies of Ralph's files out of a change. Ralph writes its own when the change lands. */
export async function dropCopies({ copy }: Lane, { base, files }: Change, move: Move): Promise<void> {
  const copies = [...copy.store.held].flatMap(([path, bytes]) => (bytes ? pathAfter(move, path) : []));
  const added = files.flatMap(({ status, path }) => (status === 'added' && copies.includes(path) ? path : []));
  if (copy.repo) await restorePaths(copy.repo, base, added);
}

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
