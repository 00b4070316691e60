import assert from 'node:assert/strict';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { CLAIM, scriptedAgent } from '../../../../tools/fixtures/agent.js';
import { plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';
import { repositoryWith } from '../../../../tools/fixtures/repository.js';
import { redactorFor } from './secrets.js';

const SECRET = 'swordfish-20394857';

/** A plan whose checkout has the secret in an ignored file of one of its projects. */
function withSecret(files = {}) {
  const repo = plannedRepository(['One'], { '.gitignore': '.env*.local\n', 'apps/shop/a': '', ...files });
  repo.write({ 'apps/shop/.env.test.local': `SHOP_TOKEN=${SECRET}\n` });
  return repo;
}

test('every kind of environment file is read, at any depth, ignored or not', () => {
  const paths = [
    ...['.env', '.env.local', '.local.env', '.envrc', 'apps/a/.env.production.local', 'apps/a/.build.ci.env'],
    ...['libs/b/c/d/.env.e2e', 'worker/.dev.vars', 'api/.flaskenv', 'private/db.env', '.env.defaults', 'sub/x/.env'],
  ];
  const repo = repositoryWith({ '.gitignore': '.env\n*.local\nprivate/\n.env.defaults\n' });
  repo.write(Object.fromEntries(paths.map((path, at) => [path, `export A_TOKEN="secret-${at}-value"\n`])));
  repo.git('init', '-q', 'sub');
  const { text } = redactorFor({ cwd: join(repo.root, 'api') }, {});
  assert.deepEqual(
    paths.filter((_, at) => text(`secret-${at}-value`) !== '[redacted]'),
    [],
  );
});

test('a key counts where it is commented out, overridden, on several lines or under a plain name', () => {
  const values = ['old-key-1234', 'first-key-123', 'second-line-1', 'Zx81kQ0pLm27VbNc93HsT5aa'];
  const repo = repositoryWith({
    '.env': `# A_KEY=${values[0]}\nA_KEY=${values[1]}\nA_KEY="first line\n${values[2]}"\nSTRIPE=${values[3]}\n`,
  });
  assert.deepEqual(new Set(values.map(redactorFor({ cwd: repo.root }, {}).text)), new Set(['[redacted]']));
});

test('examples, packages, a Python environment and a broken link hold no secret', () => {
  const line = 'DB_PASSWORD=postgres\n';
  const repo = repositoryWith({ '.env.example': line, 'node_modules/a/.env': line });
  mkdirSync(join(repo.root, '.env'));
  symlinkSync('nowhere', join(repo.root, '.env.local'));
  assert.equal(redactorFor({ cwd: repo.root }, {}).text('postgres'), 'postgres');
});

test('no part of a secret is committed from a reply, wherever that is cut', async () => {
  const repo = withSecret();
  const say = `<blocked>${'x'.repeat(996)}${SECRET}</blocked>`;
  const agent = scriptedAgent([{ write: { a: '1' }, say: `<lesson>Use ${SECRET}</lesson>\n${say}` }]);
  const { events, outcome } = await runIn(repo, agent);
  assert.equal(outcome, 'blocked');
  assert.doesNotMatch(repo.git('log', '-p', '--all') + JSON.stringify(events), /xswo|swordfish/);
});

test('a change that copies a secret is refused, even once the agent has deleted its file', async () => {
  const repo = withSecret();
  const agent = scriptedAgent([
    { write: { 'a.js': `const token = '${SECRET}';` }, run: 'rm -f apps/shop/.env.test.local', say: CLAIM },
    { write: { 'a.js': 'const token = process.env.SHOP_TOKEN;' } },
  ]);
  assert.equal((await runIn(repo, agent)).outcome, 'done');
  assert.match(agent.calls()[1].prompt, /secret value of SHOP_TOKEN/);
  assert.doesNotMatch(repo.git('log', '-p'), /swordfish/);
});

test('a value that is committed already, or easy to guess, may be used', async () => {
  const repo = withSecret({ 'fixture.js': SECRET });
  repo.write({ '.env.local': 'DB_PASSWORD=password123\nVITE_MAPS_KEY=maps-1234567890\n' });
  const agent = scriptedAgent([{ write: { 'a.js': `${SECRET} password123 maps-1234567890` } }]);
  assert.deepEqual([(await runIn(repo, agent)).outcome, agent.calls().length], ['done', 1]);
});

test.run();
