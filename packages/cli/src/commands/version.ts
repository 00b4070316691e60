import manifest from '../../../../package.json' with { type: 'json' };
import type { Command } from '../command.js';
import { print } from '../print.js';

export const command: Command = {
  flags: [],
  examples: ['version'],
  run: () => print(manifest.version),
};
