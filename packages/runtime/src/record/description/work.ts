import { isClosing, type PhaseRef } from '../../events.js';
import { listOf } from '../log.js';
import type { Phase } from '../../plan/plan.js';
import type { State } from '../entries.js';
import { CLOSING_KEY, historyOf } from '../progress.js';
import type { Proof } from '../../proof.js';
import { byPhase, CHECKS_NAMED, type StoredIteration } from '../stored-iteration.js';
import { fingerprint } from '../../text/fingerprint.js';
import { groupBy } from '../../text/group.js';
import { count, listSome, oneLine } from '../../text/words.js';
import { hasLanded } from '../model.js';

export type PlanState = Pick<State, 'plan' | 'progress'>;
type Asked = Pick<Phase, 'key' | 'position' | 'title' | 'description' | 'criteria' | 'done' | 'optional' | 'project'>;

/** A phase, or the closing at position 0, with the iterations that were spent on it. */
export interface PhaseWork extends Asked {
  /** Oldest first, as are those that were accepted. */
  iterations: StoredIteration[];
  accepted: StoredIteration[];
  /** The one that ticked it, while it is ticked. */
  completion?: StoredIteration;
  /** The last that completed it or, for the closing, approved it. */
  judged?: StoredIteration;
  /** It is ticked, and no iteration did that. */
  byHand: boolean;
}

const CLOSING = { key: CLOSING_KEY, position: 0, title: 'Final review and repairs', description: '', optional: false };
const MANY_REFUSALS = 3;

/** Every phase in the plan's order, and then the closing if any iteration was spent on it. */
export function workOf(state: PlanState, iterations: readonly StoredIteration[]): PhaseWork[] {
  const place = placer(state);
  const byPosition = groupBy(iterations.flatMap(byPhase), ({ phase }) => place(phase));
  const closing = { ...CLOSING, criteria: state.plan.checklist, done: state.progress.closing?.done ?? false };
  return [...state.plan.phases, ...(byPosition.has(closing.position) ? [closing] : [])].map((phase: Asked) => {
    // No project's name has a space, so such a bullet is a criterion after all.
    const project = phase.project?.includes(' ') ? undefined : phase.project;
    const isRegraded = historyOf(state.progress, phase.key)?.proof === 'changed-expectations';
    const own = (byPosition.get(phase.position) ?? []).map((each) => (isRegraded ? regraded(each) : each));
    const completion = phase.done ? own.findLast(({ result }) => result === 'completed') : undefined;
    return {
      ...{ ...phase, completion, project },
      criteria: phase.criteria.filter((criterion) => !project || !criterion.startsWith('project:')),
      iterations: own,
      accepted: own.filter(hasLanded),
      judged: own.findLast(({ result }) => result === 'completed' || result === 'approved'),
      byHand: phase.done && !completion && !isClosing(phase),
    };
  });
}

/** The closing has taken back the grade with which it landed. */
function regraded(iteration: StoredIteration): StoredIteration {
  const { proof } = iteration;
  const reason = "It edited a test that, as it was at the plan's start, fails on the final source.";
  return proof?.grade === 'proven'
    ? { ...iteration, proof: { ...proof, grade: 'changed-expectations', reason } }
    : iteration;
}

/** Finds an iteration's phase in today's plan, which may have been reordered or reworded since. */
export function placer({ plan, progress }: PlanState): (phase: PhaseRef) => number | undefined {
  const byKey = new Map(plan.phases.map(({ key, position }) => [fingerprint(key), position]));
  const byTitle = groupBy(plan.phases, ({ title }) => oneLine(title, 500));
  return ({ key, title, position }) => {
    if (isClosing({ position })) return position;
    const namesakes = byTitle.get(oneLine(title, 500)) ?? [];
    const named = namesakes.find((phase) => phase.position === position) ?? namesakes[0];
    // A reworded phase keeps its history in progress.json, and a new one in its place has none.
    const inPlace = progress.phases[position - 1]?.iterations ? position : undefined;
    return byKey.get(fingerprint(key)) ?? named?.position ?? inPlace;
  };
}

/** Why an iteration's work was accepted, a line for each kind of evidence. */
export function evidenceOf({ checks, checkCounts, roles, proof }: StoredIteration): string[] {
  const passed = checkCounts.passed + checkCounts.cached;
  const names = checks.filter(({ status }) => status === 'passed' || status === 'cached').map(nameOf);
  const failed = checks.filter(({ status }) => status === 'failed').map(nameOf);
  const approvers = new Set(roles.filter(({ result }) => result === 'approved').map(({ role }) => role));
  return [
    passed > 0 && `${count(passed, 'check')} passed: ${listOf(names.slice(0, CHECKS_NAMED), passed)}`,
    failed.length > 0 && `${count(failed.length, 'check')} failed: ${listSome(failed, CHECKS_NAMED)}`,
    ...flakyAmong(checks),
    proof !== undefined && `Proof: ${proof.grade}. ${proof.reason.replace(/\.$/, '')}`,
    ...[...approvers].map((role) => `Approved by the ${role}`),
  ].filter((line) => line !== false);
}

/** What a person should look at in a phase's landed work, the weightiest first. */
export function concernsOf({ byHand, completion, accepted, iterations }: PhaseWork): string[] {
  const excused = completion?.checks.filter(({ excused }) => excused).map(nameOf) ?? [];
  const refused = iterations.filter(({ result }) => result === 'refused').length;
  const concerns = [
    byHand && 'It was ticked by hand. Ralph has no record of checking it.',
    completion?.checks.length === 0 && 'No check ran on it.',
    excused.length > 0 && `It landed with failing checks, which were allowed: ${listSome(excused, CHECKS_NAMED)}.`,
    ...doubtsIn(completion?.proof),
    ...flakyAmong(iterations.flatMap(({ checks }) => checks)).map((line) => `${line}.`),
    ...accepted.flatMap(({ notes }) => notes),
    completion && refused >= MANY_REFUSALS && `It was refused ${refused} times before it landed.`,
  ];
  return [...new Set(concerns.filter((concern) => typeof concern === 'string'))];
}

function flakyAmong(checks: StoredIteration['checks']): string[] {
  const names = [...new Set(checks.filter(({ flaky }) => flaky).map(nameOf))];
  return names.length > 0 ? [`Flaky: ${listSome(names, CHECKS_NAMED)} failed, and then passed on the same code`] : [];
}

function doubtsIn(proof: Proof | undefined): (string | false)[] {
  const { grade, broken = [], removed = [], mutants, hints = [] } = proof ?? {};
  const tests = broken.map(({ check, test = check }) => nameOf({ name: test }));
  const changed = tests.length > 0 ? `: ${listSome(tests, 3)}` : '';
  return [
    grade === 'changed-expectations' && `It changes what the checks expect, and the old ones fail on it${changed}.`,
    grade === 'unproven' && 'It is unproven: the checks do not show that it works.',
    removed.length > 0 && `Tests were removed with their code: ${listSome(removed, 3)}.`,
    !!mutants?.survived &&
      `No test noticed ${mutants.survived} of the ${count(mutants.tried, 'fault')} that Ralph put into it.`,
    ...hints,
  ];
}

/** That of a shell check is its whole command line. */
function nameOf({ name }: { name: string }): string {
  return oneLine(name, 60);
}
