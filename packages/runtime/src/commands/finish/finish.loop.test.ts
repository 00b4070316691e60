import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { CLAIM, scriptedAgent, type Step } from '../../../../../tools/fixtures/agent.js';
import { folderWith, writeFiles } from '../../../../../tools/fixtures/folder.js';
import { attemptsIn, plannedRepository, planOf, runIn } from '../../../../../tools/fixtures/loop.js';
import { originOf } from '../../../../../tools/fixtures/remote.js';
import { repositoryWith, type Repository } from '../../../../../tools/fixtures/repository.js';
import { readStatus } from '../status.js';
import { finishPlan } from './finish.js';
import { runsOf } from './tidy.js';

const finish = ({ root, env }: Repository, tidy = false, plan?: string) =>
  finishPlan({ cwd: root, env, tidy, options: { plan } });
const changedBy = (repo: Repository, commit: string) =>
  repo.git('show', '--format=', '--name-only', '--no-renames', commit).split('\n');

/** The cart takes two commits with a stop between them, and the tax one. */
const STEPS: Step[] = [
  { write: { cart: 'half\n' }, say: '<summary>Began the cart.</summary><lesson>Prices are in cents.</lesson>' },
  { write: { broken: 'x' } },
  { write: { broken: null, cart: 'whole\n' }, say: `<summary>Ended the cart.</summary>\n${CLAIM}` },
  { write: { tax: '' } },
];

async function closedPlan(between?: (repo: Repository) => void) {
  const repo = repositoryWith({ 'README.md': '' });
  repo.write({ 'PRD.md': planOf('Cart', 'Tax'), 'progress.txt': 'Use tabs.\n' });
  const agent = scriptedAgent(STEPS);
  await runIn(repo, agent, { maxIterations: 2 });
  between?.(repo);
  assert.equal((await runIn(repo, agent)).outcome, 'done');
  return repo;
}

