import { EXIT_CODES } from 'nx-ralph/internal';
import { cancelLoops } from 'nx-ralph/runtime';
import { SELECTION, type Command } from '../command.js';
import { print } from '../print.js';

export const command: Command = {
  details:
    'It is for every loop in this folder and below, and waits up to a minute for them to save their work. Plans that wait their turn in a running Nx command do not start.',
  flags: SELECTION,
  examples: ['cancel', 'cancel --project app'],
  async run({ selection }) {
    const loops = await cancelLoops(selection);
    if (loops.length === 0) print('No loop is running.');
    for (const { plan = 'The prompt', running } of loops) {
      print(`${plan} ${running ? 'was told to stop, and has not stopped yet' : 'has stopped'}.`);
    }
    return loops.some(({ running }) => running) ? EXIT_CODES.failed : 0;
  },
};
