import { RUN_FLAGS, type Command } from '../command.js';
import { runInForeground } from '../foreground.js';
import { readTextArgument } from '../text-argument.js';

export const command: Command = {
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
