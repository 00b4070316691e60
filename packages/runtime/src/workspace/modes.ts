import type { Mode, PhaseRef } from '../events.js';
import { clip, clipMiddle } from '../text/words.js';

/** All that the loop does differently for a plan and for a prompt. */
export interface ModeRules {
  name: Mode;
  /** Work on which no check ran is refused. */
  demandsChecks: boolean;
  /** So is a claim that changed nothing, and that nothing else can confirm. */
  demandsChange: boolean;
  /** The project is checked as a whole, before the first iteration and again after the last. */
  checksProject: boolean;
  keepsContext: boolean;
  /** A phase that is given up can be set aside, or pause the plan. Otherwise the run just ends. */
  canPause: boolean;
  /** Unaccepted work is parked when a run stops or was killed. Otherwise it stays in the tree. */
  parksWork: boolean;
  /** Where the user can allow what a gate refuses. */
  allowedIn: 'phase' | 'run';
  /** The work as a prompt shows it. */
  present(phase: PhaseRef, description: string): { heading: string; description: string };
  /** How a run that is done begins its last message. */
  finished: string;
}

export const MODES: Record<Mode, ModeRules> = {
  plan: {
    name: 'plan',
    demandsChecks: true,
    demandsChange: true,
    checksProject: true,
    keepsContext: true,
    canPause: true,
    parksWork: true,
    allowedIn: 'phase',
    present: ({ position, total, title }, description) => ({
      heading: `Phase ${position} of ${total}: ${clip(title, 500)}`,
      description: clipMiddle(description, 30_000),
    }),
    finished: 'Every phase is done',
  },
  prompt: {
    name: 'prompt',
    demandsChecks: false,
    demandsChange: false,
    checksProject: false,
    keepsContext: false,
    canPause: false,
    parksWork: false,
    allowedIn: 'run',
    present: (_, description) => ({ heading: 'The task', description }),
    finished: 'The agent says that the task is done',
  },
};
