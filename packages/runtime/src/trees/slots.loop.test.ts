import assert from 'node:assert/strict';
import { existsSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { agentThat } from '../../../../tools/fixtures/lanes.js';
import { planOf, plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';
import { repositoryWith } from '../../../../tools/fixtures/repository.js';

async function workTreeOfRun(repo) {
  const agent = agentThat(({ tree, title }) => tree.write({ [title]: '1' }));
  await runIn(repo, undefined, { maxPhases: 1 }, { agent });
  return agent.turns[0].cwd;
}

test('a second run works in the tree of the first', async () => {
  const repo = plannedRepository(['One', 'Two']);
  assert.equal(await workTreeOfRun(repo), await workTreeOfRun(repo));
});

test('the trees of a repository that was deleted go after a week', async () => {
  const deleted = plannedRepository(['One']);
  const tree = await workTreeOfRun(deleted);
  rmSync(deleted.root, { recursive: true });
  const runElsewhere = () => workTreeOfRun(repositoryWith({ 'PRD.md': planOf('One') }, deleted.env));

  await runElsewhere();
  assert.ok(existsSync(tree));
  const then = new Date(Date.now() - 8 * 86_400_000);
  utimesSync(join(tree, '../../slot.json'), then, then);
  await runElsewhere();
  assert.ok(!existsSync(tree));
});

test('a cache folder that cannot be written stops the run with the remedy, before any call', async () => {
  const repo = plannedRepository(['One']);
  writeFileSync(join(repo.env.HOME, '.cache'), '');
  const agent = agentThat(() => {});
  const { outcome, remedy } = await runIn(repo, undefined, {}, { agent });
  assert.deepEqual([outcome, agent.turns], ['failed', []]);
  assert.match(remedy, /XDG_CACHE_HOME/);
});

test.run();
