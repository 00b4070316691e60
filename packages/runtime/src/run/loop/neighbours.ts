import { availableParallelism } from 'node:os';
import pLimit from 'p-limit';
import type { Lane } from '../../trees/lane.js';
import { tasksAtOnce } from '../../checks/nx/workspace.js';

/** What a lane shares with those that work beside it. */
export interface Neighbours {
  /** Whether a lane has stopped the run. */
  isOver(): boolean;
  /** Runs a baseline once there are cores for it, unless the run is over by then. */
  inTurn<T>(baseline: () => Promise<T>): Promise<T | undefined>;
}

export const NO_NEIGHBOURS: Neighbours = { isOver: () => false, inTurn: (baseline) => baseline() };

/**
 * Baselines that share the cores all end late, and so do the verifications that follow them. Taken in turn, they
 * let the first agents start early, find common dependents in the cache, and keep the lanes out of step.
 */
export function neighboursOf({ cwd, session }: Lane, isOver: () => boolean): Neighbours {
  const limit = pLimit(Math.max(1, Math.floor(availableParallelism() / tasksAtOnce(cwd, session.env))));
  return { isOver, inTurn: (baseline) => limit(() => (isOver() ? undefined : baseline())) };
}
