import assert from 'node:assert/strict';
import { test } from 'uvu';
import { Excerpt } from '../process/excerpt.js';
import { fingerprint } from '../text/fingerprint.js';
import { clip, clipMiddle } from '../text/words.js';
import { createRedactor } from './redact.js';

const { data, text } = createRedactor({ POSTGRES_PASSWORD: 'postgres' });

test('identifiers stay, and free text is redacted, in a field that is new too', () => {
  const identifiers = {
    plan: 'libs/postgres/PRD.md',
    project: 'postgres',
    attempts: ['refs/ralph/attempts/libs-postgres-prd-1a2b/1-abcdef0'],
    change: { paths: ['libs/postgres/pool.ts'] },
    checks: [{ name: 'postgres:test', project: 'postgres' }],
    phase: { id: 'postgres-pool', key: 'postgres-pool' },
    next: 'nx run postgres:ralph',
  };
  assert.deepEqual(data(identifiers), identifiers);
  assert.deepEqual(data({ proof: { words: ['use postgres'] }, reason: 'postgres', result: { why: 'postgres' } }), {
    proof: { words: ['use [redacted]'] },
    reason: '[redacted]',
    result: { why: '[redacted]' },
  });
});

test("a shell check's command line is free text", () => {
  assert.deepEqual(data({ name: 'PGPASSWORD=postgres make' }), { name: 'PGPASSWORD=[redacted] make' });
});

test('a key that holds a secret hides it, and keeps its fingerprint however often it is redacted', () => {
  const phase = { id: 'phase_1', key: 'Log in with postgres', title: 'Log in with postgres', position: 1 };
  const shown = data(phase);
  assert.doesNotMatch(JSON.stringify(shown), /postgres/);
  assert.equal(fingerprint(shown.key), fingerprint(phase.key));
  assert.deepEqual(data(shown), shown);
});

test('the mask is no secret', () => {
  assert.equal(createRedactor({ A_TOKEN: 'redacted' }).text(text('postgres')), '[redacted]');
});

test('what a cut leaves of a secret is hidden too', () => {
  const secret = 'ZQJXKVWZQXJKVQZW';
  const redact = createRedactor({ A_TOKEN: secret }).text;
  const whole = `${'-'.repeat(10)}${secret}${'-'.repeat(10)}${secret}${'-'.repeat(10)}`;
  for (let most = 4; most < whole.length; most++) {
    const excerpt = new Excerpt(most);
    excerpt.add(whole);
    for (const cut of [clip(whole, most), clipMiddle(whole, most), String(excerpt)])
      assert.doesNotMatch(redact(cut), /[A-Z]{4}/, cut);
  }
  assert.equal(redact('Wait… ZQJX is no cut secret…'), 'Wait… ZQJX is no cut secret…');
});

test.run();
