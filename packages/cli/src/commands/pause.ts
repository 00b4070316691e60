import { pauseLoops } from 'nx-ralph/runtime';
import type { Command } from '../command.js';
import { print } from '../print.js';
import { nameOf, selectionFlags, selectionOf, type SelectionFlags } from '../selection.js';

export const command: Command<SelectionFlags> = {
  details: 'It is for every loop in this folder and below. A plan stays paused in this clone until "ralph resume".',
  flags: selectionFlags(),
  examples: ['pause', 'pause --project app'],
  async run({ flags }) {
    for (const loop of await pauseLoops(selectionOf(flags))) {
      print(`${nameOf(loop)} ${loop.running ? 'pauses after this iteration' : 'is paused'}.`);
    }
    return 0;
  },
};
