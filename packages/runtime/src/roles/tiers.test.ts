import assert from 'node:assert/strict';
import { test } from 'uvu';
import { resolveOptions } from '../options/resolve.js';
import { coder } from './coder.js';
import { oracle } from './oracle.js';
import { architectTier, effortFor, modelFor, phaseTier } from './tiers.js';

const files = (n: number) => Array.from({ length: n }, (_, at) => `src/${at}.ts`);

test('a phase is standard unless it says otherwise, and thorough after two refused attempts', () => {
  assert.deepEqual(phaseTier({}, 1), { tier: 'standard', tierReason: 'the default' });
  assert.deepEqual(phaseTier({ tier: 'low' }, 1), { tier: 'low', tierReason: 'set by the plan' });
  assert.deepEqual(phaseTier({ tier: 'low' }, 2), { tier: 'thorough', tierReason: '2 refused attempts' });
});

test('the architect is standard up to 20 files and 5 dependents, and thorough above', () => {
  assert.equal(architectTier({ paths: [], reach: 0 }).tier, 'standard');
  assert.equal(architectTier({ paths: files(20), reach: 5 }).tier, 'standard');
  assert.deepEqual(architectTier({ paths: files(21), reach: 0 }), { tier: 'thorough', tierReason: '21 files changed' });
  assert.deepEqual(architectTier({ paths: files(1), reach: 6 }), {
    tier: 'thorough',
    tierReason: '6 projects depend on the change',
  });
});

test('a path is security-sensitive by a whole word in it', () => {
  const tierOf = (path: string) => architectTier({ paths: ['a.ts', path], reach: 0 });
  for (const path of [
    'libs/auth/a.ts',
    'useAuthToken.ts',
    'db/migrations/1.sql',
    'reset_password.py',
    '.github/workflows/ci.yml',
  ]) {
    assert.deepEqual(tierOf(path), { tier: 'thorough', tierReason: `${path} is security-sensitive` });
  }
  for (const path of ['author.ts', 'tokenizer.ts', 'blogindex.ts']) assert.equal(tierOf(path).tier, 'standard', path);
});

test('the tier that rejected the work reviews it again', () => {
  assert.equal(architectTier({ paths: files(30), reach: 0, rejectedAt: 'standard' }).tier, 'standard');
  assert.equal(architectTier({ paths: files(1), reach: 0, rejectedAt: 'thorough' }).tier, 'thorough');
});

test('the architect never reads at a lower tier than the coder worked at', () => {
  assert.equal(architectTier({ paths: [], reach: 0, rejectedAt: 'standard', wasThorough: true }).tier, 'thorough');
});

test("--effort is the standard tier's, and a refusal raises every tier's by a step", () => {
  const efforts = (effort, refused) =>
    (['low', 'standard', 'thorough'] as const).map((tier) => effortFor({ effort }, tier, refused));
  assert.deepEqual(efforts(undefined, 0), ['low', undefined, 'high']);
  assert.deepEqual(efforts(undefined, 1), ['medium', 'high', 'high']);
  assert.deepEqual(efforts('low', 0), ['low', 'low', 'high']);
  assert.deepEqual(efforts('low', 1), ['medium', 'medium', 'high']);
});

test('a tier with no model of its own takes --model, and only the oracle takes --oracle-model', () => {
  const settingsOf = (values: Record<string, string>) => resolveOptions([{ source: 'flag', values }], 'plan').settings;
  const settings = settingsOf({ model: 'usual', modelThorough: 'big', oracleModel: 'wise' });
  assert.deepEqual(
    [modelFor(settings, coder, 'low'), modelFor(settings, coder, 'thorough'), modelFor(settings, oracle, 'thorough')],
    ['usual', 'big', 'wise'],
  );
  assert.equal(modelFor(settingsOf({}), oracle, 'standard'), undefined);
});

test.run();