test('archives the plan, keeps what was learned, and leaves the rest of the tree alone', async () => {
  const repo = await closedPlan();
  const [plan, tip] = [repo.read('PRD.md'), repo.git('rev-parse', 'HEAD')];
  repo.write({ 'README.md': 'mine', staged: '' });
  repo.git('add', 'staged');
  const { archive, description, kept } = await finish(repo);

  assert.match(archive, /^\.ralph\/archive\/[\d-]{10}-shop\.md$/);
  assert.deepEqual([repo.read(archive), repo.git('rev-parse', 'HEAD^')], [plan, tip]);
  assert.deepEqual(repo.git('ls-tree', '-r', '--name-only', 'HEAD').split('\n'), [
    archive,
    'README.md',
    'cart',
    'progress.txt',
    'tax',
  ]);
  assert.equal(repo.git('status', '--porcelain'), 'M README.md\nA  staged');
  assert.equal(repo.read('progress.txt'), 'Use tabs.\n\n## Lesson learned (earlier plans)\n- Prices are in cents.\n');
  assert.match(description.body, /Finished[^]*Began the cart[^]*Ended the cart[^]*4 iterations, 1 refused/);
  assert.ok(['ralph_log.md', 'description.md', 'events.jsonl'].every((name) => existsSync(join(kept, name))));
  assert.deepEqual([attemptsIn(repo), readStatus({ cwd: repo.root, env: repo.env }).loops], [[], []]);
  assert.match(repo.git('for-each-ref', 'refs/ralph/finished'), /attempts\//);
});

test('tidy leaves one commit for each phase, with no state, and keeps the old tip', async () => {
  const repo = await closedPlan();
  const tip = repo.git('rev-parse', 'HEAD');
  const { archive, oldTip = '' } = await finish(repo, true);
  assert.deepEqual(
    ['HEAD~2', 'HEAD~1', 'HEAD'].map((commit) => changedBy(repo, commit)),
    [['cart'], ['tax'], [archive, 'progress.txt']],
  );
  assert.deepEqual(
    [repo.subjects().length, repo.git('rev-parse', oldTip), repo.git('status', '--porcelain')],
    [4, tip, ''],
  );
  assert.match(
    repo.git('log', '-1', '--format=%B', 'HEAD~2'),
    /completed phase 1[^]*Began the cart[^]*Ended the cart[^]*Evidence/,
  );
});

const BARRIERS: Record<string, (repo: Repository) => void> = {
  'is on a remote'(repo) {
    repo.git('init', '-q', '--bare', join(repo.root, '.git', 'origin.git'));
    repo.git('remote', 'add', 'origin', join(repo.root, '.git', 'origin.git'));
    repo.git('push', '-q', 'origin', 'main');
  },
  'was not made by Ralph': (repo) => repo.commit('mine', { mine: '' }),
  'has another author': (repo) => repo.git('commit', '-q', '--amend', '--no-edit', '--reset-author'),
};
for (const [why, make] of Object.entries(BARRIERS)) {
  test(`tidy keeps a commit that ${why}`, async () => {
    let kept = '';
    const repo = await closedPlan((repo) => (make(repo), (kept = repo.git('rev-parse', 'HEAD'))));
    const { notes } = await finish(repo, true);
    assert.ok(notes[0].includes(why), notes[0]);
    assert.equal(repo.git('rev-parse', 'HEAD~3'), kept);
    assert.deepEqual([repo.has('progress.json'), repo.git('status', '--porcelain')], [false, '']);
  });
}

test("tidy carries another plan's commits along, so that each can be tidied in turn", async () => {
  const repo = repositoryWith({ 'a/PRD.md': planOf('A'), 'b/PRD.md': planOf('B') });
  for (const name of ['a', 'b'])
    await runIn(repo, scriptedAgent([{ write: { [`${name}/x`]: '' } }]), { plan: `${name}/PRD.md` });
  await assert.rejects(finish(repo), /Several plans are closed/);
  for (const name of ['a', 'b']) await finish(repo, true, `${name}/PRD.md`);
  assert.deepEqual(
    [changedBy(repo, 'HEAD~3'), changedBy(repo, 'HEAD~2'), repo.subjects().length],
    [['a/x'], ['b/x'], 5],
  );
});

test('a key that cannot sign changes nothing, and one that can signs every new commit', async () => {
  const repo = plannedRepository(['Cart']);
  await runIn(repo, scriptedAgent([{ write: { cart: '' } }]));
  const tip = repo.git('rev-parse', 'HEAD');
  repo.git('config', 'commit.gpgSign', 'true');
  repo.git('config', 'gpg.program', 'false');
  await assert.rejects(finish(repo, true), /sign/);
  assert.deepEqual([repo.git('rev-parse', 'HEAD'), repo.git('status', '--porcelain')], [tip, '']);

  const signature = '-----BEGIN PGP SIGNATURE-----\\n\\nx\\n-----END PGP SIGNATURE-----\\n';
  repo.write({
    '.git/signer': `#!/bin/sh\ncat > /dev/null\nprintf "\\n[GNUPG:] SIG_CREATED \\n" >&2\nprintf -- "${signature}"\n`,
  });
  repo.git('config', 'gpg.program', join(repo.root, '.git/signer'));
  await finish(repo, true);
  for (const commit of ['HEAD', 'HEAD^']) assert.match(repo.git('cat-file', 'commit', commit), /^gpgsig/m);
});

test('tidy leaves what was pushed from a clone that does not track the branch', async () => {
  const repo = originOf(repositoryWith({ 'README.md': '' })).clone(['--single-branch']);
  repo.git('checkout', '-qb', 'topic');
  repo.write({ 'PRD.md': planOf('Cart', 'Tax') });
  const agent = scriptedAgent([{ write: { cart: '' } }, { write: { tax: '' } }]);
  await runIn(repo, agent, { push: true, maxPhases: 1 });
  const pushed = repo.git('rev-parse', 'HEAD');
  await runIn(repo, agent);
  const { notes } = await finish(repo, true);
  assert.match(notes.join('\n'), new RegExp(`${pushed.slice(0, 7)} is on a remote[^]*Rebuilt`));
  assert.equal(repo.git('merge-base', 'HEAD', pushed), pushed);
});

test('tidy writes conventional subjects where the history has them', async () => {
  const repo = repositoryWith({ 'README.md': '' });
  for (const subject of ['feat: sell', 'fix(shop): round']) repo.git('commit', '--allow-empty', '-qm', subject);
  repo.write({ 'PRD.md': planOf('Cart', 'Fix the tax') });
  await runIn(repo, scriptedAgent([{ write: { cart: '' } }, { write: { tax: '' } }]));
  await finish(repo, true);
  assert.deepEqual(repo.git('log', '-3', '--format=%s').split('\n'), [
    'chore(ralph): archive the plan "Shop"',
    'fix: fix the tax',
    'feat: cart',
  ]);
});

test('commits are joined only where nothing but state lies between them', () => {
  const runs = runsOf([...'.aa..ab.a..'], (letter) => (letter === '.' ? undefined : letter));
  assert.deepEqual(
    runs.map(({ commits }) => commits.join('')),
    ['.', 'aa..a', 'b', '.', 'a', '..'],
  );
});

test('an open plan is refused, and uncommitted work is not committed', async () => {
  const repo = plannedRepository(['Cart']);
  await assert.rejects(finish(repo), /not closed\. It has 1 open phase: Cart/);
  await runIn(repo, scriptedAgent([{ write: { cart: '' } }]), { autoCommit: false });
  await assert.rejects(finish(repo, true), /uncommitted/);
  const { commit, archive, kept } = await finish(repo);
  assert.deepEqual(
    [commit, repo.subjects(), repo.has(archive), repo.has('PRD.md')],
    [undefined, ['start'], true, false],
  );
  assert.ok(existsSync(join(kept, 'progress.json')));
});

test('it works outside git, and never archives over another plan', async () => {
  const repo = { ...plannedRepository([]), root: folderWith() };
  for (const title of ['Cart', 'Tax']) {
    writeFiles(repo.root, { 'PRD.md': `# Shop\n\n- [x] ${title}\n` });
    await finish(repo);
  }
  assert.equal(readdirSync(join(repo.root, '.ralph/archive')).filter((name) => name.endsWith('.md')).length, 2);
  assert.deepEqual(readStatus({ cwd: repo.root, env: repo.env }).loops, []);
});

for (const isFinished of [true, false]) {
  test(`a new plan starts with no history, ${isFinished ? 'after finish' : 'when written over a closed one'}`, async () => {
    const repo = await closedPlan();
    if (isFinished) await finish(repo);
    repo.write({ 'PRD.md': '# Bank\n\n- [ ] Tax\n- [ ] Pay\n' });
    const [{ iteration, usage, lastFailure, stop }] = readStatus({ cwd: repo.root, env: repo.env }).loops;
    assert.deepEqual([iteration, usage, lastFailure, stop], [0, null, null, null]);

    const agent = scriptedAgent([{ write: { vat: 'vat\n' } }, { write: { pay: '' } }]);
    assert.equal((await runIn(repo, agent, { roles: ['coder', 'reviewer', 'architect'] })).outcome, 'done');
    const [first] = agent.calls();
    assert.deepEqual([first.env.RALPH_ITERATION, /Use tabs[^]*in cents/.test(first.prompt)], ['1', true]);
    for (const text of [...agent.calls().map(({ prompt }) => prompt), repo.read('ralph_log.md')]) {
      assert.doesNotMatch(text, /cart|b\/tax/i);
    }
    assert.deepEqual([repo.git('status', '--porcelain'), attemptsIn(repo)], ['', []]);
  });
}

test('tidy makes no commit of the state that a new plan has cleared away', async () => {
  const repo = plannedRepository(['Cart']);
  await runIn(repo, scriptedAgent([{ write: { cart: '' } }]));
  const before = repo.git('rev-parse', 'HEAD');
  repo.write({ 'PRD.md': '# Bank\n\n- [ ] Pay\n' });
  await runIn(repo, scriptedAgent([{ write: { pay: '' } }]));
  await finish(repo, true);
  assert.deepEqual([repo.git('rev-parse', 'HEAD~2'), changedBy(repo, 'HEAD^')], [before, ['pay']]);
  assert.deepEqual([repo.git('ls-files', '.ralph/context'), repo.git('status', '--porcelain')], ['', '']);
});

test('an open plan keeps its history until both its goal and its phases are replaced', async () => {
  const repo = plannedRepository(['Cart']);
  await runIn(repo, scriptedAgent([{ write: { broken: '' } }]), { maxFailures: 1 });
  const states = ['# Shop\n\n- [ ] Pay\n', '# Bank\n\n- [ ] A new cart\n', '# Bank\n\n- [ ] Pay\n'].map((plan) => {
    repo.write({ 'PRD.md': plan });
    return readStatus({ cwd: repo.root, env: repo.env }).loops[0].state;
  });
  assert.deepEqual(states, ['paused', 'paused', 'open']);
});

test('with the state ignored as the manual says, a branch holds only the work and the plan', async () => {
  const [, ignored] = /```gitignore\n([^`]*)/.exec(readFileSync('docs/finishing.md', 'utf8')) ?? [];
  const repo = repositoryWith({ '.gitignore': ignored });
  repo.write({ 'PRD.md': planOf('Cart', 'Tax') });
  assert.equal((await runIn(repo, scriptedAgent(STEPS))).outcome, 'done');
  const { archive, description } = await finish(repo);
  const committed = new Set(repo.git('log', '--format=', '--name-only', '--no-renames').split('\n'));
  assert.deepEqual([...committed].sort(), ['.gitignore', archive, 'PRD.md', 'cart', 'tax']);
  assert.deepEqual(
    [repo.has('progress.json'), repo.has('progress.txt'), /4 iterations/.test(description.body)],
    [false, true, true],
  );
});

test("another tag's open tasks are not archived", async () => {
  const tasks = (status: string) => ({ tasks: [{ id: 1, title: 'Cart', description: 'A cart', status }] });
  const repo = repositoryWith({ 'tasks.json': { master: tasks('done'), later: tasks('pending') } });
  await assert.rejects(finish(repo, false, 'tasks.json'), /open tasks under other tags: later/);
});

test('a closed plan that gains a phase keeps its history', async () => {
  const repo = await closedPlan();
  repo.write({ 'PRD.md': '# Shop\n\n- [x] Tax\n- [ ] Pay\n' });
  assert.equal(readStatus({ cwd: repo.root, env: repo.env }).loops[0].iteration, 4);
});

test.run();
