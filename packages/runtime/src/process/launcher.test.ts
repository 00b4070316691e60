import assert from 'node:assert/strict';
import { test } from 'uvu';
import { repositoryWith } from '../../../../tools/fixtures/repository.js';
import { acpAgent } from '../agents/acp/agent.js';
import { commandAgent } from '../agents/command.js';
import { programAgent } from '../agents/program-agent.js';
import { claude } from '../agents/programs/claude.js';
import { commitWork, messageObjection } from '../git/commit.js';
import { findRepo } from '../git/repo.js';
import { gitOnline } from '../land/remote/git.js';
import { lockFileFollower } from '../trees/packages/install.js';
import { runTasks } from '../verify/nx/tasks.js';
import { readGraph } from '../verify/nx/workspace.js';
import { runCommand } from '../verify/shell.js';
import type { Launcher } from './launcher.js';

test('agents, checks, Nx, installs, hooks and pushes start through the launcher, and name their purpose', async () => {
  const { root, env, write } = repositoryWith({ 'package-lock.json': {} });
  write({ '.git/hooks/commit-msg': '', 'node_modules/nx/package.json': { version: '22.0.0', bin: { nx: 'nx.js' } } });
  const repo = findRepo(root, env) ?? assert.fail();
  const launcher: Launcher = { start: ({ purpose }) => Promise.reject(new Error(purpose)) };
  const { signal } = new AbortController();
  const quiet = (): void => {};
  const request = { prompt: '', cwd: root, env, launcher, signal, onEvent: quiet, onOutput: quiet };
  const limits = { root, env, launcher, signal, maxBytes: 0 };
  const roots = { from: `${root}/none`, to: root };
  const install = lockFileFollower({ roots, folders: ['.'], env, launcher, signal: () => signal, say: quiet });

  const server = acpAgent({ name: 'acp', login: '' }, { file: 'true' });
  for (const agent of [commandAgent('true'), programAgent(claude, 'true', []), server]) {
    await assert.rejects(agent.call({ ...request, access: 'write' }), { message: 'agent' });
    await assert.rejects(agent.call({ ...request, access: 'read' }), { message: 'reading-agent' });
  }
  await assert.rejects(runCommand('true', limits), { message: 'check' });
  await assert.rejects(runTasks({ args: [], targets: [] }, new Map(), limits), { message: 'check' });
  await assert.rejects(readGraph(root, { env, launcher }), { message: 'nx' });
  await assert.rejects(install(), { message: 'install' });
  await assert.rejects(commitWork(repo, 'a', { launcher, signal }), { message: 'commit' });
  await assert.rejects(messageObjection(repo, 'a', { launcher, signal }), { message: 'commit' });
  await assert.rejects(gitOnline({ repo, launcher, urls: [], stopping: signal }, ['fetch']), { message: 'remote' });
});

test.run();
