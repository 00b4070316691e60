import { sendNote } from 'nx-ralph/runtime';
import type { Command } from '../command.js';
import { print } from '../print.js';
import { nameOf, selectionFlags, selectionOf, type SelectionFlags } from '../selection.js';

export const command: Command<SelectionFlags> = {
  operands: [{ name: '<text>', description: 'What the agent should know.' }],
  details: 'The coder gets the note once. For a plan that is not running, it waits for the next run.',
  flags: selectionFlags(),
  examples: ['note "Use the existing Money type"', 'note --project app "Leave the API as it is"'],
  async run({ operands: [text = ''], flags }) {
    const loop = await sendNote(text, selectionOf(flags));
    print(`${nameOf(loop)} gets the note ${loop.running ? 'in its next iteration' : 'when it runs next'}.`);
    return 0;
  },
};
