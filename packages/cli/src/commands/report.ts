import { pathToFileURL } from 'node:url';
import { writeReport } from 'nx-ralph/runtime';
import { SELECTION, valueFlag, type Command } from '../command.js';
import { print, warn } from '../print.js';

export const command: Command<{ output?: string }> = {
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
