import {
  count,
  defuse,
  EXIT_CODES,
  listSome,
  oneLine,
  painterFor,
  shellWord,
  table,
  UsageError,
} from 'nx-ralph/internal';
import { listAttempts, restoreAttempt, showAttempt, type ParkedAttempt, type Selection } from 'nx-ralph/runtime';
import type { Command } from '../command.js';
import { print, printExactly, printJson, warn } from '../print.js';
import { selectionFlags, selectionOf, type SelectionFlags } from '../selection.js';

const PATCH_STYLES = { '+': 'green', '-': 'red', '@': 'cyan' } as const;

export const command: Command<SelectionFlags & { json?: boolean }> = {
  operands: [
    {
      name: '[action]',
      description: 'list, which is the default, show or restore.',
      choices: ['list', 'show', 'restore'],
    },
    { name: '[attempt]', description: 'Its id, its ref or its iteration. By default the newest.' },
  ],
  details:
    'Work that was not accepted when a run stopped is kept under refs/ralph/attempts. "restore" applies it to the working tree and commits nothing. It never overwrites uncommitted work.',
  flags: [...selectionFlags(), { flag: 'json', kind: 'boolean', description: 'Print one JSON object.' }],
  examples: ['attempts', 'attempts show', 'attempts restore 3f2a9c1'],
  run({ operands: [action = 'list', name], flags }) {
    if (action === 'list' && name !== undefined)
      throw new UsageError('"list" takes no attempt.', `Try "ralph attempts show ${shellWord(name)}".`);
    const act = action === 'show' ? show : action === 'restore' ? restore : list;
    return act({ name, selection: selectionOf(flags), json: flags.json });
  },
};

interface Call {
  name?: string;
  selection: Selection;
  json?: boolean;
}

async function list({ selection, json }: Call): Promise<number> {
  const attempts = await listAttempts(selection);
  const rows = attempts.map(({ id, parkedAt, plan, iteration, what, secret }) => [
    id,
    localTime(parkedAt),
    oneLine(plan, 60),
    String(iteration),
    oneLine(what, 70) + (secret ? ' (holds a secret; never pushed)' : ''),
  ]);
  if (json) printJson({ version: 1, attempts });
  else if (rows.length === 0) print('No work is parked here.');
  else
    print(
      ...table([['Id', 'Parked', 'Plan', 'Iteration', 'What'], ...rows], 5),
      '',
      '"ralph attempts show ID" prints one, and "ralph attempts restore ID" applies it.',
    );
  return 0;
}

async function show({ name, selection, json }: Call): Promise<number> {
  const { attempt, patch } = await showAttempt(name, selection);
  const paint = painterFor(process.stdout, process.env);
  const lines = defuse(`${headline(attempt)}\n${attempt.ref}\n\n${patch}`).split('\n');
  if (json) printJson({ version: 1, attempt, patch });
  else printExactly(lines.map((line) => paint(PATCH_STYLES[line[0] as keyof typeof PATCH_STYLES], line)).join('\n'));
  return 0;
}

async function restore({ name, selection, json }: Call): Promise<number> {
  const restored = await restoreAttempt(name, selection);
  const { attempt, files, conflicts, changedPlan } = restored;
  if (json) printJson({ version: 1, ...restored });
  else
    print(
      headline(attempt),
      files.length > 0
        ? `Restored ${count(files.length, 'file')}, staged and not committed: ${listSome(files)}`
        : 'It holds no work to restore.',
    );
  if (changedPlan) warn(`Its edits to ${attempt.plan} were left out. "ralph attempts show ${attempt.id}" has them.`);
  if (conflicts.length === 0) return 0;
  warn(
    `ralph: Later commits conflict with it in ${listSome(conflicts)}.`,
    'Resolve the conflicts that "git status" lists.',
  );
  return EXIT_CODES.failed;
}

function headline({ id, iteration, what }: ParkedAttempt): string {
  return `${id}, iteration ${iteration}: ${oneLine(what)}`;
}

function localTime(iso: string): string {
  const time = new Date(iso);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace('T', ' ');
}
