import { pathsOf } from '../../git/change.js';
import type { Repo } from '../../git/git.js';
import { changeOfPhase } from '../../trees/history.js';
import type { NamedCheck } from '../../checks/verifier.js';
import type { Iteration } from '../../work/iteration.js';
import type { Submission } from '../gate.js';
import { isRed } from '../verification.js';
import { readEdits, type Edit } from './edits.js';
import { Experiments } from './experiments.js';
import { callersOf, type Reach } from './reach.js';

/** A change taken apart into source and check material, with the checks that can be tried on it. */
export interface Study extends Reach {
  repo: Repo;
  edits: readonly Edit[];
  experiments: Experiments;
}

export function isProofOn({ job: { settings, workspace } }: Iteration): boolean {
  return settings.proof !== 'off' && settings.verify && workspace.repo !== undefined;
}

/**
 * Studies all that has changed since the phase began, so that a test cannot be loosened in one iteration for a fault
 * of the next. Once the checks have run, only those that passed count.
 */
export async function withStudy<T>(
  iteration: Iteration,
  { change: attempt, claimed, checked }: Pick<Submission, 'change' | 'claimed'> & { checked: boolean },
  use: (study: Study) => Promise<T>,
): Promise<T> {
  const { job, lane, assignment, record } = iteration;
  const { repo } = lane.copy;
  if (!repo) throw new Error('Outside git there is no change to study');
  const change = await changeOfPhase(lane, assignment.ref.key, attempt);
  const survey = await lane.workingSurveyOf(attempt);
  const { graph } = survey;

  const regular = lane.checksIn(survey);
  const own = (claimed ? assignment.verify : []).filter((name) => !regular.some((check) => check.name === name));
  const all: NamedCheck[] = [...regular, ...own.map((name) => ({ name }))];
  const red = checked ? record.checks.filter(isRed).map(({ name }) => name) : job.settings.knownFailing;
  const checks = all.filter(({ name }) => !red.includes(name));

  const callers = callersOf(pathsOf(change.files).map(lane.local), { root: lane.cwd, checks: all, graph });
  const edits = await readEdits(repo, change.files, { local: lane.local, scripts: new Set(callers.keys()) });
  const ran = new Set(record.checks.map(({ name }) => name));
  const suspects = (lane.base.failing?.names ?? checks.map(({ name }) => name)).filter(
    (name) => !checked || ran.has(name),
  );
  const experiments = new Experiments(iteration, { repo, change, survey, checks });
  return use({ repo, edits, checks, graph, callers, suspects, experiments });
}
