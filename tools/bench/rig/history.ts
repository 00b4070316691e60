import type { Files } from '../../fixtures/folder.js';
import { range, seeded } from './figures.js';
import { sourceOf, type Project, type Target } from './workspace.js';

export interface Task {
  project: Project;
  target: Target;
}

/** What the agent does in one iteration. */
export interface Step {
  files: Files;
  /** The tasks whose inputs it changes. */
  tasks: Task[];
  /** The test that it breaks. */
  fails?: Task;
}

/** Of every ten phases, five change the plan's own application, two another, and three a library. */
const PATTERN = ['own', 'feature', 'own', 'app', 'own', 'data', 'own', 'app', 'feature', 'own'];
const FAILS_FIRST = (phase: number): boolean => phase % 5 === 1;

/** The same history for every contender. A fifth of the phases take a failing attempt first. */
export function historyOf(projects: readonly Project[], own: Project, phases: number): Step[] {
  const random = seeded(20);
  let revision = 0;
  return range(phases).flatMap((phase) => {
    const layer = PATTERN[phase % PATTERN.length];
    const candidates = projects.filter((project) => project.layer === layer && project !== own);
    const project = candidates[random(candidates.length || 1)] ?? own;
    const tasks: Task[] = [
      { project, target: 'lint' },
      ...projects.filter((each) => reaches(each, project)).map((each): Task => ({ project: each, target: 'test' })),
    ];
    const attempts = FAILS_FIRST(phase) ? [true, false] : [false];
    return attempts.map((broken) => ({
      files: sourceOf(project, ++revision, broken),
      tasks,
      fails: broken ? { project, target: 'test' } : undefined,
    }));
  });
}

export function nameOf({ project, target }: Task): string {
  return `${project.name}:${target}`;
}

/** How many of the tasks that ran were not needed. One that ran twice counts once as needed. */
export function beyond(needed: readonly Task[], executed: readonly string[]): number {
  return executed.length - needed.filter((task) => executed.includes(nameOf(task))).length;
}

function reaches(project: Project, used: Project): boolean {
  return project === used || project.uses.some((each) => reaches(each, used));
}
