import { availableParallelism } from 'node:os';
import pLimit from 'p-limit';
import type { BaselinePart } from '../../events.js';
import type { Lane } from '../../trees/lane.js';
import { tasksAtOnce } from '../../checks/nx/workspace.js';

/** What a lane shares with those that work beside it. */
export interface Neighbours {
  /** Whether a lane has stopped the run. */
  isOver(): boolean;
  /** Runs a baseline once there are cores for it, unless the run is over by then. No own project waits for dependents. */
  inTurn<T>(baseline: () => Promise<T>, part?: BaselinePart): Promise<T | undefined>;
}

/**
 * Baselines that share the cores all end late, and so do the verifications that follow them. Taken in turn, they
 * let the first agents start early, find common dependents in the cache, and keep the lanes out of step.
 */
export function neighboursOf({ cwd, session }: Lane, isOver: () => boolean): Neighbours {
  const atOnce = Math.max(1, Math.floor(availableParallelism() / tasksAtOnce(cwd, session.env)));
  const queues = { own: pLimit(atOnce), dependents: pLimit(atOnce) };
  return { isOver, inTurn: (baseline, part = 'own') => queues[part](() => (isOver() ? undefined : baseline())) };
}
