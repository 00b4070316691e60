import type { PhaseRef } from '../events.js';
import { phaseName } from '../deliver/messages.js';
import { unquote } from '../plan/directives.js';
import type { Phase, Plan } from '../plan/plan.js';
import { CLOSING_KEY } from '../record/progress.js';
import { clipMiddle } from '../text/words.js';
import type { ProjectGraph } from '../checks/verifier.js';
import type { ModeRules } from '../workspace/modes.js';

/** What an iteration is to achieve: a phase of the plan, or a step of its closing. */
export interface Assignment extends Pick<
  Phase,
  | 'description'
  | 'flow'
  | 'section'
  | 'criteria'
  | 'steps'
  | 'verify'
  | 'files'
  | 'allow'
  | 'tier'
  | 'measure'
  | 'migration'
  | 'codemod'
> {
  /** The Nx project that the phase names as its own. */
  project?: string;
  /** The other phases whose codemods have run for it. */
  together?: readonly Phase[];
  /** As events and the state name it. */
  ref: PhaseRef;
  /** As messages name it: `phase 3 - Title`. */
  name: string;
  /** As prompts head it. */
  heading: string;
  /** What a commit says of accepted work on it. */
  subjects: { completed: string; progress: string };
  /**
   * It answers for the whole plan, so it must pass all that the final verification runs, with no allowance.
   * The architect reads it, in place of the tester and the reviewer.
   */
  forWholePlan: boolean;
}

export function phaseAssignment(phase: Phase, plan: Plan, mode: ModeRules, graph?: ProjectGraph): Assignment {
  const { id, key, title, position } = phase;
  const project = projectOfPhase(phase, graph);
  const ref = { id, key, title, position, total: plan.phases.length, ...(project && { project }) };
  const name = phaseName(ref);
  return {
    ...phase,
    project,
    criteria: project ? phase.criteria.filter((text) => !namesProject(text, project)) : phase.criteria,
    description: clipMiddle(phase.description, mode.longestDescription),
    ref,
    name,
    heading: mode.heading(ref),
    subjects: { completed: `completed ${name}`, progress: `progress on ${name}` },
    forWholePlan: false,
  };
}

/** `project:` counts only where it names an Nx project. */
export function projectOfPhase({ project = '' }: Phase, graph: ProjectGraph | undefined): string | undefined {
  return graph?.get(project)?.name;
}

function namesProject(criterion: string, project: string): boolean {
  return criterion.startsWith('project:') && unquote(criterion.slice('project:'.length)) === project;
}

/** Work on the plan as a whole. Events and the state know all of it under one key, at position 0. */
export function planAssignment(plan: Plan, title: string, description = ''): Assignment {
  return {
    ref: { id: 'closing', key: CLOSING_KEY, title, position: 0, total: plan.phases.length },
    name: title,
    heading: title,
    subjects: { completed: title.toLowerCase(), progress: title.toLowerCase() },
    forWholePlan: true,
    description,
    criteria: [],
    steps: [],
    verify: [],
    files: [],
    allow: { checkChanges: false, failingChecks: false },
  };
}
