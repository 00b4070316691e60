import { count, EXIT_CODES, listSome, plain, proofLines } from 'nx-ralph/internal';
import { guardTree, type Refusal, type TreeJudgement } from 'nx-ralph/runtime';
import { flagsFor, JSON_FLAG, SELECTION, valueFlag, type Command, type Flag } from '../command.js';
import { withSignals } from '../foreground.js';
import { print, printJson } from '../print.js';

export const BASE: Flag = valueFlag(
  'base',
  'ref',
  'Judge all since the branch left this ref, by the constraints that stood there.',
);

export const FOR_CHECKS: Flag[] = flagsFor(
  'proofBudget',
  'allowCheckChanges',
  'verifyCmd',
  'setupCmd',
  'verifyTargets',
  'verifyTimeout',
  'knownFailing',
);

export const command: Command<{ base?: string; json?: boolean }> = {
  details: 'It judges all that differs from HEAD, staged or not, and exits 1 where a rule refuses it.',
  flags: [
    BASE,
    valueFlag('proof', 'mode', 'Do all that "ralph check" does. Alone, it means report.', {
      needsValue: false,
      choices: ['report', 'require'],
    }),
    ...FOR_CHECKS.map((flag) => ({ ...flag, group: 'With --proof' })),
    ...flagsFor('constraints'),
    ...SELECTION,
    JSON_FLAG,
  ],
  examples: ['guard', 'guard --base origin/main --proof', 'guard --project app --json'],
  run({ flags: { base, json, proof, ...given } }) {
    // Alone, the flag is true.
    const options = { ...given, proof: String(proof) === 'true' ? 'report' : proof } as const;
    const judge = async (signal?: AbortSignal): Promise<number> =>
      printJudgement(await guardTree({ options, base, signal }), json);
    // A cancel must get the time to end the checks.
    return proof === undefined ? judge() : withSignals(({ signal }) => judge(signal));
  },
};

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
