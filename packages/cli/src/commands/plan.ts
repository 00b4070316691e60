import { plan } from 'nx-ralph/runtime';
import { flagsFor, switchFlag, valueFlag, type Command } from '../command.js';
import { runInForeground } from '../foreground.js';
import { readTextArgument } from '../text-argument.js';

export const command: Command<{ rounds?: string }> = {
  operands: [{ name: '<goal>', description: 'A text, a Markdown file, or - for standard input.' }],
  details: [
    'A planner reads the workspace and drafts small phases with criteria, and the architect reviews them. Each project concerned gets a PRD.md, uncommitted and never over an existing plan. A round costs two agent calls.',
    'It exits 0 once the architect has approved. However it ends, the last draft is kept.',
  ].join('\n\n'),
  flags: [
    valueFlag('project', 'name', 'Plan for this Nx project alone.'),
    valueFlag('plan', 'file', 'Write one plan, to this new Markdown file.'),
    valueFlag('rounds', 'n', 'The most drafts, from 1 to 10.', { default: 3 }),
    switchFlag('dry-run', "Print the planner's prompt, and call no agent."),
    ...flagsFor('agent', 'agentCommand', 'acpCommand', 'agentArg', 'model', 'modelThorough', 'promptStack'),
    ...flagsFor('timeout', 'idleTimeout', 'maxCost', 'maxTokens', 'workingDir', 'streaming', 'logLevel', 'json'),
  ],
  examples: ['plan "Let customers pay in euros"', 'plan spec.md --project cart --rounds 2'],
  async run({ operands: [word = ''], flags: { rounds, ...options } }) {
    const { text: goal } = await readTextArgument(word);
    return runInForeground({ options }, (request) => plan({ ...request, goal, rounds }));
  },
};
