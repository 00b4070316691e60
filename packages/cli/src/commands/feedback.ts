import { takeFeedback } from 'nx-ralph/runtime';
import { flagsFor, type Command } from '../command.js';
import { runInForeground } from '../foreground.js';

export const command: Command = {
  details: [
    "Reviews, inline comments and failed checks become new phases, and an answer to a blocked agent's question a note. Only people with write access are heard.",
    'It commits the plan on its branch and pushes it, so that no item is handled twice. It calls no agent: "ralph run --pr" does the work, and replies to each item.',
  ].join('\n\n'),
  flags: flagsFor('plan', 'project', 'maxFailures', 'workingDir', 'json'),
  examples: ['feedback', 'feedback --project cart'],
  run: ({ flags }) => runInForeground({ options: flags }, takeFeedback),
};
