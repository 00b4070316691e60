import { posix } from 'node:path';
import type { VerifyRequest } from '../checks/verifier.js';
import { phaseName } from '../deliver/messages.js';
import type { CheckResult, PhaseRef, Refusal, Role } from '../events.js';
import type { Change } from '../git/change.js';
import { unquote } from '../plan/directives.js';
import { isOpen, type Phase } from '../plan/plan.js';
import { readFeedback } from '../record/local/feedback.js';
import type { PhaseHistory } from '../record/progress.generated.js';
import { CLOSING_KEY, historyOf } from '../record/progress.js';
import { changeOfPhase, touchedByPlan } from '../trees/history.js';
import type { Lane } from '../trees/lane.js';

/** Where the architect's findings are kept in full. */
export const FINDINGS_KEY = '(the final review)';

/**
 * What an iteration is to achieve, and what it answers for: a phase, or the whole plan. Gates and roles
 * ask it what to do, and never which of the two it is. Its `allow` includes what the options allow.
 */
export interface Assignment extends Phase {
  /** As events and the state name it. */
  ref: PhaseRef;
  /** As messages name it: `phase 3 - Title`. */
  name: string;
  /** As prompts head it. */
  heading: string;
  /** What a commit says of accepted work on it. */
  subjects: { completed: string; progress: string };
  /** The other phases whose codemods have run for it. */
  together?: readonly Phase[];
  /** Those of the run's roles that may be called on it. */
  roles: ReadonlySet<Role>;
  /** Where the user can allow what a gate refuses. */
  allowedIn: 'phase' | 'run' | 'branch';
  /** The proof grades its claim. */
  isGraded: boolean;
  /** A claim that changed nothing is refused, unless something else confirms it. */
  needsChange: boolean;
  mayEditMeasures: boolean;
  /** What the state holds of earlier work on it. */
  history(): PhaseHistory | undefined;
  /** The phases whose `verify`, `files` and measure must still hold. Later work may have undone what they showed. */
  finished(): Phase[];
  /** What it must pass beyond the checks that its change affects. */
  finalChecks?(): Promise<Required<Pick<VerifyRequest, 'files' | 'commands' | 'everyProject' | 'fresh' | 'closing'>>>;
  /** Whether a check that was red before the work began is for a later phase to fix. */
  leavesToLater(check: CheckResult): boolean;
  /** The files that it delivers, and so may edit even where a `verify` runs them. */
  products(change: Change): Promise<string[]>;
  /** What the architect has found, and it must answer. */
  objections(): Refusal[];
}

export function phaseAssignment(lane: Lane, phase: Phase): Assignment {
  const { mode, roles, settings } = lane.job;
  const { id, key, title, position } = phase;
  const project = projectOfPhase(lane, phase);
  const total = lane.copy.store.state.plan.phases.length;
  const ref = { id, key, title, position, total, ...(project && { project }) };
  const name = phaseName(ref);
  const checkChanges = phase.allow.checkChanges || settings.allowCheckChanges;
  return {
    ...phase,
    ...mode.present(ref, phase.description),
    project,
    criteria: project ? phase.criteria.filter((text) => !namesProject(text, project)) : phase.criteria,
    allow: { ...phase.allow, checkChanges, failingChecks: phase.allow.failingChecks || settings.allowFailingChecks },
    ref,
    name,
    subjects: { completed: `completed ${name}`, progress: `progress on ${name}` },
    roles,
    allowedIn: mode.allowedIn,
    isGraded: true,
    needsChange: mode.demandsChange,
    mayEditMeasures: checkChanges && phase.measure === undefined,
    history: () => historyOf(lane.copy.store.state.progress, key),
    finished: () => [],
    leavesToLater: (check) => isLeftToLater(lane, { ...phase, project }, check),
    async products(change) {
      const { files } = await changeOfPhase(lane, key, change);
      const added = files.flatMap(({ status, path }) => (status === 'added' ? path : []));
      return [...added, ...phase.files.map((file) => posix.join(lane.prefix, file))];
    },
    objections: () => [],
  };
}

/**
 * Work on the plan as a whole: the closing, a repair, deslop or a merge. It must pass all that the final verification
 * runs, and the architect reads it in place of the tester and the reviewer. All of it has one key, at position 0.
 */
export function planAssignment(lane: Lane, title: string, description = ''): Assignment {
  const { session, job, copy } = lane;
  const { allowCheckChanges, fresh } = job.settings;
  const place = { id: 'closing', key: CLOSING_KEY, title, position: 0 };
  const finished = (): Phase[] => copy.store.state.plan.phases.filter(({ done }) => done);
  return {
    ...unlistedPhase(title, description),
    ...place,
    allow: { checkChanges: allowCheckChanges, failingChecks: false },
    ref: { ...place, total: copy.store.state.plan.phases.length },
    name: title,
    heading: title,
    subjects: { completed: title.toLowerCase(), progress: title.toLowerCase() },
    roles: new Set([...job.roles].filter((role) => role !== 'tester' && role !== 'reviewer')),
    allowedIn: 'run',
    isGraded: false,
    // The closing looks at a repair again.
    needsChange: false,
    mayEditMeasures: false,
    history: () => copy.store.state.progress.closing,
    finished,
    async finalChecks() {
      // Outside Nx every check runs anyway.
      const { files, isPartial } = lane.base.survey.graph
        ? await touchedByPlan(lane)
        : { files: [...session.touched], isPartial: false };
      const commands = finished().flatMap(({ verify }) => verify);
      return { files, commands, everyProject: fresh || isPartial, fresh, closing: true };
    },
    leavesToLater: () => false,
    products: async () => [],
    objections: () => (copy.store.state.progress.rejections?.unanswered ? findingsOf(lane) : []),
  };
}

/** Work that no plan lists. */
export function unlistedPhase(title: string, description = ''): Phase {
  const lists = { criteria: [], steps: [], verify: [], files: [], dependsOn: [] };
  const place = { id: 'phase_1', key: title, position: 1, line: 1, done: false, optional: false };
  return { ...lists, ...place, title, description, allow: { checkChanges: false, failingChecks: false } };
}

/** `project:` counts only where it names an Nx project. */
export function projectOfPhase({ base }: Lane, { project = '' }: Phase): string | undefined {
  return base.survey.graph?.get(project)?.name;
}

function namesProject(criterion: string, project: string): boolean {
  return criterion.startsWith('project:') && unquote(criterion.slice('project:'.length)) === project;
}

/** The phase of the check's own project, or the next migration. Otherwise the plan would stop before it gets there. */
function isLeftToLater({ copy }: Lane, { key, project, migration }: Phase, check: CheckResult): boolean {
  if (check.project === undefined) return false;
  const isForeign = project !== undefined && check.project !== project;
  const others = copy.store.state.plan.phases.filter((phase) => isOpen(phase) && phase.key !== key);
  return others.some((phase) => (isForeign && phase.project === check.project) || (migration && phase.migration));
}

/** Why the architect last withheld its approval. */
export function findingsOf({ job, copy }: Lane): Refusal[] {
  const message = copy.store.state.progress.rejections?.findings;
  if (message === undefined) return [];
  const full = readFeedback(job.folder, FINDINGS_KEY);
  return full?.[0]?.message === message ? full : [{ rule: 'architect', message }];
}
