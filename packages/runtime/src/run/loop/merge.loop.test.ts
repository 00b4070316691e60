import assert from 'node:assert/strict';
import { test } from 'uvu';
import { APPROVE } from '../../../../../tools/fixtures/agent.js';
import type { Files } from '../../../../../tools/fixtures/folder.js';
import { hastyClock, hostedWith, squashMerge } from '../../../../../tools/fixtures/github.js';
import { agentThat, type Turn } from '../../../../../tools/fixtures/lanes.js';
import { runIn } from '../../../../../tools/fixtures/loop.js';
import { openRequests } from '../../commands/github/open-requests.js';

const hubs = [];
test.after(() => Promise.all(hubs.map((hub) => hub.close())));

/** A closed plan's pull request, and a push to its base. The agent's `resolve` is for the merge. */
async function conflicting(files: Files, pushed: Files, resolve: (turn: Turn) => unknown = () => {}) {
  const service = await hostedWith(files);
  hubs.push(service.hub);
  const agent = agentThat((turn) => {
    if (turn.env.RALPH_ROLE !== 'coder') return APPROVE;
    return turn.title.startsWith('Merge') ? resolve(turn) : turn.tree.write({ greeting: 'Hi!\n' });
  });
  const clone = service.clone();
  const work = (where = clone, options = {}) =>
    runIn(where, undefined, { pr: true, roles: ['coder', 'architect'], ...options }, { agent, clock: hastyClock() });
  await work();
  const branch = clone.git('branch', '--show-current');
  const push = (changes: Files, to = 'main') => {
    const colleague = service.clone(`--branch=${to}`);
    colleague.commit('Get in the way', changes);
    colleague.git('push', '-q');
  };
  push(pushed);
  agent.turns.length = 0;
  return {
    ...{ service, clone, agent, work, branch, push },
    onBranch: (path: string) => service.origin.git('show', `${branch}:${path}`),
    merges: () => Number(service.origin.git('rev-list', '--count', '--merges', branch)),
    calls: () => agent.turns.map(({ env }) => env.RALPH_ROLE),
    async due() {
      const { root, env } = service.clone();
      return (await openRequests({ cwd: root, env })).plans.length;
    },
  };
}

const GREET = { 'PRD.md': '- [ ] Greet\n', greeting: 'Hi\n' };
const renew = (name: string) =>
  `- [ ] ${name} - Renew\n  - project: ${name}\n  - codemod: \`sed -i s/^old/new/ ${name}\`\n  - measure: \`grep -c old ${name}\`\n`;

test('the agent resolves a conflict, the remote gets only a merge that has passed, and the architect reads it', async () => {
  const seen: string[] = [];
  const it = await conflicting(GREET, { greeting: 'Hello\n' }, ({ tree, number }) => {
    seen.push(`${it.merges()} ${it.clone.read('greeting')}`);
    if (number > 1) tree.write({ greeting: 'Hello!\n', extra: 'more\n', broken: number === 2 ? 'yes' : null });
  });
  const before = it.service.origin.git('rev-parse', it.branch);
  assert.equal(await it.due(), 1);
  const { outcome, message } = await it.work();
  assert.equal(outcome, 'done', message);
  assert.deepEqual(it.calls(), ['coder', 'coder', 'coder', 'architect']);
  assert.deepEqual(seen, Array(3).fill('0 Hi!\n'));
  assert.match(it.agent.turns[1].prompt, /conflict markers in greeting/);
  assert.match(it.agent.turns[3].prompt, /\+more/);
  assert.equal(it.service.origin.git('rev-parse', `${it.branch}~2`), before);
  assert.deepEqual([it.merges(), await it.due()], [1, 0]);
  await squashMerge(it.service, 1);
  assert.equal(it.service.origin.git('show', 'main:greeting'), 'Hello!');
});

test('a merge that is given up leaves the branch unmerged, and another machine goes on from its attempt', async () => {
  const it = await conflicting(GREET, { greeting: 'Hello\n' }, ({ tree, number }) =>
    tree.write(number === 1 ? { greeting: 'Hello!\n', broken: 'yes' } : { broken: null }),
  );
  assert.equal((await it.work(it.clone, { maxIterations: 1 })).outcome, 'max-iterations');
  assert.deepEqual([it.merges(), it.onBranch('greeting'), await it.due()], [0, 'Hi!', 1]);

  const { outcome, message } = await it.work(it.service.clone('--depth=1', `--branch=${it.branch}`));
  assert.equal(outcome, 'done', message);
  assert.deepEqual([it.merges(), it.onBranch('greeting')], [1, 'Hello!']);
});

test('a push to the branch during the merge is kept, and the merge is made again', async () => {
  const it = await conflicting(GREET, { greeting: 'Hello\n' }, ({ tree, number }) => {
    if (number === 1) it.push({ note: 'mine\n' }, it.branch);
    tree.write({ greeting: 'Hello!\n' });
  });
  const { outcome, message } = await it.work();
  assert.equal(outcome, 'done', message);
  assert.deepEqual([it.merges(), it.onBranch('greeting'), it.onBranch('note')], [1, 'Hello!', 'mine']);
});

test('a codemod redoes its own files without an agent, and a base that merges cleanly is left out', async () => {
  const files = { 'PRD.md': ['a', 'b', 'c'].map(renew).join(''), a: 'old\n', b: 'old\n', c: 'old\n\n\n\n' };
  const it = await conflicting(files, { c: 'old\n\n\n\nold too\n' });
  assert.deepEqual([await it.due(), (await it.work()).outcome, it.merges()], [0, 'done', 0]);

  it.push({ b: 'old, and more\n' });
  const { outcome, message } = await it.work();
  assert.equal(outcome, 'done', message);
  assert.deepEqual([it.calls(), it.onBranch('b'), it.onBranch('c')], [[], 'new, and more', 'new\n\n\n\nnew too']);
});

test('a plan that the base has changed beside a tick keeps both, and its new phase is done', async () => {
  const it = await conflicting({ ...GREET, a: 'old\n' }, { 'PRD.md': `- [ ] Greet\n${renew('a')}` });
  const { outcome, message } = await it.work();
  assert.equal(outcome, 'done', message);
  assert.match(it.onBranch('PRD.md'), /^- \[x\] Greet\n- \[x\] a - Renew\n/);
  assert.deepEqual([it.merges(), it.calls()], [1, ['architect']]);
});

test.run();
