import { appendFileSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { IterationRecord, Usage } from '../../events.js';
import { parseStored } from '../stored.js';
import { entriesOf, readText } from '../../text/files.js';
import { fingerprint } from '../../text/fingerprint.js';
import { identityOf } from '../stored-iteration.js';

export interface Expense {
  /** The same for the committed record of the call, so that it counts once. */
  id: string;
  /** When it ended, in milliseconds since 1970. */
  at: number;
  agent?: string;
  usage: Usage;
}

export const DAY_MS = 86_400_000;

/** Adds to the ledger that all loops of a repository share, which has a file for each day. `root` is the local root. */
export function bookExpense(root: string, expense: Expense): void {
  const folder = join(root, 'spending');
  mkdirSync(folder, { recursive: true });
  // The first line break ends what a killed run may have left.
  appendFileSync(join(folder, fileOf(expense.at)), `\n${formatExpense(expense)}`);
  for (const { name } of entriesOf(folder))
    if (name < fileOf(expense.at - DAY_MS)) rmSync(join(folder, name), { force: true });
}

/** Those of today and yesterday. */
export function readExpenses(root: string, now: number): Expense[] {
  return [now - DAY_MS, now].flatMap((day) => readLedger(join(root, 'spending', fileOf(day))));
}

export function readLedger(path: string): Expense[] {
  const lines = readText(path).split('\n');
  return lines.flatMap((line) => parseStored<Expense & { version: 1 }>(line, path) ?? []).filter(({ usage }) => usage);
}

export function formatExpense(expense: Expense): string {
  return JSON.stringify({ version: 1, ...expense });
}

export function expensesOf(record: IterationRecord): Expense[] {
  const at = Date.parse(record.startedAt) + record.ms;
  return record.roles.flatMap(({ agent, usage }, index) =>
    usage ? { id: expenseId(record, index), at, agent, usage } : [],
  );
}

export function expenseId(record: IterationRecord, call: number): string {
  return `${identityOf(record)} ${fingerprint(record.phase.key)} ${call}`;
}

function fileOf(time: number): string {
  return `${new Date(time).toISOString().slice(0, 10)}.jsonl`;
}
