/** A campaign is an ordinary plan. What tells its phases from others is their titles: `PROJECT - the same words`. */
import type { Project } from '../checks/nx/graph.js';
import type { Phase, Plan } from '../plan/plan.js';

/** By this sentence `ralph check` finds a campaign, even one that has been put away. */
export const INTRO = 'A campaign: each phase makes the same change in one project.';
/** Comes before the measure for the projects that have no phase, as those at 0 and those yet to be made. */
export const HELD = 'In any other project, this must not rise:';

export function campaignTitle(project: string, task: string): string {
  return `${project} - ${task}`;
}

/** The words that a phase shares with those that make the same change in other projects. */
export function taskOf({ project, title }: Pick<Phase, 'project' | 'title'>): string | undefined {
  const prefix = project && campaignTitle(project, '');
  return prefix && title.startsWith(prefix) ? title.slice(prefix.length) : undefined;
}

/** The finished phases that made the same change as this one, in file order. */
export function forerunnersOf(plan: Plan, phase: Pick<Phase, 'project' | 'title'>): Phase[] {
  const task = taskOf(phase);
  return task === undefined ? [] : plan.phases.filter((other) => other.done && taskOf(other) === task);
}

/** The first phase of a campaign runs alone, since its work is the example for the others. */
export function runsAlone(plan: Plan, phase: Phase): boolean {
  return taskOf(phase) !== undefined && forerunnersOf(plan, phase).length === 0;
}

/** `${project}` is the shell's own. */
export function fill(text: string, { name, root }: Project, quote = (value: string) => value): string {
  return text.replace(/(?<!\$)\{project(Root)?\}/g, (_, isRoot?: string) => quote(isRoot ? root : name));
}
