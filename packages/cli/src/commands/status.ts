import { EXIT_CODES, statusText } from 'nx-ralph/internal';
import { readStatus } from 'nx-ralph/runtime';
import { flagsFor, JSON_FLAG, SELECTION, type Command } from '../command.js';
import { print, printJson, warn } from '../print.js';

export const command: Command = {
  details: 'It writes nothing, and needs no agent. It exits 1 where a plan cannot be read.',
  flags: [...SELECTION, ...flagsFor('planTag'), JSON_FLAG],
  examples: ['status', 'status --project app', 'status --json --plan docs/tasks.md'],
  async run({ flags, selection }) {
    const status = await readStatus(selection);
    if (flags.json) printJson(status);
    else print(statusText(status, selection));

    for (const warning of status.loops.flatMap(({ warnings }) => warnings)) warn(`ralph: ${warning}`);
    const errors = status.loops.flatMap(({ error }) => error ?? []);
    for (const { message, remedy } of errors) warn(`ralph: ${message}`, remedy);
    return errors.length > 0 ? EXIT_CODES.failed : 0;
  },
};
