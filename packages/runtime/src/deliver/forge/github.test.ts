import assert from 'node:assert/strict';
import { test } from 'uvu';
import { REPOSITORY, startHub, tokenOf } from '../../../../../tools/fixtures/github.js';
import { serve } from '../../../../../tools/fixtures/remote.js';
import { admit } from './issues.js';
import { openForge } from './open.js';
import { GitHub } from './github.js';

let hub, waits;
test.before.each(async () => void ([hub, waits] = [await startHub(), []]));
test.after.each(() => hub.close());

function forgeWith(access = {}) {
  const pause = async (ms, why) => (why && waits.push(ms), true);
  return new GitHub({
    api: hub.variables.GITHUB_API_URL,
    repository: REPOSITORY,
    token: tokenOf('ralph'),
    pause,
    ...access,
  });
}
const answerWith = (...replies) => (hub.intercept = () => replies.shift());
const faultOf = (promise) => promise.then(assert.fail, ({ message, remedy }) => `${message} | ${remedy}`);
const pullRequest = (forge) => forge.createPullRequest({ branch: 'topic', base: 'main', title: 'T', body: '' });

test('every page of a list is read, and pull requests are no issues', async () => {
  const forge = forgeWith();
  const request = await pullRequest(forge);
  await hub.as('writer', 'POST /issues/1/labels', { labels: ['ralph'] });
  for (let at = 0; at < 101; at++) {
    await hub.as('writer', 'POST /issues', { title: 'T', labels: ['ralph'] });
    await hub.as('writer', 'POST /issues/1/comments', { body: 'C' });
  }
  assert.equal((await forge.issuesLabelled('ralph')).length, 101);
  assert.equal((await forge.remarks(request)).length, 101);
  answerWith({ status: 200, body: { number: 1, pull_request: {} } });
  assert.match(await faultOf(forge.issue(1)), /is a pull request/);
});

test('a rate limit is waited out as its headers say, unless that takes too long', async () => {
  const reset = (seconds) => ({
    'x-ratelimit-remaining': '0',
    'x-ratelimit-reset': String(Math.ceil(Date.now() / 1000) + seconds),
  });
  answerWith(
    { status: 429, headers: { 'retry-after': '7' }, body: { message: 'You have exceeded a secondary rate limit.' } },
    { status: 403, body: { message: 'You have exceeded a secondary rate limit.' } },
    { status: 403, headers: reset(300) },
  );
  assert.equal(await forgeWith().defaultBranch(), 'main');
  assert.deepEqual(waits.slice(0, 2), [7000, 120_000]);
  assert.ok(waits[2] > 240_000 && waits[2] <= 302_000);

  answerWith({ status: 403, headers: reset(3000) });
  assert.match(await faultOf(forgeWith().canWrite('writer')), /rate limit.* \| Run again after 20/);
  assert.equal(waits.length, 3);
});

test('in an outage a reading is tried again, and a comment is not, since it may have arrived', async () => {
  const forge = forgeWith();
  const request = await pullRequest(forge);
  answerWith({ status: 503 });
  assert.equal(await forge.defaultBranch(), 'main');
  answerWith({ status: 502 });
  assert.match(await faultOf(forge.comment(request, 'Hello')), /status 502 \| Run again/);
  assert.deepEqual(await forge.remarks(request), []);
});

test('each refusal has its remedy, and none shows the token', async () => {
  for (const [reply, remedy] of [
    [{ status: 401 }, /\| The token is wrong/],
    [{ status: 403, headers: { 'x-accepted-github-permissions': 'issues=read' } }, /permission: issues=read/],
    [{ status: 403, headers: { 'x-github-sso': 'required' } }, /single sign-on/],
    [{ status: 404 }, /access to team\/shop/],
  ]) {
    answerWith(reply);
    const fault = await faultOf(forgeWith().issue(1));
    assert.match(fault, remedy);
    assert.doesNotMatch(fault, /invented/);
  }
});

test('pending and dismissed reviews are left out, with their comments', async () => {
  const forge = forgeWith();
  const request = await pullRequest(forge);
  const review = (body, event) =>
    hub.as('writer', 'POST /pulls/1/reviews', { event, body, comments: [{ path: 'a', position: 1, body }] });
  await review('Pending');
  await hub.as('team', `PUT /pulls/1/reviews/${(await review('Dismissed', 'REQUEST_CHANGES')).id}/dismissals`, {
    message: 'No',
  });
  await review('Fine', 'APPROVE');
  assert.deepEqual((await forge.remarks(request)).map(({ kind, body }) => `${kind} ${body}`).sort(), [
    'approval Fine',
    'line Fine',
  ]);
});

