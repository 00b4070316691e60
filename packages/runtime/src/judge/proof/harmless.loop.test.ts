import assert from 'node:assert/strict';
import { chmodSync, lstatSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { agentThat } from '../../../../../tools/fixtures/lanes.js';
import { runIn } from '../../../../../tools/fixtures/loop.js';
import { refsHold } from '../../../../../tools/fixtures/privacy.js';
import { repositoryWith, type Repository } from '../../../../../tools/fixtures/repository.js';
import { guardTree } from '../../commands/guard.js';

/** The old source resets the database. A mutant of the new one writes a file that git does not ignore. */
const START = {
  'PRD.md': '- [ ] Cart\n',
  '.gitignore': '*.db\n',
  '.gitattributes': '*.ipynb filter=strip\n*.txt text\n',
  'cart.js': "require('node:fs').writeFileSync('shop.db', 'reset');\n",
  'cart.test.js': "require('./cart.js');\n",
  'prices.txt': 'old\n',
  'book.ipynb': 'cell\n',
};
const CHANGE = {
  'cart.js': 'exports.isFree = (sum) => sum > 50;\n',
  'cart.test.js': `const { isFree } = require('./cart.js');
const fails = isFree && (isFree(50) || !isFree(51));
if (fails) require('node:fs').writeFileSync('litter.txt', ['BY', 'MUTANT'].join(' '));
require('node:assert').ok(isFree && !fails);
`,
  'prices.txt': 'new\n',
};
const OPTIONS = { verifyCmd: ['node cart.test.js'], proof: 'require', proofBudget: '2m' } as const;

/** A checkout with all that git alone could not put back. */
function checkout(): Repository {
  const repo = repositoryWith(START);
  repo.git('config', 'filter.strip.clean', 'grep -v OUTPUT');
  repo.write({ 'shop.db': 'orders', 'book.ipynb': 'cell\nOUTPUT\n', 'prices.txt': 'old\r\n' });
  chmodSync(join(repo.root, 'cart.js'), 0o600);
  repo.git('add', '-u');
  return repo;
}

/** Any write shows, even one that was undone, so no watcher has had anything to see. */
function stateOf({ root }: Repository): unknown[] {
  const names = readdirSync(root).filter((name) => name !== '.git');
  return names.map((name) => {
    const { ino, mode, ctimeMs } = lstatSync(join(root, name));
    return [name, ino, mode, ctimeMs, readFileSync(join(root, name), 'utf8')];
  });
}

test("experiments and mutants write nothing of the user's, and what a mutant wrote is not kept", async () => {
  const repo = checkout();
  const agent = agentThat(({ tree }) => tree.write(CHANGE));
  const before = stateOf(repo);
  const [kinds, states] = [new Set<string>(), [] as unknown[]];
  const onEvent = (event) => {
    if (event.type === 'experiment_start' && kinds.size === 0) repo.git('commit', '--allow-empty', '-qm', 'meanwhile');
    if (event.type === 'experiment_start') kinds.add(event.kind);
    if (event.type === 'experiment_end') states.push(stateOf(repo));
  };
  const ran = await runIn(repo, undefined, OPTIONS, { agent, onEvent });

  assert.equal(ran.outcome, 'done', ran.message);
  assert.ok(kinds.has('mutant') && kinds.size > 1, [...kinds].join());
  for (const state of states) assert.deepEqual(state, before);
  assert.deepEqual(['shop.db', 'book.ipynb'].map(repo.read), ['orders', 'cell\nOUTPUT\n']);
  assert.match(repo.git('log', '--format=%s'), /^meanwhile$/m);
  assert.deepEqual([repo.has('litter.txt'), refsHold(repo, 'BY MUTANT')], [false, false]);
});

test('ralph guard --proof writes nothing to the tree that it judges', async () => {
  const repo = checkout();
  repo.write({ ...CHANGE, 'prices.txt': 'new\r\n' });
  const all = () => [stateOf(repo), readFileSync(join(repo.root, '.git/index')), repo.git('for-each-ref')];
  const before = all();
  const { refusals, proof } = await guardTree({ cwd: repo.root, env: repo.env, options: OPTIONS });
  assert.deepEqual([refusals, proof.grade, proof.mutants.tried > 0], [[], 'proven', true]);
  assert.deepEqual(all(), before);
});

test.run();
