import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { test } from 'uvu';
import { folderWith, type Files } from '../tools/fixtures/folder.js';
import { readingOf, SHAPES } from '../tools/fixtures/plans.js';
import { bareEnv } from '../tools/fixtures/repository.js';
import { ralph } from './support/ralph.js';

const env = bareEnv();

async function status(files: Files, ...args: string[]) {
  const root = folderWith(files);
  const result = await ralph({ root, env }, ['status', '--json', ...args]);
  assert.deepEqual(readdirSync(root).sort(), Object.keys(files).sort());
  return { ...result, stdout: String(result.stdout), all: String(result.all) };
}

for (const [name, { content, reading }] of Object.entries(SHAPES)) {
  test(`ralph status reads ${name}`, async () => {
    const { exitCode, stdout, all } = await status({ [name]: content }, '--plan', name);
    assert.equal(exitCode, 0, all);
    const [{ plan, phases }] = JSON.parse(stdout).loops;
    assert.deepEqual([plan, readingOf(phases)], [name, reading]);
  });
}

const REFUSALS = {
  'fenced.md': ['# Beds\n\n```\n- [ ] Dig\n- [ ] Sow\n', 'fenced.md:3: no phases; 2 boxes lie inside the code fence'],
  'circle.json': [
    '[\n{ "id": "dig", "dependsOn": ["sow"] },\n{ "id": "sow", "dependsOn": ["dig"] }\n]',
    'circle.json:2: circular dependency between dig and sow',
  ],
  'deep.json': ['['.repeat(100_000), 'deep.json:1: nested more than 32 levels deep'],
};

for (const [name, [content, cause]] of Object.entries(REFUSALS)) {
  test(`ralph status refuses ${name} with its line and cause`, async () => {
    const { exitCode, all } = await status({ [name]: content }, '--plan', name);
    assert.equal(exitCode, 1);
    assert.ok(all.includes(cause), all);
    assert.doesNotMatch(all, /^\s+at /m);
  });
}

test('ralph status finds a plan by its name in any letter case, and names both where there are two', async () => {
  const json = { 'PRD.json': SHAPES['passes.json'].content };
  assert.equal(JSON.parse((await status(json)).stdout).loops[0].plan, 'PRD.json');
  const { exitCode, all } = await status({ ...json, 'prd.md': SHAPES['canonical.md'].content });
  assert.equal(exitCode, 1);
  assert.match(all, /PRD\.json and .*prd\.md/);
});

test.run();
