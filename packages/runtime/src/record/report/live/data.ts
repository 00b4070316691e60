import type { Running, RunningLane } from '../../../commands/running-loop.js';
import type { PhaseReport } from '../data.js';

/** What the page of `ralph watch` asks for every second. */
export interface Live {
  /** Differs once the report is out of date. */
  revision: string;
  loops: LiveLoop[];
}

export interface LiveLoop extends Pick<Running, 'elapsedMs' | 'usage' | 'step'> {
  /** Null for a prompt. */
  plan: string | null;
  project: string | null;
  lanes: LiveLane[];
}

export interface LiveLane extends Omit<RunningLane, 'call'> {
  /** The end of what the latest call has said and done. */
  words: string;
  diff?: PhaseReport['diff'];
}
