import { pathToFileURL } from 'node:url';
import { writeReport } from 'nx-ralph/runtime';
import type { Command } from '../command.js';
import { print, warn } from '../print.js';
import { selectionFlags, selectionOf, type SelectionFlags } from '../selection.js';

export const command: Command<SelectionFlags & { output?: string }> = {
  details:
    'The page is one file that needs no network. In a fresh clone it shows what the committed files hold; where the loop ran, also failing output and findings.',
  flags: [
    {
      flag: 'output',
      short: 'o',
      kind: 'string',
      placeholder: 'file',
      description: 'Where to write it. By default under .git/ralph, which keeps the tree clean.',
    },
    ...selectionFlags(),
  ],
  examples: ['report', 'report --project app --output ../report.html'],
  async run({ flags }) {
    const { path, report } = await writeReport({ ...selectionOf(flags), output: flags.output });
    for (const warning of report.warnings) warn(`ralph: the report is incomplete. ${warning}`);
    // Terminals make a link of an address, and of no path.
    print(`Wrote the report: ${pathToFileURL(path).href}`);
    return 0;
  },
};
