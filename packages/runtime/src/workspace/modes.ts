import type { Mode, PhaseRef } from '../events.js';
import { clip } from '../text/words.js';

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
  /** How a prompt heads the work, and how many characters of its description it holds. */
  heading(phase: PhaseRef): string;
  longestDescription: number;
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
    heading: ({ position, total, title }) => `Phase ${position} of ${total}: ${clip(title, 500)}`,
    longestDescription: 30_000,
    finished: 'Every phase is done',
  },
  prompt: {
    name: 'prompt',
    demandsChecks: false,
    demandsChange: false,
    checksProject: false,
    keepsContext: false,
    canPause: false,
    heading: () => 'The task',
    longestDescription: Infinity,
    finished: 'The agent says that the task is done',
  },
};
