import type { Tier } from '../events.js';
import { oneLine } from '../text/words.js';
import type { Phase } from './plan.js';
import { Refusal } from './reading.js';

const TIERS: readonly Tier[] = ['low', 'standard', 'thorough'];
const ALLOWANCES: readonly (keyof Phase['allow'])[] = ['checkChanges', 'failingChecks', 'noProof'];

/** The directives that run something, and count only in backticks. */
export const COMMANDS = ['migration', 'codemod', 'measure'] as const;

export const NO_ALLOWANCES: Phase['allow'] = Object.freeze({ checkChanges: false, failingChecks: false });

export function readTier(text: string, line: number): Tier {
  const tier = TIERS.find((name) => name === unquote(text).toLowerCase());
  if (!tier) throw new Refusal(line, `unknown tier "${oneLine(text, 40)}"`, `Use one of ${TIERS.join(', ')}.`);
  return tier;
}

/** What `check changes, failing checks` allows. Undefined where any part is something else. */
export function readAllowances(text: string): (keyof Phase['allow'])[] | undefined {
  const parts = text.split(/,| and /).map((part) => part.toLowerCase().replace(/[^a-z]/g, ''));
  const found = parts.flatMap((part) => ALLOWANCES.find((name) => name.toLowerCase() === part) ?? []);
  return found.length === parts.length ? found : undefined;
}

/** The command of `measure:` or `codemod:`. It counts only in backticks, so that prose never runs. */
export function readMeasure(text: string): string | undefined {
  const command = unquote(text);
  return command && command !== text.trim() ? command : undefined;
}

/** The `package:name` of `migration:`, in backticks. Anything else, such as a database migration, is prose. */
export function readMigration(text: string): string | undefined {
  return /^(?:@[\w.~-]+\/)?\w[\w.~-]*:\S.*$/.exec(readMeasure(text) ?? '')?.[0];
}

export function readCommand(kind: (typeof COMMANDS)[number], text: string): string | undefined {
  return kind === 'migration' ? readMigration(text) : readMeasure(text);
}

export function readPaths(text: string): string[] {
  return text.split(',').map(unquote).filter(Boolean);
}

/** Drops the backticks around a text that is one code span. */
export function unquote(text: string): string {
  const trimmed = text.trim();
  const ticks = /^`{1,3}/.exec(trimmed)?.[0];
  if (!ticks) return trimmed;
  const close = trimmed.indexOf(ticks, ticks.length);
  const isWhole = close > 0 && /^\.?$/.test(trimmed.slice(close + ticks.length));
  return isWhole ? trimmed.slice(ticks.length, close).trim() : trimmed;
}
