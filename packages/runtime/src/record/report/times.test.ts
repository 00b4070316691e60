import assert from 'node:assert/strict';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { scriptedAgent } from '../../../../../tools/fixtures/agent.js';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import { plannedRepository, runIn } from '../../../../../tools/fixtures/loop.js';
import { findWorkspace } from '../../workspace/workspace.js';
import { gather } from './gather.js';

test('the time of hooks is told apart, and a clone has the same times', async () => {
  const repo = plannedRepository(['Cart']);
  repo.write({ '.git/hooks/pre-commit': '#!/bin/sh\n' });
  chmodSync(join(repo.root, '.git/hooks/pre-commit'), 0o755);
  await runIn(repo, scriptedAgent([{ write: { cart: '' } }]));
  const clone = folderWith();
  repo.git('clone', '-q', '.', clone);

  const timesIn = async (cwd: string) => {
    const { plans } = await gather(findWorkspace({ cwd, env: repo.env }), repo.env);
    return plans[0].iterations.map(({ ms, checksMs, times }) => ({ ms, checksMs, times }));
  };
  const here = await timesIn(repo.root);
  assert.deepEqual(
    here.map(({ times }) => Object.keys(times)),
    [['hooks']],
  );
  assert.deepEqual(await timesIn(clone), here);
  assert.equal(repo.git('status', '--short'), '');
});

test.run();
