import { readTextArgument } from 'nx-ralph/internal';
import { plan } from 'nx-ralph/runtime';
import { flagsFor, RUN_FLAGS, switchFlag, valueFlag, type Command } from '../command.js';
import { runInForeground } from '../foreground.js';

export const run: Command = {
  operands: [{ name: '[prompt]', description: 'A text, a Markdown file, or - for standard input.' }],
  details: [
    'With no prompt, Ralph works through the plan and commits each phase that passes its checks. With one, it repeats that prompt until the agent claims it and the checks pass.',
    'Every option is also a variable, such as RALPH_MAX_ITERATIONS, and every switch has a --no- form. Durations read 90s, 10m or 1h30m, and 0 turns a limit off. Ctrl+C cancels with the state saved; Ctrl+\\ pauses after the iteration.',
    'Exit codes: 0 done or paused, 1 failed, 2 cancelled or invalid arguments, 3 timeout, 4 out of iterations or budget, 5 blocked.',
  ].join('\n\n'),
  flags: RUN_FLAGS,
  examples: [
    'run',
    'run --project app --max-phases 1',
    'run --plan docs/tasks.md --verify-cmd "make check"',
    'run "Fix the failing tests" --verify-cmd "npm test" -m 5',
    'run task.md --agent codex --checkpoint-file ../task.json',
    'run --dry-run',
  ],
  async run({ operands: [word], flags }) {
    const prompt = word === undefined ? undefined : (await readTextArgument(word)).text;
    return runInForeground({ prompt, options: flags });
  },
};

export const draft: Command<{ rounds?: string }> = {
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
