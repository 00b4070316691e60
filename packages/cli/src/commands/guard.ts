import { guardTree } from 'nx-ralph/runtime';
import { flagsFor, JSON_FLAG, SELECTION, valueFlag, type Command } from '../command.js';
import { withSignals } from '../foreground.js';
import { BASE, FOR_CHECKS, printJudgement } from '../judgement.js';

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
