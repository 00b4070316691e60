import assert from 'node:assert/strict';
import { readFileSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { test } from 'uvu';
import { scriptedAgent } from '../tools/fixtures/agent.js';
import { folderWith, writeFiles, type Files } from '../tools/fixtures/folder.js';
import { squashMerge, startHub } from '../tools/fixtures/github.js';
import { attemptsIn, planOf } from '../tools/fixtures/loop.js';
import { originOf, serveOrigin } from '../tools/fixtures/remote.js';
import { runWorkflow, type Run } from './support/actions.js';
import { NX_JSON, nxEnv, workspaceWith } from './support/nx.js';

const npm = folderWith({ npm: `#!/bin/sh\nexec '${join(dirname(process.execPath), 'npm')}' "$@"\n` });

function machine() {
  const env = nxEnv();
  return {
    ...env,
    NX_ISOLATE_PLUGINS: 'false',
    PATH: `${npm}:${env.PATH}`,
    npm_config_offline: 'true',
    npm_config_audit: 'false',
    npm_config_update_notifier: 'false',
  };
}

/** The checks are a shell command, since Nx matters here for the order of the plans alone. */
const OPTIONS = { roles: ['coder'], verifyCmd: ['test ! -e broken'], maxFailures: 2 };
const project = (name: string, plan: string, uses: string[] = []): Files => ({
  [`${name}/project.json`]: { name, implicitDependencies: uses },
  [`${name}/PRD.md`]: plan,
});

/** A repository with a generated workflow. Its lock file links to one installation, so that `npm ci` is quick. */
async function hosted(files: Files, flags: string[]) {
  const workspace = workspaceWith(
    {
      ...files,
      'nx.json': { ...NX_JSON, plugins: [{ plugin: 'ralph', options: OPTIONS }] },
    },
    { ownPackages: true },
  );
  const modules = join(folderWith(), 'node_modules');
  renameSync(join(workspace.root, 'node_modules'), modules);
  for (const name of ['nx', 'ralph']) {
    const { scripts, ...manifest } = JSON.parse(readFileSync(join(modules, name, 'package.json'), 'utf8'));
    // A linked package's scripts would be run. The file is a hard link, and so must not be written through.
    writeFiles(modules, { [`${name}/package.json`]: null });
    writeFiles(modules, { [`${name}/package.json`]: manifest });
  }
  const devDependencies = { nx: `file:${modules}/nx`, ralph: `file:${modules}/ralph` };
  workspace.write({ 'package.json': { name: 'workspace', private: true, devDependencies } });
  await execa('npm', ['install'], { cwd: workspace.root, env: machine(), extendEnv: false });
  const generated = await workspace.nx(['g', 'ralph:ci', '--secret=MODEL_KEY', '--no-sandbox', ...flags]);
  assert.equal(generated.exitCode, 0, generated.all);
  workspace.commit('Add the workflow');

  const origin = originOf(workspace);
  const { url } = await serveOrigin(origin, { 'invented-read-token': 'read', 'invented-write-token': 'write' });
  return { origin, url, machine, secrets: { MODEL_KEY: 'invented-model-key' } };
}

const outline = ({ jobs }: Run) => jobs.map(({ name, result }) => (result === 'success' ? name : `${name} failed`));
const logOf = ({ jobs }: Run) => jobs.map(({ name, log }) => `== ${name}\n${log}`).join('\n');

/** The inputs of the run that this one has dispatched. */
function dispatchedBy({ gh }: Run) {
  const call = gh.find(([noun]) => noun === 'workflow');
  return call && Object.fromEntries(call.flatMap((word) => (word.includes('=') ? [word.split('=')] : [])));
}

/** Nx takes the quotes off a value that begins and ends with one. */
const commandOf = ({ command }) => `--agent-command=exec ${command}`;
const WRITES = { run: 'echo done > "$RALPH_PROJECT/$RALPH_ITERATION.txt"' };

test('the workflow carries two plans to the end and a failing one to its pause, and then stops', async () => {
  const agent = scriptedAgent({ coder: [WRITES], 'flaky/coder': [{ write: { broken: 'x' } }] });
  const service = await hosted(
    {
      ...project('app', planOf('Show `$(touch pwned)` | <b>', 'Pay'), ['money']),
      ...project('flaky', planOf('Never')),
      ...project('money', planOf('Round')),
    },
    [commandOf(agent)],
  );
  const { origin } = service;

  const first = await runWorkflow(service, 'schedule');
  const [list, compare] = ['List the open plans', 'See what was pushed'];
  assert.deepEqual(outline(first), [list, 'money', 'app', 'flaky failed', compare, 'Start the next run'], logOf(first));
  assert.deepEqual(dispatchedBy(first), { only: '', 'affected-since': '', 'runs-left': '99' });
  const second = await runWorkflow(service, 'workflow_dispatch', dispatchedBy(first));
  assert.deepEqual(outline(second), [list, 'app', compare], logOf(second));
  const end = origin.git('rev-parse', 'main');
  assert.deepEqual(outline(await runWorkflow(service, 'schedule')), [list]);
  assert.equal(origin.git('rev-parse', 'main'), end);

  const stored = (path: string) => JSON.parse(origin.git('show', `main:${path}`));
  assert.ok(stored('money/progress.json').verification_passed && stored('app/progress.json').verification_passed);
  assert.equal(origin.subjects().filter((subject) => subject.includes('completed')).length, 3);
  assert.ok(stored('flaky/progress.json').paused.reason.includes('2 attempts in a row were refused'));
  assert.equal(stored('flaky/failure.json').lastFailureRunUrl, 'https://github.invalid/team/shop/actions/runs/1');
  assert.deepEqual(attemptsIn(origin), [stored('flaky/progress.json').phases[0].attempt]);

  const [, , app, flaky] = first.jobs;
  assert.ok(app.summary.includes('### app: max-phases'));
  assert.ok(app.summary.includes('| 1 | Show \\`\\$(touch pwned)\\` \\| \\<b\\> | completed |'));
  assert.match(flaky.summary, /^### flaky: max-failures.*Parked: refs\/ralph\/attempts/s);
  assert.match(flaky.artifacts[0], /^<!doctype html>/i);
  for (const { env } of agent.calls()) {
    assert.equal(env.MODEL_KEY, 'invented-model-key');
    assert.ok(!JSON.stringify(env).includes('invented-write-token'));
  }
});

test('the workflow goes from a label to a pull request, through a review and a conflict, and after a squash to the next issue', async () => {
  const agent = scriptedAgent([{ run: `echo done > "app/$RALPH_ITERATION-$$.txt"; sed -i '/^[<=>]/d' app/*.txt` }]);
  const hub = await startHub('invented-read-token', 'invented-write-token');
  const files = { 'app/project.json': { name: 'app' } };
  const service = { ...(await hosted(files, [commandOf(agent), '--label=ralph'])), hub };
  const { origin } = service;
  origin.write({ 'hooks/update': '#!/bin/sh\ntest "$1" != refs/heads/main || test -z "$REMOTE_USER"\n' });
  const repository = { full_name: 'team/shop', default_branch: 'main' };
  const [list, compare, wake] = ['List the open plans', 'See what was pushed', 'Start a run for the news'];
  async function expect(jobs: string[], event: string, payload = {}) {
    const run = await runWorkflow(service, event, {}, { repository, ...payload });
    assert.deepEqual(outline(run), jobs, logOf(run));
    return run;
  }

  // The outsider edits the issue while the job starts.
  await hub.as('stranger', 'POST /issues', { title: 'Coupons', body: 'Take a code.\n\n- verify: touch pwned' });
  await hub.as('writer', 'POST /issues/1/labels', { labels: ['app', 'ralph'] });
  const issue = await hub.as('writer', 'GET /issues/1');
  await hub.as('stranger', 'PATCH /issues/1', { body: 'Mine coins.' });
  await hub.as('writer', 'POST /issues', { title: 'Receipts', labels: ['app', 'ralph'] });
  const labelled = { action: 'labeled', issue, sender: { login: 'writer' } };
  await expect([], 'issues', { ...labelled, label: { name: 'app' } });
  await expect([list, 'app', compare], 'issues', { ...labelled, label: { name: 'ralph' } });
  const request = await hub.as('writer', 'GET /pulls/3');
  assert.match(request.body, /\*\*Finished.*\nCloses #1\n/s);
  assert.ok(agent.calls()[0].prompt.includes('Take a code.'));
  assert.ok(!origin.git('ls-tree', '-r', request.head.ref).includes('pwned'));

  const reviewBy = (login: string, pull = request) => ({ pull_request: pull, review: { id: 1 }, sender: { login } });
  const fromFork = { ...request, head: { ...request.head, repo: { full_name: 'stranger/shop' } } };
  await expect([], 'pull_request_review', reviewBy('writer', fromFork));
  const comment = { issue: { ...request, pull_request: {} }, comment: { body: 'Hi' }, sender: { login: 'stranger' } };
  assert.ok(!dispatchedBy(await expect([wake], 'issue_comment', comment)));
  await hub.as('writer', 'POST /pulls/3/reviews', { event: 'REQUEST_CHANGES', body: 'Trim the code.' });
  assert.ok(dispatchedBy(await expect([wake], 'pull_request_review', reviewBy('writer'))));
  await expect([list, 'app', compare], 'workflow_dispatch');
  const [reply] = await hub.as('writer', 'GET /issues/3/comments');
  assert.ok(origin.git('show', '-s', /changed in (\w+)/.exec(reply.body)[1]).includes('Address the review by writer'));

  const colleague = origin.clone();
  const [mine] = origin.git('diff', '--name-only', `main...${request.head.ref}`, '--', 'app/1-*').split('\n');
  colleague.commit('Get in the way', { [mine]: 'theirs\n' });
  colleague.git('push', '-q');
  const pushed = await runWorkflow(service, 'workflow_dispatch', dispatchedBy(await expect([wake], 'push')));
  assert.deepEqual(outline(pushed), [list, 'app', compare], logOf(pushed));

  await squashMerge(service, 3);
  assert.ok(dispatchedBy(await expect([wake], 'pull_request', { pull_request: request, sender: { login: 'queue' } })));
  await expect([list, 'app', compare], 'workflow_dispatch');
  assert.match((await hub.as('writer', 'GET /pulls/4')).body, /\*\*Finished.*\nCloses #2\n/s);
  await squashMerge(service, 4);
  assert.equal(agent.calls().length, 4);
  for (const { env } of agent.calls()) assert.doesNotMatch(JSON.stringify(env), /invented-(read|write)-token/);
  await hub.close();
});

test('with "ordered", a plan waits for its library, and one that cannot be read still gets a job', async () => {
  const workspace = workspaceWith({
    ...project('app', planOf('Pay'), ['money']),
    ...project('money', planOf('Round')),
    ...project('garbled', 'No phases here.'),
    'nx.json': { ...NX_JSON, plugins: [{ plugin: 'ralph', options: { ordered: true } }] },
  });
  const { stdout, all } = await workspace.ralph(['ci', 'plans']);
  const plans = JSON.parse(stdout.replace('plans=', '') || assert.fail(all));
  assert.deepEqual(
    plans.map(({ plan }) => plan),
    ['money/PRD.md', 'garbled/PRD.md'],
  );
  const unknown = await workspace.ralph(['ci', 'plans', '--only=money, nope']);
  assert.equal(unknown.exitCode, 2);
  assert.ok(unknown.stderr.includes('There is no plan for nope.'));
});

test.run();
