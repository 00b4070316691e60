import { UsageError } from 'nx-ralph/internal';
import { printLog } from 'nx-ralph/runtime';
import { SELECTION, switchFlag, type Command } from '../command.js';

export const command: Command<{ follow?: boolean; prompt?: boolean; raw?: boolean }> = {
  operands: [{ name: '[iteration]', description: 'Its number. By default the latest, and then each new one.' }],
  details:
    'Among several loops it takes one that is running, or else the one that ran last. Ctrl+C leaves the loop running.',
  flags: [
    switchFlag('follow', 'Go on printing while the loop runs.', { default: true }),
    switchFlag('prompt', 'Also show what each role was told.'),
    switchFlag('raw', "Show the agent program's own output, such as its JSON lines."),
    ...SELECTION,
  ],
  examples: ['log', 'log 7 --prompt', 'log --project app --no-follow'],
  async run({ operands: [word], flags, selection }) {
    if (word !== undefined && !/^[1-9]\d*$/.test(word)) {
      throw new UsageError(
        `"${word}" is not the number of an iteration.`,
        'Give one from ralph_log.md, or none for the latest.',
      );
    }
    const unread = new AbortController();
    process.stdout.once('error', () => unread.abort());
    const { follow, prompt, raw } = flags;
    const iteration = word === undefined ? undefined : Number(word);
    await printLog({ ...selection, iteration, follow, prompt, raw, terminal: process, signal: unread.signal });
  },
};
