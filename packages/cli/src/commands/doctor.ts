import { count, EXIT_CODES } from 'nx-ralph/internal';
import { diagnose, type Diagnosis } from 'nx-ralph/runtime';
import { flagsFor, JSON_FLAG, SELECTION, type Command } from '../command.js';
import { print, printJson } from '../print.js';

const MARKS: Record<Diagnosis['status'], string> = { ok: '✓', warning: '!', fault: '✗' };

export const command: Command = {
  details: 'It calls no agent and runs no check. It exits 1 at a fault (✗), and 0 with only warnings (!).',
  flags: [
    ...SELECTION,
    ...flagsFor('agent', 'agentCommand', 'acpCommand', 'verifyTargets', 'verifyExclude', 'verifyCmd', 'constraints'),
    ...flagsFor('sandbox'),
    JSON_FLAG,
  ],
  examples: ['doctor', 'doctor --project app --agent codex'],
  async run({ flags: { json, ...options } }) {
    const diagnoses = await diagnose({ options });
    const number = (wanted: Diagnosis['status']): number => diagnoses.filter(({ status }) => status === wanted).length;
    const total = `${count(number('fault'), 'fault')}, ${count(number('warning'), 'warning')}.`;
    if (json) printJson({ version: 1, diagnoses });
    else print(...diagnoses.map(describe), '', total);
    return number('fault') > 0 ? EXIT_CODES.failed : 0;
  },
};

function describe({ topic, status, message, remedy }: Diagnosis): string {
  const head = `${MARKS[status]} ${topic.padEnd(8)} `;
  const text = remedy === undefined ? message : `${message}\n${remedy}`;
  return head + text.replaceAll('\n', `\n${' '.repeat(head.length)}`);
}
