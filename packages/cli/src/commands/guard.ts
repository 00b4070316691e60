import { count, EXIT_CODES, listSome, plain, proofLines } from 'nx-ralph/internal';
import { guardTree, type GuardRequest, type Refusal, type TreeJudgement } from 'nx-ralph/runtime';
import { flagsFor, type Command } from '../command.js';
import { runInForeground } from '../foreground.js';
import { print, printJson } from '../print.js';
import { selectionFlags } from '../selection.js';

type Options = NonNullable<GuardRequest['options']>;
type Flags = Omit<Options, 'proof'> & { proof?: Options['proof'] | true; base?: string; json?: boolean };

const FOR_PROOF = flagsFor(
  'proofBudget',
  'allowCheckChanges',
  'verifyCmd',
  'setupCmd',
  'verifyTargets',
  'verifyTimeout',
  'knownFailing',
);

export const command: Command<Flags> = {
  details: 'It judges all that differs from HEAD, staged or not, and exits 1 where a rule refuses it.',
  flags: [
    {
      flag: 'base',
      kind: 'string',
      placeholder: 'ref',
      description: 'Judge all since the branch left this ref, by the constraints that stood there.',
    },
    {
      flag: 'proof',
      kind: 'string',
      placeholder: 'mode',
      needsValue: false,
      choices: ['report', 'require'],
      description: 'Also run the checks, refuse weakened tests, and grade the change. Alone, it means report.',
    },
    ...FOR_PROOF.map((flag) => ({ ...flag, promptDefault: undefined, group: 'With --proof' })),
    ...flagsFor('constraints'),
    ...selectionFlags(),
    { flag: 'json', kind: 'boolean', description: 'Print one JSON object.' },
  ],
  examples: ['guard', 'guard --base origin/main --proof', 'guard --project app --json'],
  run({ flags: { base, json, proof, ...options } }) {
    const judge = async ({ signal }: { signal?: AbortSignal } = {}): Promise<{ exitCode: number }> => {
      const judgement = await guardTree({
        options: { ...options, proof: proof === true ? 'report' : proof },
        base,
        signal,
      });
      const passed = judgement.refusals.length === 0;
      if (json) printJson({ version: 1, passed, ...judgement });
      else print(...linesOf(judgement));
      return { exitCode: passed ? 0 : EXIT_CODES.failed };
    };
    // An experiment must get the time to put the files back.
    return proof === undefined ? judge().then(({ exitCode }) => exitCode) : runInForeground({}, judge);
  },
};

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
