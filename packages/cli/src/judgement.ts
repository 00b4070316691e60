import { count, EXIT_CODES, listSome, plain, proofLines } from 'nx-ralph/internal';
import type { Refusal, TreeJudgement } from 'nx-ralph/runtime';
import { flagsFor, valueFlag, type Flag } from './command.js';
import { print, printJson } from './print.js';

export const BASE: Flag = valueFlag(
  'base',
  'ref',
  'Judge all since the branch left this ref, by the constraints that stood there.',
);

/** The options of a run that bear on the checks. */
export const FOR_CHECKS: Flag[] = flagsFor(
  'proofBudget',
  'allowCheckChanges',
  'verifyCmd',
  'setupCmd',
  'verifyTargets',
  'verifyTimeout',
  'knownFailing',
);

export function printJudgement(judgement: TreeJudgement, json = false): number {
  const passed = judgement.refusals.length === 0;
  if (json) printJson({ version: 1, passed, ...judgement });
  else print(...linesOf(judgement));
  return passed ? 0 : EXIT_CODES.failed;
}

function linesOf({ refusals, notes, files, constraints, proof }: TreeJudgement): string[] {
  const standard = constraints ? `by ${constraints}` : 'with no constraints.json';
  return [
    ...refusals.map(refusalText),
    ...notes.map((note) => `! ${note}`),
    ...(proof ? proofLines(proof) : []),
    `${refusals.length > 0 ? 'Refused' : 'Passed'}: ${count(files, 'changed file')}, judged ${standard}.`,
  ];
}

function refusalText({ rule, message, files, detail }: Refusal): string {
  const below = [files?.length ? listSome(files, 20) : '', plain(detail ?? '')].filter(Boolean).join('\n');
  return `✗ ${rule}: ${message}${below && `\n${below.replace(/^(?=.)/gm, '  ')}`}`;
}
