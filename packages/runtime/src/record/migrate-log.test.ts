import assert from 'node:assert/strict';
import { test } from 'uvu';
import type { IterationRecord } from '../events.js';
import { pastIteration } from './report/history.js';
import { formatIteration, LOG_HEADER } from './log.js';
import { migrateLog } from './migrate-log.js';
import { toStored } from './stored-iteration.js';

const parseLog = (text: string) => migrateLog(text).map(pastIteration);

const record: IterationRecord = {
  iteration: 7,
  startedAt: '2026-01-02T03:04:05.000Z',
  ms: 65_000,
  phase: { id: 'phase_2', key: 'tax', title: 'Add <b>tax</b>, 1 of 2', position: 2, total: 3 },
  result: 'refused',
  tier: 'standard',
  tierReason: 'the default',
  roles: [
    {
      role: 'coder',
      result: 'claimed',
      ms: 40_000,
      model: 'big, new',
      usage: { inputTokens: 900, cachedTokens: 0, outputTokens: 100, costUsd: 0.25 },
    },
    { role: 'tester', result: 'timed out', ms: 1500, usage: { inputTokens: 10, cachedTokens: 0, outputTokens: 5 } },
    { role: 'reviewer', result: 'no verdict', ms: 100 },
  ],
  checks: [
    { name: 'f(a, b) || (exit 1)', status: 'failed', ms: 1, excused: true },
    ...Array.from({ length: 8 }, (_, at) => ({ name: `p${at}:test`, status: 'cached' as const, ms: 0 })),
  ],
  checksMs: 20_000,
  refusals: [{ rule: 'size', message: 'Too large (12 files): split it.' }],
  notes: ['A note.\n## Iteration 99 [✓] - never\n- Outcome: completed in 1.0 s'],
  change: { files: 12, additions: 30, deletions: 4, paths: Array.from({ length: 12 }, (_, at) => `src/${at}.ts`) },
  summary: 'Did it.',
  lessons: [],
};

test('reads back all that the log holds of an iteration', () => {
  assert.deepEqual(JSON.parse(JSON.stringify(parseLog(LOG_HEADER + formatIteration(toStored(record))))), [
    {
      ...{
        iteration: 7,
        startedAt: record.startedAt,
        position: 2,
        title: record.phase.title,
        result: 'refused',
      },
      ...{ tier: 'standard (the default)', ms: 65_000, tokens: 1015, costUsd: 0.25, checksMs: 20_000, local: false },
      roles: [
        { role: 'coder', result: 'claimed', ms: 40_000, model: 'big, new', tokens: 1000, costUsd: 0.25 },
        { role: 'tester', result: 'timed out', ms: 1500, tokens: 15 },
        { role: 'reviewer', result: 'no verdict', ms: 100 },
      ],
      checks: { passed: 0, cached: 8, failed: 1, skipped: 0 },
      named: [
        { name: 'f(a, b) || (exit 1)', status: 'failed', excused: true },
        ...record.checks.slice(1, 7).map(({ name, status }) => ({ name, status })),
      ],
      refusals: record.refusals,
      errors: [],
      notes: [record.notes[0].replaceAll('\n', ' ')],
      change: { ...record.change, paths: record.change?.paths.slice(0, 10) },
      summary: 'Did it.',
    },
  ]);
});

test('Windows line ends, a torn entry and the entries of another tool do no harm', () => {
  const closing = formatIteration({ ...toStored(record), phase: { ...record.phase, title: 'Deslop', position: 0 } });
  const text = `## Iteration 1 [✓] - yesterday\n\n- Coder: fine\n${closing}\nPaused: why\n${formatIteration(toStored(record)).slice(0, 120)}`;
  assert.deepEqual(
    parseLog(text.replaceAll('\n', '\r\n')).map(({ position, title, result }) => [position, title, result]),
    [[0, 'Deslop', 'refused']],
  );
});

test.run();
