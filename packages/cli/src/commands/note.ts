import { createInterface } from 'node:readline/promises';
import { sendNote } from 'nx-ralph/runtime';
import type { Command } from '../command.js';
import { print } from '../print.js';
import { nameOf, selectionFlags, selectionOf, type SelectionFlags } from '../selection.js';

export const command: Command<SelectionFlags & { always?: boolean }> = {
  operands: [{ name: '[text]', description: 'What the agent should know. Without it, a terminal is asked for it.' }],
  details: 'Every role gets the note until the phase ends. For a plan that is not running, it waits for the next run.',
  flags: [
    { flag: 'always', kind: 'boolean', description: 'Keep the note until the plan closes.' },
    ...selectionFlags(),
  ],
  examples: ['note "Use the existing Money type"', 'note --project app "Leave the API as it is"'],
  async run({ operands: [given], flags: { always, ...flags } }) {
    const text = given ?? (process.stdin.isTTY ? await ask() : '');
    const loop = await sendNote(text, { ...selectionOf(flags), always });
    print(`${nameOf(loop)} gets the note ${loop.running ? 'in its next agent call' : 'when it runs next'}.`);
    return 0;
  },
};

async function ask(): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  return terminal.question('Note for the agent: ').finally(() => terminal.close());
}
