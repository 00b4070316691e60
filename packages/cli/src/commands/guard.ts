import { count, EXIT_CODES, listSome } from 'nx-ralph/internal';
import { guardTree, type GuardRequest } from 'nx-ralph/runtime';
import { flagsFor, type Command } from '../command.js';
import { print, printJson } from '../print.js';
import { selectionFlags } from '../selection.js';

export const command: Command<GuardRequest['options'] & { base?: string; json?: boolean }> = {
  details: 'It judges all that differs from HEAD, staged or not, and exits 1 where a rule refuses it.',
  flags: [
    {
      flag: 'base',
      kind: 'string',
      placeholder: 'ref',
      description: 'Judge all since the branch left this ref, by the constraints that stood there.',
    },
    ...flagsFor('constraints'),
    ...selectionFlags(),
    { flag: 'json', kind: 'boolean', description: 'Print one JSON object.' },
  ],
  examples: ['guard', 'guard --base origin/main', 'guard --project app --json'],
  async run({ flags: { base, json, ...options } }) {
    const judgement = await guardTree({ options, base });
    const { refusals, notes, files, constraints } = judgement;
    const standard = constraints ? `by ${constraints}` : 'with no constraints.json';
    if (json) printJson({ version: 1, passed: refusals.length === 0, ...judgement });
    else {
      print(
        ...refusals.map(
          ({ rule, message, files }) => `✗ ${rule}: ${message}${files?.length ? `\n  ${listSome(files, 20)}` : ''}`,
        ),
        ...notes.map((note) => `! ${note}`),
        `${refusals.length > 0 ? 'Refused' : 'Passed'}: ${count(files, 'changed file')}, judged ${standard}.`,
      );
    }
    return refusals.length > 0 ? EXIT_CODES.failed : 0;
  },
};
