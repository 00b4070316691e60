import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { test } from 'uvu';
import manifest from '../../package.json' with { type: 'json' };
import { COMMANDS } from '../../packages/cli/src/commands.js';
import { repositoryWith } from '../../tools/fixtures/repository.js';
import { coder, exits, plainFolder, planOf, testOnBoth } from './runtimes.js';

testOnBoth('help is grouped and has examples, and a mistyped command exits 2', async (ralph) => {
  const place = plainFolder();
  const { stdout } = await exits(0, ralph(place, ['--help']));
  assert.match(stdout, /^Work:[^]*^Steer:[^]*^Look:[^]*^Set up:[^]*^Examples:/m);
  for (const name of Object.keys(COMMANDS)) assert.match(stdout, new RegExp(`^  ${name} `, 'm'));
  assert.match((await exits(0, ralph(place, ['run', '-h']))).stdout, /^Loop:[^]*^Git:[^]*^Output:[^]*^Examples:/m);
  assert.equal((await exits(0, ralph(place, ['--version']))).stdout, manifest.version);
  assert.match((await exits(2, ralph(place, ['stauts']))).stderr, /Did you mean status/);
});

testOnBoth('init makes a plan and a repository from typed text, and never replaces a plan', async (ralph) => {
  const place = plainFolder();
  await exits(0, ralph(place, ['init', '- [ ] One\\n- [ ] Two']));
  assert.equal(place.git('status', '--porcelain'), '?? PRD.md\n?? progress.json');
  assert.match((await exits(1, ralph(place, ['init', 'Something else']))).stderr, /a plan already/);
  assert.equal(
    (await exits(0, ralph(place, ['status']))).stdout,
    'PRD.md: open\n  0 of 2 phases done · iteration 0\n  · 1. One\n  · 2. Two',
  );
});

testOnBoth('init takes a file as it is, and its bare template is no plan yet', async (ralph) => {
  const place = plainFolder({ 'idea.md': '- [ ] Split on \\n\n' });
  await exits(0, ralph(place, ['init', 'idea.md', '--working-dir=one']));
  assert.equal(place.read('one/PRD.md'), place.read('idea.md'));
  await exits(0, ralph(place, ['init']));
  const { stdout, stderr } = await exits(1, ralph(place, ['status', '--json']));
  assert.equal(JSON.parse(stdout).loops[0].state, 'unreadable');
  assert.match(stderr, /PRD\.md:\d+: .*placeholder/);
});

testOnBoth('a loop that paused itself is shown, looked into and resumed by the commands it names', async (ralph) => {
  const repo = repositoryWith({ 'docs/tasks.md': planOf('One') });
  const agent = coder({ write: { broken: 'HALF-DONE\n' }, say: 'MY-REPLY' });
  const flags = ['--plan=docs/tasks.md', '--verify-cmd=test ! -f broken', '--max-failures=1'];
  const { all } = await exits(1, ralph(repo, ['run', ...agent.flags, ...flags]));
  assert.match((await exits(0, ralph(repo, ['status']))).stdout, /^docs\/tasks.md: paused[^]*last failure: test ! -f/);
  assert.match((await exits(0, ralph(repo, ['log']))).stdout, /MY-REPLY/);
  assert.match((await exits(0, ralph(repo, ['attempts', 'show']))).stdout, /\+HALF-DONE/);
  assert.match((await exits(0, ralph(repo, ['report']))).stdout, /file:.*\.html/);

  const next = /^Next: ralph (resume .*)$/m.exec(all)?.[1].split(' ') ?? assert.fail(all);
  assert.match((await exits(0, ralph(repo, next))).stdout, /docs\/tasks.progress.json are uncommitted/);
});

testOnBoth('guard exits 1 for a change that breaks the constraints, and 0 within them', async (ralph) => {
  const repo = repositoryWith({ 'constraints.json': { denyPaths: ['vendor'] } });
  repo.write({ 'src/a': '1' });
  assert.match((await exits(0, ralph(repo, ['guard']))).stdout, /^Passed: 1 changed file/);
  repo.write({ 'vendor/b': '1' });
  assert.match((await exits(1, ralph(repo, ['guard']))).stdout, /✗ paths: [^]*vendor\/b/);
});

testOnBoth('doctor gives each fault its remedy, and leaves nothing behind', async (ralph, { name }) => {
  const place = plainFolder({ 'PRD.md': planOf('One'), Makefile: 'test:\n\ttrue\n' });
  const sick = await exits(1, ralph(place, ['doctor']));
  assert.match(sick.stdout, new RegExp(`^✓ runtime +${name} `));
  assert.match(sick.stdout, /^✗ agent +No agent is on PATH.*\n +Install one/m);

  const bin = plainFolder({ codex: '#!/bin/sh\n' }).root;
  const { stdout } = await exits(0, ralph(place, ['doctor'], { env: { PATH: `${bin}:${place.env.PATH}` } }));
  for (const line of [/^✓ git/m, /^✓ folder/m, /1 phase/, /checked by make test/, /would use codex/]) {
    assert.match(stdout, line);
  }
  assert.deepEqual(readdirSync(place.root).sort(), ['Makefile', 'PRD.md']);
});

test.run();
