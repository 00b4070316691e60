import { isClosing, totalTokens, type IterationRecord, type Usage } from '../events.js';
import { proofLines } from '../proof.js';
import { count, oneLine } from '../text/words.js';
import { CHECKS_NAMED, notesOf, type StoredIteration } from './stored-iteration.js';

export const LOG_HEADER = '# Ralph log\n\n<!-- format: 1 -->\n';

const MARKS: Partial<Record<IterationRecord['result'], string>> = {
  completed: '✓',
  progress: '✓',
  approved: '✓',
  refused: '✗',
  error: '✗',
};

/** One iteration in ralph_log.md. Every value is kept to one line, so that no agent's text can pass for an entry. */
export function formatIteration(record: StoredIteration, spent: { phase?: Usage; run?: Usage } = {}): string {
  const { phase, change, checks } = record;
  const lines = [
    `Phase: ${isClosing(phase) ? phase.title : `${phase.position} of ${phase.total}, ${phase.title}`}`,
    `Tier: ${record.tier} (${record.tierReason})`,
    ...record.roles.map(({ role, result, ms, agent, model, usage }) => {
      const extras = [agent, model, usage && formatUsage(usage)].filter(Boolean);
      return [`${role}: ${result} in ${seconds(ms)}`, ...extras].join(', ');
    }),
    ...Object.entries(record.reasons ?? {}).map(
      ([name, why]) => `${record.roles.some(({ role }) => role === name) ? 'Called' : 'Did not call'} ${name} (${why})`,
    ),
    change &&
      `Change: ${count(change.files, 'file')}, +${change.additions} -${change.deletions}: ${listOf(change.paths.slice(0, 10), change.files)}`,
    checks.length > 0 && `Checks: ${formatChecks(record)} in ${seconds(record.checksMs)}`,
    record.measure?.after !== undefined && `Measure: ${record.measure.before} before, ${record.measure.after} after`,
    record.generated && "Generated: Ralph ran the phase's migration or codemod",
    ...(record.proof ? proofLines(record.proof) : []),
    ...record.refusals.map(({ rule, message, files = [], moreFiles = 0 }) => {
      const unnamed = files.filter((file) => !message.includes(file));
      return `Refused (${rule}): ${message}${unnamed.length > 0 ? ` Files: ${listOf(unnamed, unnamed.length + moreFiles)}` : ''}`;
    }),
    ...notesOf(record).map((note) => `Note: ${note}`),
    record.summary && `Summary: ${record.summary}`,
    spent.phase &&
      spent.run &&
      `Spent: ${formatUsage(spent.phase)} on this phase; ${formatUsage(spent.run)} in this run`,
    `Outcome: ${record.result} in ${seconds(record.ms)}`,
  ];
  const bullets = lines.flatMap((line) => (line ? [`- ${oneLine(line, 2000).replaceAll('<', '&lt;')}\n`] : []));
  return `\n## Iteration ${record.iteration} [${MARKS[record.result] ?? '–'}] - ${record.startedAt}\n\n${bullets.join('')}`;
}

/** For the end of the log, since the baseline and the final verification belong to no iteration. */
export function formatFlaky(names: readonly string[] = []): string {
  return names.length > 0 ? `\nFlaky: ${oneLine(names.join(', '), 1000).replaceAll('<', '&lt;')}\n` : '';
}

function formatChecks({ checks, checkCounts }: StoredIteration): string {
  return (['failed', 'skipped', 'passed', 'cached'] as const)
    .flatMap((status) => {
      const names = checks
        .filter((check) => check.status === status)
        .sort((a, b) => Number(b.flaky ?? false) - Number(a.flaky ?? false))
        .slice(0, CHECKS_NAMED)
        .map(({ name, excused, flaky }) => oneLine(name, 60) + (excused ? ' [excused]' : flaky ? ' [flaky]' : ''));
      return names.length > 0 ? [`${checkCounts[status]} ${status} (${listOf(names, checkCounts[status])})`] : [];
    })
    .join(', ');
}

export function listOf(some: readonly string[], total: number): string {
  return some.join(', ') + (total > some.length ? ` and ${total - some.length} more` : '');
}

function formatUsage(usage: Usage): string {
  return `${totalTokens(usage)} tokens${usage.costUsd === undefined ? '' : `, $${usage.costUsd.toFixed(4)}`}`;
}

function seconds(ms: number): string {
  return `${(ms / 1000).toFixed(1)} s`;
}
