import type { Selection, Steered } from 'nx-ralph/runtime';
import { flagsFor, type Flag } from './command.js';

export type SelectionFlags = NonNullable<Selection['options']>;

/** The flags with which a command chooses among loops. */
export function selectionFlags(): Flag[] {
  const descriptions: Record<string, string> = {
    plan: "Only this plan's loop.",
    project: "Only this Nx project's loop.",
  };
  return flagsFor('plan', 'project', 'workingDir').map((flag) => ({
    ...flag,
    description: descriptions[flag.flag] ?? flag.description,
  }));
}

/** Nx starts a target such as `app:ralph-status` at the workspace root, and names the project in a variable. */
export function selectionOf({ plan, planTag, project, workingDir }: SelectionFlags): Selection {
  const { NX_TASK_TARGET_TARGET: target = '', NX_TASK_TARGET_PROJECT: ofTask } = process.env;
  // The targets of a plan outside any project name that plan.
  const isOurs = /^ralph-(status|report)$/.test(target) && plan === undefined;
  return { options: { plan, planTag, project: project ?? (isOurs ? ofTask : undefined), workingDir } };
}

export function nameOf({ plan }: Steered): string {
  return plan ?? 'The prompt';
}
