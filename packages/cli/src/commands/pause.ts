import { pauseLoops } from 'nx-ralph/runtime';
import { SELECTION, type Command } from '../command.js';
import { print } from '../print.js';

export const command: Command = {
  details: 'It is for every loop in this folder and below. A plan stays paused in this clone until "ralph resume".',
  flags: SELECTION,
  examples: ['pause', 'pause --project app'],
  async run({ selection }) {
    for (const { plan = 'The prompt', running } of await pauseLoops(selection)) {
      print(`${plan} ${running ? 'pauses after this iteration' : 'is paused'}.`);
    }
  },
};
