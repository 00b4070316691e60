import { EXIT_CODES } from 'nx-ralph/internal';
import { cancelLoops } from 'nx-ralph/runtime';
import type { Command } from '../command.js';
import { print } from '../print.js';
import { nameOf, selectionFlags, selectionOf, type SelectionFlags } from '../selection.js';

export const command: Command<SelectionFlags> = {
  details:
    'It is for every loop in this folder and below, and waits up to a minute for them to save their work. Plans that wait their turn in a running Nx command do not start.',
  flags: selectionFlags(),
  examples: ['cancel', 'cancel --project app'],
  async run({ flags }) {
    const loops = await cancelLoops(selectionOf(flags));
    if (loops.length === 0) print('No loop is running.');
    for (const loop of loops) {
      print(`${nameOf(loop)} ${loop.running ? 'was told to stop, and has not stopped yet' : 'has stopped'}.`);
    }
    return loops.some(({ running }) => running) ? EXIT_CODES.failed : 0;
  },
};
