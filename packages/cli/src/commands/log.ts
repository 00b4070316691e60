import { UsageError } from 'nx-ralph/internal';
import { printLog } from 'nx-ralph/runtime';
import type { Command } from '../command.js';
import { selectionFlags, selectionOf, type SelectionFlags } from '../selection.js';

export const command: Command<SelectionFlags & { follow?: boolean; prompt?: boolean; raw?: boolean }> = {
  operands: [{ name: '[iteration]', description: 'Its number. By default the latest, and then each new one.' }],
  details:
    'Among several loops it takes one that is running, or else the one that ran last. Ctrl+C leaves the loop running.',
  flags: [
    { flag: 'follow', kind: 'boolean', default: true, description: 'Go on printing while the loop runs.' },
    { flag: 'prompt', kind: 'boolean', description: 'Also show what each role was told.' },
    { flag: 'raw', kind: 'boolean', description: "Show the agent program's own output, such as its JSON lines." },
    ...selectionFlags(),
  ],
  examples: ['log', 'log 7 --prompt', 'log --project app --no-follow'],
  async run({ operands: [word], flags }) {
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
    await printLog({ ...selectionOf(flags), iteration, follow, prompt, raw, terminal: process, signal: unread.signal });
    return 0;
  },
};
