import assert from 'node:assert/strict';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { scriptedAgent } from '../../../../../tools/fixtures/agent.js';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import { runIn } from '../../../../../tools/fixtures/loop.js';
import { repositoryWith } from '../../../../../tools/fixtures/repository.js';
import { findWorkspace } from '../../workspace/workspace.js';
import { gather } from './gather.js';

test('the times of checks, experiments, mutants and hooks are told apart, and a clone has the same times', async () => {
  const repo = repositoryWith({ 'PRD.md': '- [ ] Cart\n', 'cart.js': '', 'cart.test.js': '' });
  repo.write({ '.git/hooks/pre-commit': '#!/bin/sh\n' });
  chmodSync(join(repo.root, '.git/hooks/pre-commit'), 0o755);
  const write = {
    'cart.js': 'exports.count = (items) => items.length;\n',
    'cart.test.js': "require('node:assert').equal(require('./cart.js').count([7]), 1);\n",
  };
  await runIn(repo, scriptedAgent([{ write }]), {
    verifyCmd: ['node cart.test.js'],
    proof: 'report',
    proofBudget: '2m',
  });
  const clone = folderWith();
  repo.git('clone', '-q', '.', clone);

  const timesIn = async (cwd: string) => {
    const { plans } = await gather(findWorkspace({ cwd, env: repo.env }), repo.env);
    return plans[0].iterations.map(({ ms, checksMs, times }) => ({ ms, checksMs, times }));
  };
  const here = await timesIn(repo.root);
  assert.deepEqual(
    here.map(({ times }) => Object.keys(times).sort()),
    [['experiments', 'hooks', 'mutants']],
  );
  const [{ ms, checksMs, times }] = here;
  const parts = [checksMs, ...Object.values(times)];
  assert.ok(parts.every((part) => part > 0) && parts.reduce((a, b) => a + b) <= ms, 'no time is counted twice');
  assert.deepEqual(await timesIn(clone), here);
  assert.equal(repo.git('status', '--short'), '');
});

test.run();
