import type { Role, Usage } from '../events.js';

/** A run that is going on. */
export interface Running {
  pid: number;
  since: string;
  /** The ids of those being worked on. */
  phases: string[];
  elapsedMs: number;
  /** Of this run's finished calls. */
  usage: Usage | null;
  /** What Ralph does outside any iteration, such as the baseline or a wait. */
  step: string | null;
  lanes: RunningLane[];
}

export interface RunningLane {
  /** Where its agent works. */
  folder: string;
  /** Null between iterations, like `phase`, which is a title. */
  iteration: number | null;
  phase: string | null;
  /** Those that are at work now. */
  roles: Role[];
  /** Such as "checks running · task 12 of 44, app:test". */
  step: string | null;
  /** The iteration's latest call. */
  call: { role: Role; agent: string; transcript: string } | null;
}
