import type { Proof } from '../../proof.js';
import type { StoredIteration } from '../stored-iteration.js';
import { count, listSome, oneLine } from '../../text/words.js';
import type { PhaseWork } from './work.js';

const CHECKS_NAMED = 6;
const MANY_REFUSALS = 3;

/** Why an iteration's work was accepted, a line for each kind of evidence. */
export function evidenceOf({ checks, checkCounts, roles, proof }: StoredIteration): string[] {
  const passed = checkCounts.passed + checkCounts.cached;
  const names = checks.filter(({ status }) => status === 'passed' || status === 'cached').map(nameOf);
  const shown = names.slice(0, CHECKS_NAMED);
  const failed = checks.filter(({ status }) => status === 'failed').map(nameOf);
  const approvers = new Set(roles.filter(({ result }) => result === 'approved').map(({ role }) => role));
  return [
    passed > 0 &&
      `${count(passed, 'check')} passed: ${shown.join(', ')}${passed > shown.length ? ` and ${passed - shown.length} more` : ''}`,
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
