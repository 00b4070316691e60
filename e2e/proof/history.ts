/**
 * Puts this repository's own commits before `ralph guard --proof`, to count false refusals.
 *
 *     npm run test:proof:history             every commit that changes source and edits an existing unit test
 *     npm run test:proof:history -- A..B     those of a range
 *     npm run test:proof:history -- --quick  only by the tests that run no loop
 */
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { guardTree } from '../../packages/runtime/src/commands/guard.js';
import { folderWith } from '../../tools/fixtures/folder.js';
import { bareEnv, repositoryAt } from '../../tools/fixtures/repository.js';
import { PROJECT_ROOT } from '../../tools/pack.js';

/** Of the tests that a commit edits. The whole suite would take minutes in each experiment. */
const MOST_TESTS = 3;
const CHECK = 'for test in $TESTS; do [ ! -e $test ] || node --import tsx $test || failed=1; done; exit ${failed:-0}';

const { values, positionals } = parseArgs({ options: { quick: { type: 'boolean' } }, allowPositionals: true });
const [range = 'HEAD'] = positionals;
const clone = repositoryAt(folderWith(), bareEnv());
clone.git('clone', '-q', '--shared', PROJECT_ROOT, '.');
symlinkSync(join(PROJECT_ROOT, 'node_modules'), join(clone.root, 'node_modules'));
clone.write({ '.git/info/exclude': 'node_modules\n' });

const outcomes: string[] = [];
for (const commit of clone.git('rev-list', '--no-merges', '--min-parents=1', '--abbrev-commit', range).split('\n')) {
  const changed = clone.git('diff-tree', '-r', '-M', '--name-status', `${commit}^`, commit, '--', 'packages');
  const files = changed.split('\n').map((line) => line.split('\t'));
  const isSlow = (path: string) => /fixtures\/(loop|lanes|remote)/.test(clone.git('show', `${commit}^:${path}`));
  const edited = files
    .filter(([status, path = '']) => status !== 'A' && path.endsWith('.test.ts') && !(values.quick && isSlow(path)))
    .slice(0, MOST_TESTS);
  if (edited.length === 0 || !files.some(([, path = '']) => /(?<!\.test)\.tsx?$/.test(path))) continue;

  // With nx.json, the workspace's targets would run every test.
  clone.git('checkout', '-q', '--force', '--detach', `${commit}^`);
  clone.commit('base', { 'nx.json': null });
  clone.git('read-tree', '--reset', '-u', commit);
  clone.write({ 'nx.json': null });
  const env = { ...clone.env, TESTS: edited.flatMap(([, ...paths]) => paths).join(' ') };
  const { refusals, proof } = await guardTree({
    cwd: clone.root,
    env,
    options: { proof: 'report', verifyCmd: [CHECK] },
  });

  const [{ rule = '', message = '', detail = '' } = {}] = refusals;
  // Its own tests fail on it, or need a package that has since been dropped.
  const outcome = rule === 'checks' ? 'not replayed' : rule ? `refused (${rule})` : (proof?.grade ?? '');
  outcomes.push(outcome);
  console.log(`${commit} ${outcome}: ${clone.git('log', '-1', '--format=%s', commit)}`);
  if (rule) console.log(`${message}\n${detail.trim().slice(0, 600)}`.replace(/^/gm, '    '));
}

console.log();
for (const outcome of new Set(outcomes))
  console.log(`${outcome}: ${outcomes.filter((each) => each === outcome).length}`);
