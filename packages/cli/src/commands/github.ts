import { count } from 'nx-ralph/internal';
import { importIssues, takeFeedback } from 'nx-ralph/runtime';
import { flagsFor, valueFlag, type Command } from '../command.js';
import { runInForeground } from '../foreground.js';
import { print, warn } from '../print.js';

export const issues: Command<{ label?: string }> = {
  operands: [{ name: '[issues...]', description: 'Their numbers or addresses. With none, all that have the label.' }],
  details: [
    'A task list becomes phases, and other text one phase. The plan goes to the project that a label names, uncommitted and never over an open plan. A closed plan in its place is archived.',
    "An issue by someone without write access needs a label from someone who has it. No directive is taken from an issue's text.",
  ].join('\n\n'),
  flags: [
    valueFlag('label', 'name', 'Only open issues with this label.'),
    valueFlag('project', 'name', "Write this Nx project's plan."),
    valueFlag('plan', 'file', 'Write the plan to this Markdown file.'),
    ...flagsFor('workingDir'),
  ],
  examples: ['import 12', 'import 12 13 --project cart', 'import --label ralph'],
  async run({ operands, flags: { label, ...options } }) {
    const issues = operands.flat().flatMap((word) => word ?? []);
    const { written, known, skipped } = await importIssues({ issues, label, options, onWait: warn });
    for (const { message, remedy } of skipped) warn(`${message} ${remedy}`);
    for (const { issue, where } of known) print(`#${issue} is imported already: ${where}`);
    for (const { plan, issues, phases, archived, next } of written) {
      if (archived) print(`Archived the closed plan as ${archived}.`);
      const from = issues.map((number) => `#${number}`).join(', ');
      print(`Wrote ${plan} (${count(phases, 'phase')}) from ${from}.`, `Next: ${next}`);
    }
    if (written.length + known.length + skipped.length === 0) print(`No open issue has the label "${label}".`);
  },
};

export const feedback: Command = {
  details: [
    "Reviews, inline comments and failed checks become new phases, and an answer to a blocked agent's question a note. Only people with write access are heard.",
    'It commits the plan on its branch and pushes it, so that no item is handled twice. It calls no agent: "ralph run --pr" does the work, and replies to each item.',
  ].join('\n\n'),
  flags: flagsFor('plan', 'project', 'maxFailures', 'workingDir', 'json'),
  examples: ['feedback', 'feedback --project cart'],
  run: ({ flags }) => runInForeground({ options: flags }, takeFeedback),
};
