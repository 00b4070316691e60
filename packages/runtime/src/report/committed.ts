import type { ChangeSummary, CheckResult, IterationRecord } from '../events.js';
import type { IterationReport, NamedCheck, Spend } from './data.js';

/** An iteration, and the phase as it was known then. */
export interface Logged extends IterationReport {
  /** The phase's key, which only local events have. */
  key?: string;
}

const RESULTS = /^(completed|progress|approved|unchanged|refused|dropped|blocked|error|interrupted) in ([\d.]+) s$/;
const TURN = /^([a-z ]+) in ([\d.]+) s(?:, (.*?))??(?:, (\d+) tokens(?:, \$([\d.]+))?)?$/;

/** Reads back what `formatIteration` wrote to ralph_log.md. People and other tools write there too: their lines are passed over. */
export function parseLog(text: string): Logged[] {
  return text.split(/^## /m).flatMap((section) => {
    const [, number, startedAt = ''] = /^Iteration (\d+) \[.\] - (\S+)/.exec(section) ?? [];
    const bullets = [...section.matchAll(/^- ([A-Za-z]+)(?: \((.*?)\))?: (.*)$/gm)].map(
      ([, name = '', rule = '', value = '']) => ({
        name,
        rule,
        value: value.replaceAll('&lt;', '<'),
      }),
    );
    const all = (name: string): typeof bullets => bullets.filter((bullet) => bullet.name === name);
    const one = (name: string): string => all(name)[0]?.value ?? '';
    const [, result, seconds] = RESULTS.exec(one('Outcome')) ?? [];
    if (number === undefined || result === undefined) return [];

    const [, position = '0', title = ''] = /^(?:(\d+) of \d+, )?(.*)$/.exec(one('Phase')) ?? [];
    const roles = bullets.flatMap(({ name, value }) => (/^[a-z]/.test(name) ? parseTurn(name, value) : []));
    return {
      iteration: Number(number),
      startedAt,
      position: Number(position),
      title,
      result: result as IterationRecord['result'],
      tier: one('Tier'),
      ...totalOf(roles),
      ms: milliseconds(seconds),
      roles,
      ...parseChecks(one('Checks')),
      refusals: all('Refused').map(({ rule, value }) => ({ rule, message: value })),
      notes: all('Note').map(({ value }) => value),
      change: parseChange(one('Change')),
      summary: one('Summary') || undefined,
      local: false,
    };
  });
}

/** A figure that no part has stays unknown, since an agent that reports no cost is not free. */
export function totalOf(parts: readonly Spend[]): Spend {
  const sum = (key: keyof Spend): number | undefined =>
    parts.reduce<number | undefined>(
      (total, part) => (part[key] === undefined ? total : (total ?? 0) + part[key]),
      undefined,
    );
  return { ms: sum('ms') ?? 0, tokens: sum('tokens'), costUsd: sum('costUsd') };
}

function parseTurn(role: string, text: string): Logged['roles'] {
  const [, result, seconds, model, tokens, cost] = TURN.exec(text) ?? [];
  if (result === undefined) return [];
  const figure = (digits: string | undefined): number | undefined =>
    digits === undefined ? undefined : Number(digits);
  const turn = { role, result, model, ms: milliseconds(seconds), tokens: figure(tokens), costUsd: figure(cost) };
  return [turn as Logged['roles'][number]];
}

function parseChecks(text: string): Pick<Logged, 'checks' | 'checksMs' | 'named'> {
  const checks = { passed: 0, cached: 0, failed: 0, skipped: 0 };
  const named: NamedCheck[] = [];
  const groups =
    /(\d+) (failed|skipped|passed|cached) \((.*?)(?: and \d+ more)?(?:\)(?=, \d+ \w+ \(| in [\d.]+ s$)|$)/g;
  for (const [, number, word, names = ''] of text.matchAll(groups)) {
    const status = word as CheckResult['status'];
    checks[status] = Number(number);
    for (const name of splitList(names, checks[status])) {
      const excused = name.endsWith(' [excused]');
      named.push(excused ? { name: name.replace(/ \[excused\]$/, ''), status, excused } : { name, status });
    }
  }
  return { checks, named, checksMs: milliseconds(/ in ([\d.]+) s$/.exec(text)?.[1]) };
}

function parseChange(text: string): ChangeSummary | undefined {
  const [, files, additions, deletions, paths = ''] =
    /^(\d+) files?, \+(\d+) -(\d+): (.*?)(?: and \d+ more)?$/.exec(text) ?? [];
  if (files === undefined) return undefined;
  return {
    files: Number(files),
    additions: Number(additions),
    deletions: Number(deletions),
    paths: splitList(paths, Number(files)),
  };
}

/** Where that gives too many items, one of them holds a comma, and the list stays whole. */
function splitList(text: string, most: number): string[] {
  const items = text.split(', ');
  return items.length > most ? [text] : items;
}

function milliseconds(seconds = '0'): number {
  return Math.round(Number(seconds) * 1000) || 0;
}
