import { count, defuse, listSome, oneLine, painterFor, shellWord, table, UsageError } from 'nx-ralph/internal';
import { listAttempts, RalphError, restoreAttempt, showAttempt, type ParkedAttempt } from 'nx-ralph/runtime';
import { JSON_FLAG, SELECTION, type Call, type Command } from '../command.js';
import { print, printExactly, printJson, warn } from '../print.js';

const ACTIONS = { list, show, restore };
const PATCH_STYLES = { '+': 'green', '-': 'red', '@': 'cyan' } as const;

export const command: Command = {
  operands: [
    { name: '[action]', description: 'list, which is the default, show or restore.', choices: Object.keys(ACTIONS) },
    { name: '[attempt]', description: 'Its id, its ref or its iteration. By default the newest.' },
  ],
  details:
    'Work that was not accepted when a run stopped is kept under refs/ralph/attempts. "restore" applies it to the working tree and commits nothing. It never overwrites uncommitted work.',
  flags: [...SELECTION, JSON_FLAG],
  examples: ['attempts', 'attempts show', 'attempts restore 3f2a9c1'],
  run(call) {
    const [action = 'list', name] = call.operands;
    if (action === 'list' && name !== undefined)
      throw new UsageError('"list" takes no attempt.', `Try "ralph attempts show ${shellWord(name)}".`);
    return ACTIONS[action as keyof typeof ACTIONS](call);
  },
};

async function list({ selection, flags: { json } }: Call): Promise<void> {
  const attempts = await listAttempts(selection);
  const rows = attempts.map(({ id, parkedAt, plan, iteration, what, secret }) => [
    id,
    // Swedish dates read 2027-01-31 09:30.
    new Date(parkedAt).toLocaleString('sv').slice(0, 16),
    oneLine(plan, 60),
    String(iteration),
    oneLine(what, 70) + (secret ? ' (holds a secret; never pushed)' : ''),
  ]);
  if (json) return printJson({ version: 1, attempts });
  if (rows.length === 0) return print('No work is parked here.');
  print(...table([['Id', 'Parked', 'Plan', 'Iteration', 'What'], ...rows], 5));
  print('', '"ralph attempts show ID" prints one, and "ralph attempts restore ID" applies it.');
}

async function show({ operands: [, name], selection, flags: { json } }: Call): Promise<void> {
  const { attempt, patch } = await showAttempt(name, selection);
  const paint = painterFor(process.stdout, process.env);
  const lines = defuse(`${headline(attempt)}\n${attempt.ref}\n\n${patch}`).split('\n');
  if (json) printJson({ version: 1, attempt, patch });
  else printExactly(lines.map((line) => paint(PATCH_STYLES[line[0] as keyof typeof PATCH_STYLES], line)).join('\n'));
}

async function restore({ operands: [, name], selection, flags: { json } }: Call): Promise<void> {
  const restored = await restoreAttempt(name, selection);
  const { attempt, files, conflicts, changedPlan } = restored;
  if (json) printJson({ version: 1, ...restored });
  else if (files.length === 0) print(headline(attempt), 'It holds no work to restore.');
  else
    print(headline(attempt), `Restored ${count(files.length, 'file')}, staged and not committed: ${listSome(files)}`);
  if (changedPlan) warn(`Its edits to ${attempt.plan} were left out. "ralph attempts show ${attempt.id}" has them.`);
  if (conflicts.length === 0) return;
  throw new RalphError(
    `Later commits conflict with it in ${listSome(conflicts)}.`,
    'Resolve the conflicts that "git status" lists.',
  );
}

function headline({ id, iteration, what }: ParkedAttempt): string {
  return `${id}, iteration ${iteration}: ${oneLine(what)}`;
}
