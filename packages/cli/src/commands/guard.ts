import { guardTree, type GuardRequest } from 'nx-ralph/runtime';
import { flagsFor, type Command } from '../command.js';
import { runInForeground } from '../foreground.js';
import { BASE, FOR_CHECKS, printJudgement } from '../judgement.js';
import { selectionFlags } from '../selection.js';

type Options = NonNullable<GuardRequest['options']>;
type Flags = Omit<Options, 'proof'> & { proof?: Options['proof'] | true; base?: string; json?: boolean };

export const command: Command<Flags> = {
  details: 'It judges all that differs from HEAD, staged or not, and exits 1 where a rule refuses it.',
  flags: [
    BASE,
    {
      flag: 'proof',
      kind: 'string',
      placeholder: 'mode',
      needsValue: false,
      choices: ['report', 'require'],
      description: 'Do all that "ralph check" does. Alone, it means report.',
    },
    ...FOR_CHECKS.map((flag) => ({ ...flag, group: 'With --proof' })),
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
      return printJudgement(judgement, json);
    };
    // A cancel must get the time to end the checks.
    return proof === undefined ? judge().then(({ exitCode }) => exitCode) : runInForeground({}, judge);
  },
};
