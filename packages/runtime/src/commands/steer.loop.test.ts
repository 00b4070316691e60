import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'uvu';
import { CLAIM, scriptedAgent } from '../../../../tools/fixtures/agent.js';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { planOf, plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';
import { repositoryAt, repositoryWith } from '../../../../tools/fixtures/repository.js';
import { readStatus } from './status.js';
import { cancelLoops, pauseLoops, resumeLoops, sendNote } from './steer.js';

const at = ({ root, env }, folder = '.', options = {}) => ({ cwd: join(root, folder), env, options });
const states = (repo) => readStatus(at(repo)).loops.map(({ state }) => state);
const TWO_PROJECTS = {
  'nx.json': {},
  'a/project.json': {},
  'a/PRD.md': planOf('One'),
  'a/src/index.js': '',
  'b/project.json': {},
  'b/PRD.md': planOf('One'),
};

test('a command is for the loops in and below its folder, or for the one it names', async () => {
  const repo = repositoryWith(TWO_PROJECTS);
  pauseLoops(at(repo, 'a/src'));
  assert.deepEqual(states(repo), ['paused', 'open']);
  pauseLoops(at(repo));
  resumeLoops(at(repo, 'b', { project: 'a' }));
  assert.deepEqual(states(repo), ['open', 'paused']);

  assert.throws(() => sendNote('Hello', at(repo)), /a\/PRD.md, b\/PRD.md/);
  assert.throws(() => sendNote(' ', at(repo, 'a')), /empty/);
  assert.throws(() => pauseLoops(at(repo, '.', { plan: 'c.md' })), /no plan at c.md/);
  assert.throws(() => pauseLoops({ cwd: folderWith(), env: {} }), /No loop is running/);
  assert.deepEqual(await cancelLoops(at(repo)), []);
  assert.equal(repo.git('status', '--porcelain'), '');
});

test('a loop is reached while its agent has the plan and the project graph broken', async () => {
  const repo = plannedRepository(['One']);
  let cancelled;
  const call = async ({ signal }) => {
    repo.write({ 'nx.json': '{', 'project.json': '{ "name": "app",', 'PRD.md': '' });
    assert.deepEqual(sendNote('Hello', at(repo, '.', { project: 'app' })), { plan: 'PRD.md', running: true });
    cancelled = cancelLoops(at(repo));
    await new Promise((resolve) => signal.addEventListener('abort', resolve));
    return { message: '' };
  };
  assert.equal((await runIn(repo, undefined, {}, { agent: { name: 'own', call } })).outcome, 'cancelled');
  assert.deepEqual(await cancelled, [{ plan: 'PRD.md', running: false }]);
});

test('a prompt takes a note and a pause, in a repository or not, and the plan beside it takes neither', async () => {
  for (const place of [plannedRepository(['One']), repositoryAt(folderWith({ 'PRD.md': planOf('One') }))]) {
    const prompts = [];
    const call = async ({ prompt }) => {
      if (prompts.push(prompt) === 1) sendNote('MY-NOTE', at(place));
      if (prompts.length === 3) pauseLoops(at(place));
      return { message: 'More to do.' };
    };
    const { outcome } = await runIn(place, undefined, {}, { prompt: 'Go', agent: { name: 'own', call } });
    assert.deepEqual([outcome, ...prompts.map((text) => text.includes('MY-NOTE'))], ['paused', false, true, true]);
    assert.deepEqual(states(place), ['open']);
  }
});

test('resume lifts every kind of pause at once, and the next run commits its edits', async () => {
  const repo = plannedRepository(['One'], { 'AGENTS.md': 'Be kind.\n\n- PAUSED: false\n' });
  const agent = scriptedAgent([{ write: { broken: 'x' } }, { write: { broken: null, a: '1' }, say: CLAIM }]);
  assert.equal((await runIn(repo, agent, { maxFailures: 1 })).outcome, 'max-failures');
  pauseLoops(at(repo));
  assert.throws(() => resumeLoops({ cwd: repo.root, env: { RALPH_ROLE: 'coder' } }), /An agent may not/);

  assert.deepEqual(resumeLoops(at(repo)), [{ plan: 'PRD.md', running: false, edited: ['AGENTS.md', 'progress.json'] }]);
  const [{ state, consecutiveFailures }] = readStatus(at(repo)).loops;
  assert.deepEqual([state, consecutiveFailures, repo.read('AGENTS.md')], ['open', 0, 'Be kind.\n\n- PAUSED: false\n']);
  assert.equal((await runIn(repo, agent, { maxFailures: 1 })).outcome, 'done');
  assert.equal(repo.git('status', '--porcelain'), '');
});

test("resume edits no file while another plan's loop has the tree", async () => {
  const repo = plannedRepository(['One'], { 'b/PRD.md': planOf('One'), 'b/AGENTS.md': 'PAUSED: true\n' });
  const call = async () => {
    assert.throws(() => resumeLoops(at(repo, 'b')), /is working in this tree/);
    return { message: '<blocked>Seen.</blocked>' };
  };
  assert.equal(
    (await runIn(repo, undefined, { worktree: false }, { agent: { name: 'own', call } })).outcome,
    'blocked',
  );
  assert.equal(repo.read('b/AGENTS.md'), 'PAUSED: true\n');
});

test.run();
