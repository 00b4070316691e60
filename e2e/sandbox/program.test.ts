import assert from 'node:assert/strict';
import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { test } from 'uvu';
import { TAG_VARIABLE } from '../../packages/runtime/src/process/end.js';
import { system } from '../../packages/runtime/src/system/current.js';
import { treesHomeOf } from '../../packages/runtime/src/record/local/folders.js';
import { folderWith, writeFiles } from '../../tools/fixtures/folder.js';
import { plannedRepository, planOf } from '../../tools/fixtures/loop.js';
import { agentThatRuns, hasSandbox } from '../../tools/fixtures/sandbox.js';
import { exits, start, testOnBoth } from '../cli/runtimes.js';
import { installRalph } from '../support/install.js';
import { NX_JSON, PROJECTS } from '../support/nx.js';
import { until } from '../support/until.js';
import { sandboxedWorkspace } from './workspace.js';

const installation = folderWith({ 'package.json': {} });
installRalph(installation);
const PROGRAM = join(installation, 'node_modules/ralph/dist/ralph.js');

if (hasSandbox()) {
  testOnBoth('a killed run leaves no process and no file, and the next one finishes', async (_, { words }) => {
    const repository = plannedRepository(['Add a']);
    const [tag, TMPDIR] = [`${repository.root}/`, mkdtempSync('/tmp/ralph-test-')];
    const run = (script: string) =>
      start(
        repository,
        [
          ...words,
          PROGRAM,
          'run',
          '--sandbox',
          '--roles=coder',
          '--verify-cmd=true',
          `--agent-command=${agentThatRuns(script)}`,
        ],
        { env: { TMPDIR, [TAG_VARIABLE]: tag } },
      );
    const alive = async () => (await system.listProcesses(TAG_VARIABLE)).filter((each) => each.tag?.startsWith(tag));

    const begun = join(treesHomeOf(repository), '1/work', basename(repository.root), 'begun');
    const first = run('setsid sleep 600 & touch "$TMPDIR/private" begun; sleep 600');
    await until(() => existsSync(begun) || first.exitCode);
    assert.ok((await alive()).length > 3);
    first.kill('SIGKILL');
    await first;
    await until(async () => (await alive()).length === 0);
    assert.deepEqual(readdirSync(TMPDIR), []);
    assert.deepEqual(
      readdirSync(repository.root).filter((name) => /^\.(?!git$|ralph$)/.test(name)),
      [],
    );

    const { all } = await exits(0, run(`touch a ${repository.env.HOME}/stray`));
    assert.match(all, /Recovered from a killed run.*did not let the agent write \S+stray/s);
    assert.deepEqual([await alive(), readdirSync(TMPDIR), repository.git('status', '--porcelain')], [[], [], '']);
    rmSync(TMPDIR, { recursive: true });
  });

  test("a campaign's measure is confined by default", async () => {
    const workspace = sandboxedWorkspace({ 'libs/a/project.json': { name: 'a' } });
    const stray = join(workspace.root, 'stray');
    const campaign = ['campaign', 'Renew', `--measure=touch ${stray}; echo 1`, '--dry-run'];
    await exits(0, workspace.ralph(campaign));
    assert.ok(!existsSync(stray));
    await exits(0, workspace.ralph([...campaign, '--no-sandbox']));
    assert.ok(existsSync(stray));
  });

  test("two lanes and a hook use Nx inside, the user's Nx finds what they cached, and no plugin ever loads outside", async () => {
    const outside = folderWith();
    const workspace = sandboxedWorkspace({
      ...PROJECTS,
      'apps/app/PRD.md': '- [ ] one\n  - depends on: none\n- [ ] two\n  - depends on: none\n',
      'plugin.cjs': `try { require('node:fs').writeFileSync('${outside}/loaded', ''); } catch {}`,
      'nx.json': { ...NX_JSON, plugins: [{ plugin: 'ralph', options: { sandbox: true } }, './plugin.cjs'] },
    });
    const hook = '#!/bin/sh\nnode_modules/.bin/nx run app:test\n';
    writeFiles(workspace.root, { '.git/hooks/pre-commit': hook });
    const script = `touch apps/app/$RALPH_PHASE_TITLE ${workspace.root}/stray; node_modules/.bin/nx run app:test`;
    const args = ['--concurrency=2', '--roles=coder', `--agent-command=${agentThatRuns(script)}`];
    const { exitCode, all } = await workspace.ralph(['run', ...args]);
    assert.equal(exitCode, 0, String(all));
    assert.deepEqual(['apps/app/one', 'apps/app/two', 'stray'].map(workspace.has), [true, true, false]);

    assert.equal((await workspace.ralph(['report', `--output=${folderWith()}/report.html`])).exitCode, 0);
    assert.deepEqual(readdirSync(outside), []);
    const own = await workspace.nx(['run', 'app:test'], { env: { NX_DAEMON: 'false' } });
    assert.match(String(own.all), /read the output from the cache|existing outputs match the cache|local cache/);
  });

  test("started by Nx, a run keeps the checkout's packages from the agent", async () => {
    const workspace = sandboxedWorkspace({ ...PROJECTS, 'apps/app/PRD.md': planOf('One') });
    const script = `for root in ${workspace.root} .; do touch $root/node_modules/ralph/new && echo $root; done > apps/app/written`;
    workspace.commit('Configure', {
      'nx.json': { ...NX_JSON, plugins: [{ plugin: 'ralph', options: { agentCommand: agentThatRuns(script) } }] },
    });
    const { exitCode, all } = await workspace.nx(['run', 'app:ralph', '--roles=coder', '--no-verify'], {
      env: { NX_DAEMON: 'false' },
    });
    assert.equal(exitCode, 0, String(all));
    assert.deepEqual([workspace.read('apps/app/written'), workspace.has('node_modules/ralph/new')], ['.\n', false]);
    assert.match(String(all), /can write only the tree that it runs in/);
  });

  test('doctor tries it, and a dry run prints the policy', async () => {
    const repository = plannedRepository(['Add a'], { 'package.json': {} });
    const programs = folderWith();
    writeFileSync(join(programs, 'claude'), '#!/bin/sh\n', { mode: 0o755 });
    const PATH = [programs, repository.env.PATH].join(delimiter);
    const env = { PATH, RALPH_SANDBOX: '', ANTHROPIC_API_KEY: 'an-invented-key', DEPLOY_TOKEN: 'an-invented-token' };
    const say = async (...args: string[]) =>
      (await exits(0, start(repository, [process.execPath, PROGRAM, ...args, '--agent-command=claude -p'], { env })))
        .stdout;
    assert.match(await say('doctor'), /sandbox +The sandbox is on, and starts/);
    const policy = await say('run', '--dry-run', '--sandbox-host=example.com', '--sandbox-hide=~/diary');
    for (const line of [
      /Unreadable: .*~\/diary/,
      /Reachable: .*example\.com/,
      /withheld: .*DEPLOY_TOKEN/,
      /## The sandbox/,
    ])
      assert.match(policy, line);
    assert.match(policy, /For claude alone:.*api\.anthropic\.com.*Variables: ANTHROPIC_API_KEY/s);
    assert.deepEqual(readdirSync(repository.env.HOME), []);
  });
}

test.run();
