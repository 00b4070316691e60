import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'uvu';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { RalphError } from '../errors.js';
import { OPTION_SPECS } from '../options/specs.js';
import { agentsOnPath, chooseAgent } from './choose.js';

const pathWith = (...names: string[]) => ({
  PATH: folderWith(Object.fromEntries(names.map((name) => [name, '#!/bin/sh\n']))),
});

test('with none named, the first in the order of preference is taken', () => {
  const env = pathWith('gemini', 'codex');
  assert.equal(chooseAgent({ agentArg: [] }, env).name, 'codex');
  assert.deepEqual(agentsOnPath(env), [
    { name: 'codex', path: join(env.PATH, 'codex') },
    { name: 'gemini', path: join(env.PATH, 'gemini') },
  ]);
});

test('a missing agent is never replaced by another', () => {
  assert.throws(
    () => chooseAgent({ agent: 'claude', agentArg: [] }, pathWith('codex')),
    (error: RalphError) =>
      /claude is not on PATH/.test(error.message) && /npm install.*--agent=codex/.test(error.remedy),
  );
});

test('with no agent on PATH, the remedy names --agent-command', () => {
  assert.throws(
    () => chooseAgent({ agentArg: [] }, pathWith()),
    (error: unknown) => error instanceof RalphError && error.remedy.includes('--agent-command'),
  );
});

test('every value of --agent has an adapter', () => {
  const names = OPTION_SPECS.find(({ name }) => name === 'agent')?.choices ?? [];
  assert.ok(names.length > 0);
  assert.deepEqual(
    agentsOnPath(pathWith(...names)).map(({ name }) => name),
    names,
  );
});

test.run();
