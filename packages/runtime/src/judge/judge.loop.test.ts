import assert from 'node:assert/strict';
import { test } from 'uvu';
import { APPROVE, CLAIM, REJECT, scriptedAgent } from '../../../../tools/fixtures/agent.js';
import { agentThat } from '../../../../tools/fixtures/lanes.js';
import { plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';
import { repositoryAt } from '../../../../tools/fixtures/repository.js';
import { originOf } from '../../../../tools/fixtures/remote.js';
import { repositoryWith } from '../../../../tools/fixtures/repository.js';
import { accepts } from '../trees/verdict.js';
import { GATES } from './gates.js';

const REVIEWED = { roles: ['coder', 'reviewer'] };
const SWAP = 'if grep -qs honest cart.js; then echo swapped > cart.js; fi';

test('evidence for one tree accepts no other, and every gate must have given it', () => {
  const change = { base: 'base', tree: 'seen', files: [] };
  const evidence = [{ gate: 'checks', tree: 'seen', refusals: [] }];
  assert.equal(accepts({ change, gates: ['checks'], evidence }, 'seen'), true);
  assert.equal(accepts({ change, gates: ['checks'], evidence }, 'other'), false);
  assert.equal(accepts({ change, gates: ['checks', 'review'], evidence }, 'seen'), false);
});

for (const [writer, files, options] of [
  ['check', {}, { verifyCmd: [SWAP] }],
  ['hook', { '.git/hooks/pre-commit': `#!/bin/sh\n${SWAP}\ngit add -A\n` }, {}],
] as const) {
  test(`the reviewer sees what a ${writer} has rewritten before it is committed`, async () => {
    const repo = plannedRepository(['Cart']);
    repo.write(files);
    const reviews: string[] = [];
    const agent = agentThat(({ tree, access, prompt }) => {
      if (access === 'write') return tree.write({ 'cart.js': 'honest\n' });
      reviews.push(prompt);
      return prompt.includes('+swapped') ? `Not this. ${REJECT}` : APPROVE;
    });
    const { phasesFinished } = await runIn(repo, undefined, { ...REVIEWED, ...options, maxIterations: 1 }, { agent });
    assert.equal(phasesFinished, 0);
    assert.match(reviews.at(-1), /\+swapped/);
    assert.equal(repo.git('log', '--format=%s', '--', 'cart.js'), '');
  });
}

test('the proof of an approved claim with no change says that nothing changed', async () => {
  const agent = agentThat(({ access }) => (access === 'write' ? CLAIM : APPROVE));
  const { events } = await runIn(plannedRepository(['Cart']), undefined, { ...REVIEWED, proof: 'report' }, { agent });
  assert.equal(events.find(({ type }) => type === 'iteration_end').proof.reason, 'No source or test changed.');
});

test('an edit that the build takes back ticks nothing', async () => {
  const repo = plannedRepository(['Cart'], { 'source.txt': 'old\n', 'generated.txt': 'old\n' });
  const agent = scriptedAgent([{ write: { 'generated.txt': 'new\n' } }]);
  const { events } = await runIn(repo, agent, { verifyCmd: ['cp source.txt generated.txt'], maxIterations: 1 });
  const { result, refusals } = events.find(({ type }) => type === 'iteration_end');
  assert.deepEqual([result, refusals.map(({ rule }) => rule)], ['refused', ['no-change']]);
  assert.match(repo.read('PRD.md'), /\[ \] Cart/);
});

test("a phase's summary reaches its own next prompt, and no other lane's", async () => {
  const repo = repositoryWith({ 'PRD.md': '1. [ ] Cart\n   - depends on: none\n2. [ ] Tax\n   - depends on: none\n' });
  const agent = agentThat(({ tree, title, number }) => {
    tree.write({ [`${title}.js`]: `${number}\n` });
    return number < 3 ? `<summary>Halfway through ${title}.</summary>` : CLAIM;
  });
  const { outcome } = await runIn(repo, undefined, { concurrency: 2, carryContext: 'summary' }, { agent });
  assert.equal(outcome, 'done');
  assert.equal(new Set(agent.turns.map(({ cwd }) => cwd)).size, 2);
  for (const { title, number, prompt } of agent.turns) {
    assert.equal(prompt.includes(`Halfway through ${title}.`), number > 1);
    assert.ok(!prompt.includes(`Halfway through ${title === 'Cart' ? 'Tax' : 'Cart'}.`));
  }
});

test('work that was allowed to fail its checks is pushed later', async () => {
  const origin = originOf(repositoryWith({ 'PRD.md': '- [ ] Break\n  - allow: failing checks\n- [ ] Repair\n' }));
  const clone = origin.clone();
  const agent = scriptedAgent([{ write: { broken: 'for now' } }, { write: { broken: null, 'cart.js': '' } }]);
  assert.equal((await runIn(clone, agent, { maxIterations: 1 })).phasesFinished, 1);
  assert.equal((await runIn(clone, agent, { push: true })).outcome, 'done');
  assert.equal(origin.git('rev-parse', 'main'), clone.git('rev-parse', 'main'));
});

test('a gate can look at another tree, and leaves nothing of that behind', async () => {
  const repo = plannedRepository(['Cart'], { 'cart.js': 'old\n' });
  const seen: unknown[] = [];
  GATES.push({
    name: 'looking back',
    judge: ({ lane }, { change }) =>
      lane.inCheckTree(change.base, async ({ root }) => {
        const there = repositoryAt(root, repo.env);
        seen.push(there.read('cart.js'), there.has('tax.js'));
        there.write({ 'junk.txt': '' });
        return { refusals: [] };
      }),
  });
  const agent = scriptedAgent([{ write: { 'cart.js': 'new\n', 'tax.js': '' } }]);
  assert.equal((await runIn(repo, agent).finally(() => GATES.pop())).outcome, 'done');
  assert.deepEqual(seen, ['old\n', false]);
  assert.deepEqual([repo.git('show', 'HEAD:cart.js'), repo.has('tax.js'), repo.has('junk.txt')], ['new', true, false]);
  assert.equal(repo.git('status', '--porcelain'), '');
});

test('an unchanged retry of what the checks refused starts no reviewer', async () => {
  const agent = scriptedAgent({ coder: [{ write: { broken: 'yes' } }] });
  const { events } = await runIn(plannedRepository(['One']), agent, { roles: ['coder', 'reviewer'], maxIterations: 2 });
  const retry = events.flatMap((event) => (event.type === 'role_start' && event.iteration === 2 ? event.role : []));
  assert.deepEqual(retry, ['coder']);
});

test.run();
