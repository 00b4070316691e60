import type { ChangeSummary, CheckResult, IterationRecord, RoleResult, Tier } from '../events.js';
import { CLOSING_KEY } from './progress.js';
import { BLOCKED, identityOf, type StoredIteration } from './stored-iteration.js';

const RESULTS = /^(completed|progress|approved|unchanged|refused|dropped|blocked|error|interrupted) in ([\d.]+) s$/;
const TURN = /^([a-z ]+) in ([\d.]+) s(?:, (.*?))??(?:, (\d+) tokens(?:, \$([\d.]+))?)?$/;

/**
 * Release 0.1 kept its iterations in ralph_log.md alone. This reads those that are not among the `known`, and is
 * the only code that takes data from that file. People and other tools write there too: their lines are passed over.
 */
export function migrateLog(text: string, known: ReadonlySet<string> = new Set()): StoredIteration[] {
  return text.split(/^## /m).flatMap((section) => {
    const [, number, startedAt = ''] = /^Iteration (\d+) \[.\] - (\S+)/.exec(section) ?? [];
    const iteration = Number(number);
    if (number === undefined || known.has(identityOf({ iteration, startedAt }))) return [];
    const lines = section.replaceAll('&lt;', '<').matchAll(/^- ([A-Za-z]+)(?: \((.*?)\))?: (.*)$/gm);
    const bullets = [...lines].map(([, name = '', rule = '', value = '']) => ({ name, rule, value }));
    const all = (name: string): typeof bullets => bullets.filter((bullet) => bullet.name === name);
    const one = (name: string): string => all(name)[0]?.value ?? '';
    const [, result, seconds] = RESULTS.exec(one('Outcome')) ?? [];
    if (result === undefined) return [];

    const [, position, total, title = ''] = /^(?:(\d+) of (\d+), )?(.*)$/.exec(one('Phase')) ?? [];
    const [, tier = 'standard', tierReason = 'not recorded'] = /^(.*?) \((.*)\)$/.exec(one('Tier')) ?? [];
    const notes = all('Note').map(({ value }) => value);
    const key = position === undefined ? CLOSING_KEY : '';
    return {
      iteration,
      startedAt,
      ms: milliseconds(seconds),
      phase: { id: '', key, title, position: Number(position ?? 0), total: Number(total ?? 0) },
      result: result as IterationRecord['result'],
      tier: tier as Tier,
      tierReason,
      roles: bullets.flatMap(({ name, value }) => (/^[a-z]/.test(name) ? parseRole(name, value) : [])),
      ...parseChecks(one('Checks')),
      refusals: all('Refused').map(({ rule, value }) => ({ rule, message: value })),
      notes,
      change: parseChange(one('Change')),
      summary: one('Summary') || undefined,
      question: notes.find((note) => note.startsWith(BLOCKED))?.slice(BLOCKED.length),
      lessons: [],
      migrated: true,
    };
  });
}

function parseRole(role: string, text: string): RoleResult[] {
  const [, result, seconds, model, tokens, cost] = TURN.exec(text) ?? [];
  if (result === undefined) return [];
  const costUsd = cost === undefined ? undefined : Number(cost);
  const usage = tokens && { inputTokens: Number(tokens), cachedTokens: 0, outputTokens: 0, costUsd };
  return [{ role, result, ms: milliseconds(seconds), model, usage } as RoleResult];
}

function parseChecks(text: string): Pick<StoredIteration, 'checks' | 'checksMs' | 'checkCounts'> {
  const checkCounts = { passed: 0, cached: 0, failed: 0, skipped: 0 };
  const checks: CheckResult[] = [];
  const groups =
    /(\d+) (failed|skipped|passed|cached) \((.*?)(?: and \d+ more)?(?:\)(?=, \d+ \w+ \(| in [\d.]+ s$)|$)/g;
  for (const [, number, word, names = ''] of text.matchAll(groups)) {
    const status = word as CheckResult['status'];
    checkCounts[status] = Number(number);
    for (const name of splitList(names, checkCounts[status])) {
      const excused = name.endsWith(' [excused]');
      checks.push({ name: name.replace(/ \[excused\]$/, ''), status, ms: 0, ...(excused && { excused }) });
    }
  }
  return { checks, checkCounts, checksMs: milliseconds(/ in ([\d.]+) s$/.exec(text)?.[1]) };
}

function parseChange(text: string): ChangeSummary | undefined {
  const match = /^(\d+) files?, \+(\d+) -(\d+): (.*?)(?: and \d+ more)?$/.exec(text);
  if (!match) return undefined;
  const [, files = 0, additions = 0, deletions = 0] = match.map(Number);
  return { files, additions, deletions, paths: splitList(match[4] ?? '', files) };
}

/** Where that gives too many items, one of them holds a comma, and the list stays whole. */
function splitList(text: string, most: number): string[] {
  const items = text.split(', ');
  return items.length > most ? [text] : items;
}

function milliseconds(seconds = '0'): number {
  return Math.round(Number(seconds) * 1000) || 0;
}
