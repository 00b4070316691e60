import { finishPlan } from 'nx-ralph/runtime';
import { SELECTION, switchFlag, type Command } from '../command.js';
import { print, warn } from '../print.js';

export const command: Command<{ tidy?: boolean }> = {
  details:
    'It moves the plan to .ralph/archive, removes its state, keeps the lessons, and commits that. It prints a description for the pull request to standard output, and all else to standard error.',
  flags: [
    switchFlag('tidy', "Also rebuild the plan's unpublished commits as one for each phase, with no state in them."),
    ...SELECTION,
  ],
  examples: ['finish', 'finish --project app --tidy > ../description.md'],
  async run({ flags, selection }) {
    const finished = await finishPlan({ ...selection, tidy: flags.tidy });
    const { plan, archive, description, kept, commit, oldTip, notes } = finished;
    print(`# ${description.title}`, '', description.body);
    warn(
      `Moved ${plan} to ${archive}${commit ? `, in commit ${commit.slice(0, 7)}` : ''}.`,
      ...notes,
      ...(oldTip ? [`The branch as it was: ${oldTip}`] : []),
      `The state files and this description are kept in ${kept}.`,
      'There is room for the next plan now.',
    );
  },
};
