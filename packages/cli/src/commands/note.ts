import { createInterface } from 'node:readline/promises';
import { sendNote } from 'nx-ralph/runtime';
import { SELECTION, switchFlag, type Command } from '../command.js';
import { print } from '../print.js';

export const command: Command<{ always?: boolean }> = {
  operands: [{ name: '[text]', description: 'What the agent should know. Without it, a terminal is asked for it.' }],
  details: 'Every role gets the note until the phase ends. For a plan that is not running, it waits for the next run.',
  flags: [switchFlag('always', 'Keep the note until the plan closes.'), ...SELECTION],
  examples: ['note "Use the existing Money type"', 'note --project app "Leave the API as it is"'],
  async run({ operands: [given], flags: { always }, selection }) {
    const text = given ?? (process.stdin.isTTY ? await ask() : '');
    const { plan = 'The prompt', running } = await sendNote(text, { ...selection, always });
    print(`${plan} gets the note ${running ? 'in its next agent call' : 'when it runs next'}.`);
  },
};

async function ask(): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  return terminal.question('Note for the agent: ').finally(() => terminal.close());
}
