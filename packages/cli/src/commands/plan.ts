import { plan, type Options } from 'nx-ralph/runtime';
import { flagsFor, type Command } from '../command.js';
import { runInForeground } from '../foreground.js';
import { readTextArgument } from '../text-argument.js';

const SHARED = flagsFor(
  ...(['agent', 'agentCommand', 'acpCommand', 'agentArg', 'model', 'modelThorough', 'promptStack'] as const),
  ...(['timeout', 'idleTimeout', 'maxCost', 'maxTokens', 'workingDir', 'streaming', 'logLevel', 'json'] as const),
);

export const command: Command<Options & { rounds?: string }> = {
  operands: [{ name: '<goal>', description: 'A text, a Markdown file, or - for standard input.' }],
  details: [
    'A planner reads the workspace and drafts small phases with criteria, and the architect reviews them. Each project concerned gets a PRD.md, uncommitted and never over an existing plan. A round costs two agent calls.',
    'It exits 0 once the architect has approved. However it ends, the last draft is kept.',
  ].join('\n\n'),
  flags: [
    { flag: 'project', kind: 'string', placeholder: 'name', description: 'Plan for this Nx project alone.' },
    { flag: 'plan', kind: 'string', placeholder: 'file', description: 'Write one plan, to this new Markdown file.' },
    { flag: 'rounds', kind: 'string', placeholder: 'n', default: 3, description: 'The most drafts, from 1 to 10.' },
    { flag: 'dry-run', kind: 'boolean', description: "Print the planner's prompt, and call no agent." },
    ...SHARED.map((flag) => ({ ...flag, promptDefault: undefined })),
  ],
  examples: ['plan "Let customers pay in euros"', 'plan spec.md --project cart --rounds 2'],
  async run({ operands: [word = ''], flags: { rounds, ...options } }) {
    const { text: goal } = await readTextArgument(word, process.cwd());
    return runInForeground({ options }, (request) => plan({ ...request, goal, rounds }));
  },
};
