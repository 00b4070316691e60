import assert from 'node:assert/strict';
import { test } from 'uvu';
import { repositoryWith } from '../../../../tools/fixtures/repository.js';
import { acpAgent } from '../agents/acp/agent.js';
import { commandAgent } from '../agents/command.js';
import { programAgent } from '../agents/program.js';
import { claude } from '../agents/programs/claude.js';
import { Remote } from '../deliver/remote/remote.js';
import { findRepo } from '../git/repo.js';
import { install } from '../trees/packages/install.js';
import { runTasks } from '../checks/nx/tasks.js';
import { readGraph } from '../checks/nx/ask.js';
import { runProbe } from '../checks/probe.js';
import { runCheck } from '../checks/shell.js';
import type { Launcher } from './start.js';

test('agents, checks, Nx, installs, experiments and pushes start through the launcher, and name their purpose', async () => {
  const { root, env, write } = repositoryWith({ 'package-lock.json': {} });
  write({ 'node_modules/nx/package.json': { version: '22.0.0', bin: { nx: 'nx.js' } } });
  const repo = findRepo(root, env) ?? assert.fail();
  const launcher: Launcher = { start: ({ purpose }) => Promise.reject(new Error(purpose)) };
  const { signal } = new AbortController();
  const quiet = (): void => {};
  const request = { prompt: '', cwd: root, env, launcher, signal, onEvent: quiet, onOutput: quiet };
  const limits = { root, env, launcher, signal, maxBytes: 0 };
  const roots = { from: `${root}/none`, to: root };
  const setup = { roots, env, session: { launcher, signal }, limitMs: 0 };

  const server = acpAgent({ name: 'acp', login: '' }, { file: 'true' });
  for (const agent of [commandAgent('true'), programAgent(claude, 'true', []), server]) {
    await assert.rejects(agent.call({ ...request, access: 'write' }), { message: 'agent' });
    await assert.rejects(agent.call({ ...request, access: 'read' }), { message: 'reading-agent' });
  }
  await assert.rejects(runCheck('true', limits), { message: 'check' });
  await assert.rejects(runTasks({ args: [], targets: [] }, new Map(), limits), { message: 'check' });
  await assert.rejects(readGraph(root, { env, launcher }), { message: 'nx' });
  await assert.rejects(install(setup, root, 'true'), { message: 'install' });
  const probe = (isVariant) => runProbe({ checks: [{ name: 'true' }], survey: {}, files: [], isVariant }, [], limits);
  await assert.rejects(probe(true), { message: 'experiment' });
  await assert.rejects(probe(false), { message: 'check' });
  await assert.rejects(new Remote({ launcher, signal }, repo, { remote: 'origin', urls: [], branch: 'main' }).tip(), {
    message: 'remote',
  });
});

test.run();
