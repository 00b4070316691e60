import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import type { IterationRecord } from '../../events.js';
import { resolveOptions } from '../../options/resolve.js';
import { parsePlan } from '../../plan/read.js';
import { applyEntry, type State } from '../../record/entries.js';
import { alignWithPlan, historyOf, newProgress } from '../../record/progress.js';
import { backOffMs, growthLimit, NO_STREAKS, phaseLimit, runLimit, streaksAfter } from './stop-rules.js';
import { countError, newTally } from '../../session/tally.js';
import { NO_AGENT, Roster, whenAllAreAway } from '../../session/roster.js';

const SEEDED = { seed: 20_261_225, numRuns: 300 };
const { settings: DEFAULTS } = resolveOptions([], 'plan');
const limit = fc.integer({ min: 0, max: 6 });
const limits = fc.record({
  maxIterations: limit,
  maxFailures: limit,
  maxPhaseIterations: limit,
  stopOnError: limit,
  stopOnNoChanges: limit,
  keepGoing: fc.boolean(),
});
const turn = fc.record({
  result: fc.constantFrom<IterationRecord['result']>('progress', 'unchanged', 'refused', 'error'),
  rule: fc.constantFrom('checks', 'reviewer'),
  changed: fc.boolean(),
});
type Turn = typeof turn extends fc.Arbitrary<infer T> ? T : never;

/** Plays turns that never finish the phase through the real counters, and returns those that were paid for. */
function play(turns: Turn[], given: Partial<typeof DEFAULTS>, runs = 1): Turn[] {
  const rules = { ...DEFAULTS, ...given };
  const plan = parsePlan(Buffer.from('- [ ] One\n'), 'PRD.md');
  const phase = { id: 'phase_1', key: 'One', title: 'One', position: 1, total: 1 };
  let state: State = { plan, progress: alignWithPlan(newProgress(new Date(0)), plan), lessons: '', log: '' };
  const played: Turn[] = [];
  for (let run = 0; run < runs; run++) {
    let streaks = NO_STREAKS;
    for (const tally = newTally(); !runLimit(tally, rules, streaks) && played.length < 100;) {
      const next = turns[played.length % turns.length];
      const record: IterationRecord = {
        ...{ iteration: played.push(next), startedAt: '', ms: 0, phase, result: next.result },
        ...{ tier: 'standard', tierReason: '', roles: [], checks: [], checksMs: 0, notes: [], lessons: [] },
        refusals: next.result === 'refused' ? [{ rule: next.rule, message: 'No.' }] : [],
      };
      tally.iterations++;
      countError(tally, record);
      streaks = streaksAfter(streaks, { record, changed: next.changed }, rules);
      state = applyEntry(state, { kind: 'iteration', record });
      if (phaseLimit(historyOf(state.progress, 'One'), state.failure?.consecutiveFailures ?? 0, rules)) return played;
    }
  }
  return played;
}

const turns = fc.array(turn, { minLength: 1, maxLength: 12 });
const answered = (played: Turn[]) => played.filter(({ result }) => result !== 'error').length;

test('with the defaults, an unfinished phase costs at most 10 answers and 5 refusals, however often Ralph is run', () => {
  fc.assert(
    fc.property(turns, fc.integer({ min: 1, max: 8 }), (script, runs) => {
      const played = play(script, {}, runs);
      assert.ok(answered(played) <= 10);
      assert.ok(played.filter(({ result }) => result === 'refused').length <= 5);
      assert.ok(played.length - answered(played) <= 3 * runs + 2 * answered(played));
    }),
    SEEDED,
  );
});

test('no limit that is set is ever passed', () => {
  fc.assert(
    fc.property(turns, limits, (script, rules) => {
      const played = play(script, rules);
      const within = (value: number, most: number) => assert.ok(most === 0 || value <= most);
      const errorRuns = played
        .map(({ result }) => (result === 'error' ? 'e' : ' '))
        .join('')
        .split(' ');
      within(played.length, rules.maxIterations);
      within(answered(played), rules.maxPhaseIterations);
      within(played.filter(({ result }) => result === 'refused').length, rules.maxFailures);
      within(Math.max(...errorRuns.map(({ length }) => length)), rules.stopOnError);
    }),
    SEEDED,
  );
});

test('with every limit off, nothing stops a run', () => {
  const off = { maxIterations: 0, maxFailures: 0, maxPhaseIterations: 0, stopOnError: 0, stopOnNoChanges: 0 };
  fc.assert(
    fc.property(turns, (script) => play(script, off).length === 100),
    { ...SEEDED, numRuns: 30 },
  );
});

test('waits for rate limits end after the reset, and never total more than six hours', () => {
  const resets = fc.array(fc.option(fc.integer({ min: -3_600_000, max: 4 * 3_600_000 })), { maxLength: 80 });
  fc.assert(
    fc.property(resets, (offsets) => {
      let waited = 0;
      for (const offset of offsets) {
        const roster = new Roster({ agent: NO_AGENT });
        const resetsAt = offset === null ? undefined : new Date(offset);
        roster.sendAway(roster.main, { reason: 'rate-limit', message: '', resetsAt }, 0);
        const step = whenAllAreAway(roster.absences('coder'), { now: 0, waitedMs: waited, mayWait: true });
        if ('stop' in step) break;
        const ms = step.waitFor.until;
        assert.equal(ms, offset === null ? 300_000 : Math.max(0, offset) + 30_000);
        assert.ok((waited += ms) <= 6 * 3_600_000);
      }
    }),
    SEEDED,
  );
});

test('the back-off doubles up to five minutes, and a plan may double or gain ten phases', () => {
  assert.deepEqual([1, 2, 3, 50].map(backOffMs), [2000, 4000, 8000, 300_000]);
  const stops = [growthLimit(10, 11), growthLimit(11, 12), growthLimit(30, 60), growthLimit(31, 61)];
  assert.deepEqual(stops.map(Boolean), [false, true, false, true]);
});

test('a limit that would outlast the time that is left is not waited for', () => {
  const roster = new Roster({ agent: { name: 'codex' } });
  roster.sendAway(roster.main, { reason: 'rate-limit', message: 'Quota', resetsAt: new Date(3_600_000) }, 0);
  const stepWith = (leftMs) => whenAllAreAway(roster.absences('coder'), { now: 0, waitedMs: 0, mayWait: true, leftMs });
  assert.ok(stepWith(7_200_000).waitFor);
  assert.equal(stepWith(1_800_000).stop.outcome, 'agent-error');
});

test.run();
