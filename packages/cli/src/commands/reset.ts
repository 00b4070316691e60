import { existsSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { EXIT_CODES, readCheckpoint, readOptions, UsageError } from 'nx-ralph/internal';
import { flagsFor, switchFlag, valueFlag, type Command } from '../command.js';
import { print, warn } from '../print.js';

export const command: Command<{ force?: boolean }> = {
  details: 'It deletes no other kind of file, and leaves the plan, its progress and all work as they are.',
  flags: [
    valueFlag('checkpoint-file', 'file', 'The checkpoint to delete.'),
    switchFlag('force', 'Do not ask.', { short: 'f' }),
    ...flagsFor('workingDir'),
  ],
  examples: ['reset --checkpoint-file ../task.json', 'reset --checkpoint-file ../task.json --force'],
  async run({ flags: { force, ...options } }) {
    const { settings, cwd } = readOptions({ options });
    if (settings.checkpointFile === undefined) {
      throw new UsageError('No checkpoint is named.', 'Give --checkpoint-file, or set RALPH_CHECKPOINT_FILE.');
    }
    const path = resolve(cwd, settings.checkpointFile);
    if (!existsSync(path)) return print(`There is no checkpoint at ${path}.`);

    readCheckpoint(path);
    if (!force && !(await agrees(`Delete ${path}? Its run could no longer be resumed. [y/N]`))) {
      warn('Nothing was deleted. --force deletes without asking.');
      return EXIT_CODES.cancelled;
    }
    rmSync(path);
    print(`Deleted ${path}.`);
  },
};

async function agrees(question: string): Promise<boolean> {
  warn(question);
  const lines = createInterface({ input: process.stdin });
  try {
    for await (const line of lines) return /^y(es)?$/i.test(line.trim());
    return false;
  } finally {
    lines.close();
    process.stdin.destroy();
  }
}
