import type { Mode, PhaseRef } from '../events.js';
import { clip, clipMiddle } from '../text/words.js';

/** All that the loop does differently for a plan and for a prompt. These are the rules for a plan. */
export class ModeRules {
  readonly name: Mode = 'plan';
  /** Work on which no check ran is refused. */
  readonly demandsChecks: boolean = true;
  /** So is a claim that changed nothing, and that nothing else can confirm. */
  readonly demandsChange: boolean = true;
  /** The project is checked as a whole, before the first iteration and again after the last. */
  readonly checksProject: boolean = true;
  readonly keepsContext: boolean = true;
  /** A phase that is given up can be set aside, or pause the plan. Otherwise the run just ends. */
  readonly canPause: boolean = true;
  /** Unaccepted work is parked when a run stops or was killed. Otherwise it stays in the tree. */
  readonly parksWork: boolean = true;
  /** Where the user can allow what a gate refuses. */
  readonly allowedIn: 'phase' | 'run' = 'phase';
  /** How a run that is done begins its last message. */
  readonly finished: string = 'Every phase is done';

  /** The work as a prompt shows it. */
  present({ position, total, title }: PhaseRef, description: string): { heading: string; description: string } {
    const heading = `Phase ${position} of ${total}: ${clip(title, 500)}`;
    return { heading, description: clipMiddle(description, 30_000) };
  }
}

export const MODES: Record<Mode, ModeRules> = {
  plan: new ModeRules(),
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
