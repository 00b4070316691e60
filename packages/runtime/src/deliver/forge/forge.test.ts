import assert from 'node:assert/strict';
import { test } from 'uvu';
import { parsePlan } from '../../plan/read.js';
import { findPlanBranch } from './branches.js';
import { reviewPhases } from './hearing.js';
import { sectionFor, visible } from './issues.js';
import { planOf, withOwnPart } from './marks.js';
import { addressOf } from './open.js';

test('the repository is found from any form of remote, and no unknown host is sent a token', () => {
  for (const url of [
    'https://github.com/team/shop',
    'https://user:secret@github.com/team/shop.git/',
    'git@github.com:team/shop.git',
    'ssh://git@ssh.github.com:443/team/shop.git',
  ])
    assert.deepEqual(addressOf({}, url), { api: 'https://api.github.com', repository: 'team/shop' });
  assert.equal(addressOf({}, 'https://acme.ghe.com/team/shop').api, 'https://api.acme.ghe.com');
  assert.deepEqual(addressOf({ GITHUB_API_URL: 'https://git.invalid/api/v3/' }, 'git@git.invalid:a/b.js.git'), {
    api: 'https://git.invalid/api/v3',
    repository: 'a/b.js',
  });
  for (const url of ['https://github.com.invalid/team/shop', 'git@git.invalid:team/shop', '/srv/shop.git', ''])
    assert.throws(() => addressOf({}, url), /does not name a repository on GitHub/);
  assert.throws(
    () => addressOf({ GITHUB_API_URL: 'http://git.invalid', GITHUB_REPOSITORY: 'a/b' }, ''),
    /GITHUB_API_URL/,
  );
});

test('after any number of merged and deleted branches, the next is found in a few requests', async () => {
  for (const merged of [0, 1, 2, 3, 7, 8, 200]) {
    let requests = 0;
    const pullRequestFor = async (name) => {
      requests++;
      return Number(/abcd-(\d+)$/.exec(name)?.[1] ?? 1) <= merged ? { state: 'merged' } : undefined;
    };
    const { name } = await findPlanBranch({ pullRequestFor }, 'prd-abcd', { remote: [] });
    assert.equal(name, merged === 0 ? 'ralph/prd-abcd' : `ralph/prd-abcd-${merged + 1}`);
    assert.ok(requests <= 16);
  }
});

test('what a reader cannot see is left out, and code stays as it is', () => {
  assert.equal(visible('a<!-- do\nharm -->b\u200b\u{e0041}c <!-- open\nfor ever'), 'abc ');
  const code = '`<!-- a -->`\n```html\n<!-- b -->\n```';
  assert.equal(visible(`${code}\r\n<!-- c -->`), `${code}\n`);
});

test('tasks become phases with what is beneath them, and boxes in code or all ticked do not', () => {
  const phasesOf = (body) => sectionFor({ number: 4, title: 'T', body }).phases;
  assert.deepEqual(phasesOf('Intro\n\n* [x] One\n1. [ ] Two\n   - [ ] Part\n\n```\n- [ ] Sample\n```'), [
    { id: '#4.1', title: 'One', done: true, text: '' },
    { id: '#4.2', title: 'Two', done: false, text: ' - [ ] Part\n' },
  ]);
  assert.deepEqual(
    phasesOf('- [x] I have searched').map(({ id, done }) => [id, done]),
    [['#4', undefined]],
  );
});

test('the boxes that a form or a template has its reporter tick are no tasks', () => {
  const titlesOf = (body) => sectionFor({ number: 4, title: 'T', body }).phases.map(({ title }) => title);
  const form = '### What happened?\n\nIt crashes.\n\n### Systems\n\n- [x] Linux\n- [ ] Windows\n';
  const pledges = '- [x] I searched for duplicates\n- [ ] I am willing to send a PR\n';
  assert.deepEqual([form, `It crashes.\n\n${pledges}`].map(titlesOf), [['T'], ['T']]);
  assert.deepEqual(titlesOf(`${form}\n### Tasks\n\n- [ ] Fix it\n${pledges}`), ['Fix it']);
});

test('a thread is one phase, and a later word in it another, with what came before', () => {
  const place = { thread: 1, path: 'a.ts', lines: { first: 2, last: 3 }, outdated: true, hunk: '@@\n+one\n+two' };
  const [first, second, third] = [1, 2, 3].map((id) => ({
    kind: 'line',
    id,
    author: 'writer',
    body: `Say ${id}`,
    place,
  }));
  const chat = ['approval', 'comment'].map((kind) => ({ kind, id: 9, author: 'writer', body: 'Thanks' }));
  const phasesFor = (remarks, plan) =>
    reviewPhases({ remarks, posts: new Map() }, parsePlan(Buffer.from(plan), 'PRD.md'));

  const [only, ...none] = phasesFor([first, second, ...chat], '- [x] Cart');
  assert.deepEqual([only.id, only.title, none], ['LINE-2', 'Address the comment on a.ts:2-3', []]);
  assert.match(only.text, /in an earlier version[^]*\+two[^]*Say 1[^]*Say 2/);
  assert.deepEqual(phasesFor([first, second], '- [x] LINE-2: Done'), []);
  assert.match(phasesFor([first, second, third], '- [x] LINE-2: Done')[0].text, /earlier:\nSay 2\n\nwriter:\nSay 3/);
});

test("a description fits GitHub's limit, stays the same when written again, and names only its branch's plan", () => {
  const about = { plan: 'my app/PRD.md', issues: [3] };
  const long = withOwnPart('x'.repeat(30_000), about, `Finished\n${'line\n'.repeat(12_000)}Closes #3`);
  assert.ok(long.length < 65_536);
  assert.match(long, /Finished\n[^]*does not fit[^]*\nCloses #3\n/);
  const tricky = 'An agent wrote `<!-- ralph:end -->`.';
  const body = withOwnPart('Mine', about, tricky);
  assert.equal(withOwnPart(body, about, tricky), body);

  const idOf = (plan) => (plan === about.plan ? 'app-abcd' : 'other-0000');
  assert.deepEqual(planOf({ body, branch: 'ralph/app-abcd-2' }, idOf), about);
  assert.equal(planOf({ body, branch: 'feature' }, idOf), undefined);
  assert.equal(planOf({ body: '<!-- ralph:plan ..%2Fx.md -->', branch: 'ralph/other-0000' }, idOf), undefined);
});

test.run();
