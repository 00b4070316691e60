import { once } from 'node:events';
import { UsageError, watchReport } from 'nx-ralph/internal';
import { SELECTION, valueFlag, type Command } from '../command.js';
import { print } from '../print.js';

export const command: Command<{ port?: string }> = {
  details:
    'It only reads, listens on 127.0.0.1, and answers only the address that it prints. Ctrl+C leaves the loops running.',
  flags: [valueFlag('port', 'number', 'The port to listen on. By default any free one.'), ...SELECTION],
  examples: ['watch', 'watch --project app --port 7070'],
  async run({ flags, selection }) {
    const { port = '0' } = flags;
    if (!/^\d+$/.test(port) || Number(port) > 65_535)
      throw new UsageError(`"${port}" is not a port.`, 'Give --port a number up to 65535, or leave it out.');
    const { url, close } = await watchReport({ ...selection, port: Number(port) });
    const ended = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
    print(`Watching at ${url}`);
    await ended;
    close();
  },
};
