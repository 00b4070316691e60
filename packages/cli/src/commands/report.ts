import { once } from 'node:events';
import { pathToFileURL } from 'node:url';
import { UsageError, watchReport } from 'nx-ralph/internal';
import { writeReport } from 'nx-ralph/runtime';
import { SELECTION, valueFlag, type Command } from '../command.js';
import { print, warn } from '../print.js';

export const report: Command<{ output?: string }> = {
  details:
    'The page is one file that needs no network. In a fresh clone it shows what the committed files hold; where the loop ran, also failing output and findings.',
  flags: [
    valueFlag('output', 'file', 'Where to write it. By default under .git/ralph, which keeps the tree clean.', {
      short: 'o',
    }),
    ...SELECTION,
  ],
  examples: ['report', 'report --project app --output ../report.html'],
  async run({ flags, selection }) {
    const { path, report } = await writeReport({ ...selection, output: flags.output });
    for (const warning of report.warnings) warn(`ralph: the report is incomplete. ${warning}`);
    // Terminals make a link of an address, and of no path.
    print(`Wrote the report: ${pathToFileURL(path).href}`);
  },
};

export const watch: Command<{ port?: string }> = {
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
