import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { test } from 'uvu';
import { CLAIM, scriptedAgent, type Step } from '../tools/fixtures/agent.js';
import { NX_JSON, projectAt, workspaceWith } from './support/nx.js';

const COMMITLINT = { '@commitlint/cli': '19.8.1', '@commitlint/config-conventional': '19.8.1' };
const { plugins, namedInputs, ...BARE } = NX_JSON;
const ARCHIVED = /^app\/\.ralph\/archive\/[\d-]{10}-/;

const shop = workspaceWith(
  {
    'nx.json': BARE,
    '.commitlintrc.json': { extends: ['@commitlint/config-conventional'] },
    ...projectAt('app', { source: 'export const one = 1;', test: 'assert.equal(it.one, 1);' }),
  },
  { packages: COMMITLINT },
);
shop.write({ '.git/hooks/commit-msg': '#!/bin/sh\nexec node_modules/.bin/commitlint --edit "$1"\n' });
const run = (file: string, ...args: string[]) =>
  execaSync(file, args, { cwd: shop.root, env: shop.env, extendEnv: false });

/** Adds an export and its test. */
function adds(name: string, say: string): Step {
  const append = (line: string, file: string) => `echo '${line}' >> app/src/${file}`;
  return {
    run: `${append(`export const ${name} = 2;`, 'index.js')}; ${append(`assert.ok(it.${name});`, 'index.test.js')}`,
    say: `<tests>1: ${name}</tests>\n${say}`,
  };
}

/** Takes a feature from its plan to a finished branch, and returns that branch's subjects. */
async function feature(name: string, phases: string[], steps: Step[], flags: string[]) {
  shop.git('switch', '-q', '-c', name);
  const prd = `# ${name}\n\n${phases.map((title) => `- [ ] ${title}\n  - ${'a long criterion '.repeat(9)}\n`).join('')}`;
  assert.equal((await shop.nx(['g', 'ralph:init', '--project=app', `--prd=${prd}`])).exitCode, 0);
  const agent = scriptedAgent(steps);
  const ran = await shop.ralph(['run', '--project=app', '--roles=coder', '--agent-command', agent.command, ...flags]);
  assert.match(String(ran.all), /<RALPH_DONE>/);
  assert.equal(agent.calls()[0].env.RALPH_ITERATION, '1');
  // The commits of state pass no hook, so they are linted here.
  run('node_modules/.bin/commitlint', '--from=main');
  assert.match(String((await shop.ralph(['plan', 'More', '--project=app'])).all), /Archive it first: .*ralph finish/);

  const { stdout, exitCode, all } = await shop.ralph(['finish', '--tidy']);
  assert.equal(exitCode, 0, String(all));
  assert.match(String(stdout), new RegExp(`^# ${name}\n\n\\*\\*Finished[^]*Proof: unproven[^]*## Cost`));
  const changed = shop.git('diff', '--name-only', 'main').split('\n');
  assert.deepEqual(
    changed.map((path) => path.replace(ARCHIVED, '')),
    [`${name}.md`, 'app/src/index.js', 'app/src/index.test.js'],
  );
  run('node_modules/.bin/commitlint', '--from=main');
  for (const commit of shop.git('rev-list', '--reverse', 'main..HEAD').split('\n')) {
    shop.git('checkout', '-q', commit);
    run('node', 'app/src/index.test.js');
  }
  const subjects = shop.git('log', '--reverse', '--format=%s', 'main..HEAD').split('\n');
  shop.git('switch', '-q', 'main');
  shop.git('merge', '-q', name);
  return subjects;
}

test('two features in a row under commitlint each end in a branch of their work and their plan', async () => {
  await shop.nx(['g', 'ralph:init']);
  shop.commit('chore: set up ralph');
  const summary = `<summary>${'A long sentence about it. '.repeat(12)}</summary>`;
  const cart = [
    adds('half', `${summary}<commit>feat(app): begin a cart</commit>`),
    adds('cart', `<commit>feat(app): add a cart</commit>\n${CLAIM}`),
    adds('total', `<commit>feat: Not As commitlint Wants It.</commit>\n${CLAIM}`),
  ];
  assert.deepEqual(await feature('cart', ['Add a cart', 'Add a total'], cart, []), [
    'feat(app): add a cart',
    'feat(app): add a total',
    'chore(ralph): archive the plan "cart"',
  ]);
  assert.deepEqual(await feature('tax', ['Fix the tax'], [adds('tax', CLAIM)], ['--commit-style=conventional']), [
    'fix(app): fix the tax',
    'chore(ralph): archive the plan "tax"',
  ]);
});

test('after remove, Nx loads without the package, and the listed commands delete the rest', async () => {
  const { stdout, exitCode, all } = await shop.nx(['g', 'ralph:remove']);
  assert.equal(exitCode, 0, String(all));
  rmSync(join(shop.root, 'node_modules/ralph'), { recursive: true });
  assert.deepEqual(JSON.parse(readFileSync(join(shop.root, 'nx.json'), 'utf8')), BARE);
  assert.equal((await shop.nx(['run', 'app:test'])).exitCode, 0);

  for (const [, command] of String(stdout).matchAll(/^ {4}((?:rm|git) .*)/gm)) run('sh', '-c', command);
  assert.deepEqual(
    [shop.git('for-each-ref', 'refs/ralph'), shop.has('.git/ralph'), shop.has('app/.ralph/archive')],
    ['', false, false],
  );
});

test.run();
