import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'uvu';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import type { Plan } from '../../plan/plan.js';
import { draftMigrations } from './migrations.js';

function draft(list: object | string, earlier?: Plan) {
  const root = folderWith({
    'migrations.json': list,
    'ai/do.md': '\uFEFF# Do\r\n\r\n- [ ] this\r\n- verify: false\r\n',
  });
  return draftMigrations('plan.md', earlier, { root, file: join(root, 'migrations.json') }).plans[0];
}

const migrations = [
  { package: 'nx', name: '22-0-0-old', description: 'No implementation, as before Nx knew prompts.' },
  { package: '@nx/js', name: 'both', implementation: './both', prompt: 'ai/do.md' },
  { package: '@nx/js', name: 'only:words', prompt: 'ai/do.md' },
];

test("each migration is a phase that waits for the one before, and only one with a prompt asks for an agent's work", () => {
  const { phases } = draft({ migrations });
  assert.deepEqual(
    phases.map(({ migration, dependsOn, criteria, steps, verify }) => [
      migration,
      dependsOn,
      criteria.length + steps.length + verify.length,
    ]),
    [
      ['nx:22-0-0-old', [], 0],
      ['@nx/js:both', ['nx:22-0-0-old'], 1],
      ['@nx/js:only:words (prompt only)', ['@nx/js:both'], 1],
    ],
  );
  assert.match(phases[2].description, /\[ \] this/);
});

test('a later list adds only what the plan lacks', () => {
  const { phases } = draft({ migrations }, draft({ migrations: migrations.slice(0, 2) }));
  assert.deepEqual(
    phases.map(({ dependsOn }) => dependsOn.length),
    [0, 1, 1],
  );
});

test('an empty list makes no plan, and a faulty one is named', () => {
  assert.equal(draft({ migrations: [] }), undefined);
  assert.throws(() => draft({ generators: {} }), /has no list of "migrations"/);
  assert.throws(() => draft('{ "migrations": ['), /migrations\.json:1/);
  assert.throws(() => draft({ migrations: [{ name: 'x' }] }), /Migration 1 in migrations\.json/);
  assert.throws(() => draft({ migrations: [{ package: 'nx', name: 'x', prompt: 'gone.md' }] }), /gone\.md/);
});

test.run();
