import type { CheckResult } from '../../events.js';
import { notesOf, type StoredIteration } from '../stored-iteration.js';
import { plain } from '../../text/words.js';
import type { IterationReport, NamedCheck } from './data.js';
import { splitRefusal } from './review.js';
import { spendOf, totalOf } from '../model.js';

/** An iteration, with what is known only where it ran. */
export type KnownIteration = StoredIteration & { local?: { commit?: string; errors: string[] } };

const CHECKS_NAMED = 10;
const LONGEST_OUTPUT = 12_000;
const ORDER: readonly CheckResult['status'][] = ['failed', 'skipped', 'passed', 'cached'];

/** An iteration as the page shows it, with as much output as the record has. */
export function pastIteration(record: KnownIteration): IterationReport {
  const { iteration, startedAt, ms, phase, result, checksMs, times, change, summary } = record;
  const roles = record.roles.map(({ role, result, model, ...turn }) => ({ role, result, model, ...spendOf(turn) }));
  return {
    ...totalOf(roles),
    ...{ iteration, startedAt, ms, result, roles, checksMs, times, change, summary },
    position: phase.position,
    title: phase.title,
    ...(record.together && { together: record.together.length }),
    tier: `${record.tier} (${record.tierReason})`,
    checks: record.checkCounts,
    named: nameSome(record.checks),
    // The detail of a failed check is its output again.
    refusals: record.refusals
      .map((refusal) => splitRefusal(refusal, record.roles))
      .map(({ detail, ...refusal }) => ({
        ...refusal,
        detail: refusal.rule === 'checks' ? undefined : excerpt(detail),
      })),
    errors: record.local?.errors ?? [],
    notes: notesOf(record),
    local: record.local !== undefined,
  };
}

export function nameSome(checks: readonly CheckResult[]): NamedCheck[] {
  return ORDER.flatMap((wanted) => checks.filter(({ status }) => status === wanted))
    .slice(0, CHECKS_NAMED)
    .map(({ ms, output, ...check }) => ({ ...check, output: check.status === 'failed' ? excerpt(output) : undefined }));
}

/** Keeps the start of a text and, mostly, its end. */
export function shorten(text: string, most: number): string {
  if (text.length <= most) return text;
  const start = Math.floor(most / 4);
  return `${text.slice(0, start)}\n[… "ralph log" shows the rest]\n${text.slice(start - most)}`;
}

function excerpt(output: string | undefined): string | undefined {
  return output ? shorten(plain(output).trim(), LONGEST_OUTPUT) : undefined;
}