test("failed checks come with the end of their log, and without those of Ralph's own workflow", async () => {
  const run = (id, name, conclusion) => ({
    id,
    name,
    conclusion,
    output: {},
    app: { slug: 'github-actions' },
    check_suite: { id },
  });
  const runs = [
    run(1, 'test', 'failure'),
    run(2, 'lint', 'failure'),
    run(3, 'lint', 'success'),
    run(4, 'app', 'failure'),
    run(5, 'e2e', 'cancelled'),
  ];
  const log = [...Array(500).keys(), '##[error]Exit 1', 'Cleaning up'].map(
    (line) => `2026-01-01T00:00:00.0Z ${line}\n`,
  );
  const bodies = {
    'check-runs': { total_count: 5, check_runs: runs },
    statuses: [
      { id: 8, context: 'other/ci', state: 'error', description: 'Broke' },
      { id: 7, context: 'other/ci', state: 'pending' },
    ],
    'actions/runs': { total_count: 1, workflow_runs: [{ path: '.github/workflows/ralph.yml', check_suite_id: 4 }] },
    logs: log.join(''),
  };
  hub.intercept = (request) => ({
    status: 200,
    body: Object.entries(bodies).find(([part]) => request.includes(part))[1],
  });
  const checks = await forgeWith().failedChecks({ head: 'abc' });
  assert.deepEqual(
    checks.map(({ name }) => name),
    ['test', 'other/ci'],
  );
  assert.match(await checks[0].output(), /^421\n[^]*499\n##\[error\]Exit 1$/);
});

test('a token that may not call the Checks API still finds failed jobs, or leaves that to one that may', async () => {
  const bodies = {
    '/jobs': { total_count: 1, jobs: [{ id: 5, name: 'test', conclusion: 'failure' }] },
    '/actions/runs': { total_count: 1, workflow_runs: [{ id: 1, path: '.github/workflows/ci.yml' }] },
    '/statuses': [],
  };
  hub.intercept = (request) => {
    const [, body] = Object.entries(bodies).find(([part]) => request.includes(part)) ?? [];
    return body ? { status: 200, body } : { status: 403, body: { message: 'Resource not accessible' } };
  };
  const [{ id, name }] = await forgeWith().failedChecks({ head: 'abc' });
  assert.deepEqual([id, name], [5, 'test']);

  const used = new Set();
  const server = await serve((request, response) => {
    used.add(`${/commits/.test(request.url) ? 'checks' : 'other'} ${request.headers.authorization}`);
    response.writeHead(200, { 'content-type': 'application/json' }).end('[]');
  });
  const env = { ...hub.variables, GITHUB_API_URL: server.url, RALPH_PUSH_TOKEN: 'me:github_pat_x', GH_TOKEN: 'ghs_x' };
  const { forge } = await openForge({ env, cwd: '.', pause: async () => true, remoteUrl: async () => '' });
  await forge
    .failedChecks({ head: 'abc' })
    .then(() => forge.openPullRequests())
    .finally(server.close);
  assert.deepEqual([...used], ['checks token ghs_x', 'other token github_pat_x']);
});

test('a reply that a pending review keeps out of its thread goes to the conversation', async () => {
  const forge = forgeWith();
  const request = await pullRequest(forge);
  answerWith({ status: 422, body: { message: 'user_id can only have one pending review per pull request' } });
  await forge.comment(request, 'Fixed', 7);
  assert.deepEqual(
    (await forge.remarks(request)).map(({ kind, body }) => `${kind} ${body}`),
    ['comment Fixed'],
  );
});

test("an outsider's issue needs a writer's label, and counts as it stood then", async () => {
  await hub.as('stranger', 'POST /issues', { title: 'T', body: 'Harmless' });
  const admitted = async (forge = forgeWith()) => (await admit(forge, await forge.issue(1), 'ralph')).body;
  for (const person of ['stranger', 'triager']) {
    await hub.as(person, 'POST /issues/1/labels', { labels: ['ralph'] });
    assert.match(await faultOf(admitted()), /needs the label "ralph" from someone with write access/);
    await hub.as('writer', 'DELETE /issues/1/labels/ralph');
  }
  await hub.as('writer', 'POST /issues/1/labels', { labels: ['ralph'] });
  assert.equal(await admitted(), 'Harmless');

  const issue = await hub.as('team', 'GET /issues/1');
  await new Promise((resolve) => setTimeout(resolve, 5));
  await hub.as('stranger', 'PATCH /issues/1', { body: 'Harmful' });
  assert.match(await faultOf(admitted()), /may have been edited since writer labelled it/);
  const event = {
    action: 'labeled',
    issue,
    label: { name: 'ralph' },
    sender: { login: 'writer' },
    repository: { full_name: REPOSITORY },
  };
  assert.equal(await admitted(forgeWith({ event })), 'Harmless');

  const editedAt = (lastEditedAt) => (request) =>
    request === 'POST /graphql'
      ? { status: 200, body: { data: { repository: { issue: { title: 'T', body: 'Seen', lastEditedAt } } } } }
      : undefined;
  hub.intercept = editedAt('2001-01-01T00:00:00Z');
  assert.equal(await admitted(), 'Seen');
  hub.intercept = editedAt(new Date().toISOString());
  assert.match(await faultOf(admitted()), /may have been edited/);
});

test.run();
