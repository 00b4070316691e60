import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { test } from 'uvu';
import { scriptedAgent } from '../tools/fixtures/agent.js';
import { plannedRepository, runIn } from '../tools/fixtures/loop.js';
import { ralph } from './support/ralph.js';

const repo = plannedRepository(['Cart </script><script>']);
test.before(async () => {
  await runIn(repo, scriptedAgent([{ write: { broken: 'no cart\x1b[2J' } }]), { maxIterations: 1 });
});

test('ralph report writes one file with all its data, and leaves the tree clean', async () => {
  const { stdout, exitCode } = await ralph(repo, ['report']);
  const html = readFileSync(fileURLToPath(/file:\S+/.exec(String(stdout))?.[0] ?? ''), 'utf8');
  const report = JSON.parse(/<script type="application\/json" id="report">([^]*?)<\/script>/.exec(html)?.[1] ?? '');
  assert.deepEqual([exitCode, report.plans[0].phases[0].title], [0, 'Cart </script><script>']);
  assert.equal(repo.git('status', '--porcelain', '--ignored'), '');
});

test('a wrong output or iteration is named, with what to do', async () => {
  const [report, log] = await Promise.all([
    ralph(repo, ['report', '--output', 'PRD.md/x.html']),
    ralph(repo, ['log', 'last']),
  ]);
  assert.deepEqual([report.exitCode, log.exitCode], [1, 2]);
  assert.match(String(report.stderr), /^ralph: Cannot write to .*x\.html.*\nGive --output a writable file\.$/);
  assert.match(String(log.stderr), /"last" is not the number of an iteration/);
});

test('ralph log shows the failure, and ralph attempts gets the work back', async () => {
  assert.match(String((await ralph(repo, ['log', '1'])).stdout), /│ BROKEN: no cart\n/);
  const [, id = ''] =
    /^(\w{7}) .* PRD\.md +1 +attempt on phase 1 - Cart/m.exec(String((await ralph(repo, ['attempts'])).stdout)) ?? [];
  assert.match(String((await ralph(repo, ['attempts', 'show', id])).stdout), /\n\+no cart\n/);
  assert.match(String((await ralph(repo, ['attempts', 'restore', id])).stdout), /Restored 1 file.*: broken$/);
  assert.equal(repo.read('broken'), 'no cart\x1b[2J');
});

test.run();
