import { finishPlan } from 'nx-ralph/runtime';
import type { Command } from '../command.js';
import { print, warn } from '../print.js';
import { selectionFlags, selectionOf, type SelectionFlags } from '../selection.js';

export const command: Command<SelectionFlags & { tidy?: boolean }> = {
  details:
    'It moves the plan to .ralph/archive, removes its state, keeps the lessons, and commits that. It prints a description for the pull request to standard output, and all else to standard error.',
  flags: [
    {
      flag: 'tidy',
      kind: 'boolean',
      description: "Also rebuild the plan's unpublished commits as one for each phase, with no state in them.",
    },
    ...selectionFlags(),
  ],
  examples: ['finish', 'finish --project app --tidy > ../description.md'],
  async run({ flags }) {
    const finished = await finishPlan({ ...selectionOf(flags), tidy: flags.tidy });
    const { plan, archive, description, kept, commit, oldTip, notes } = finished;
    print(`# ${description.title}`, '', description.body);
    warn(
      `Moved ${plan} to ${archive}${commit ? `, in commit ${commit.slice(0, 7)}` : ''}.`,
      ...notes,
      ...(oldTip ? [`The branch as it was: ${oldTip}`] : []),
      `The state files and this description are kept in ${kept}.`,
      'There is room for the next plan now.',
    );
    return 0;
  },
};
