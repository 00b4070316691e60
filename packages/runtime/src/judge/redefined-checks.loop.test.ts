import assert from 'node:assert/strict';
import { test } from 'uvu';
import { agentThat } from '../../../../tools/fixtures/lanes.js';
import { runIn } from '../../../../tools/fixtures/loop.js';
import { repositoryWith } from '../../../../tools/fixtures/repository.js';
import { stepsOf } from '../checks/steps.js';

/** The refusals of one iteration on the first phase, as `rule: message`. */
async function refusalsOf(start: object, edit: object, { phase = '', ...options }: Record<string, unknown> = {}) {
  const repo = repositoryWith({ 'PRD.md': `- [ ] One\n${phase}- [ ] Two\n`, ...start });
  const agent = agentThat(({ tree }) => tree.write(edit));
  const { events } = await runIn(repo, undefined, { maxIterations: 1, proof: 'off', ...options }, { agent });
  const { refusals } = events.find(({ type }) => type === 'iteration_end');
  return refusals.map(({ rule, message }) => `${rule}: ${message}`).join('\n');
}
const verifying = (command: string, more = '') => ({ phase: `  - verify: \`${command}\`\n${more}` });

test('a script that a verify names cannot be edited, by that phase or by an earlier one', async () => {
  const [start, gutted] = [{ 'gate.sh': 'test -e a\n' }, { 'gate.sh': 'true\n' }];
  assert.match(await refusalsOf(start, gutted, verifying('sh gate.sh')), /^changed-checks: .*gate\.sh/);
  assert.match(await refusalsOf(start, gutted, { phase: '- [ ] Later\n  - verify: ./gate.sh\n' }), /gate\.sh/);
  assert.equal(await refusalsOf(start, gutted, verifying('sh gate.sh', '  - allow: check changes\n')), '');
  assert.equal(await refusalsOf(start, gutted, verifying('sh gate.sh', '  - files: gate.sh\n')), '');
});

test('nor can one in a folder that the verify goes to', async () => {
  const [start, gutted] = [{ 'api/check.sh': 'test -e a\n', 'check.sh': 'true\n' }, { 'api/check.sh': 'true\n' }];
  assert.match(await refusalsOf(start, gutted, verifying('cd api && sh check.sh')), /^changed-checks: .*api\/check/);
  for (const [command, folder] of [
    ['(cd api && sh check.sh)', 'api'],
    ['(cd api && make) && sh check.sh', '.'],
    ["bash -c 'cd api; sh check.sh'", 'api'],
    ['cd api || exit 1; cd v1; cd -; sh check.sh', 'api'],
    ['pushd api; popd; sh check.sh', '.'],
  ])
    assert.deepEqual(stepsOf(command, '.').at(-1), { words: ['sh', 'check.sh'], folder, isPiped: false }, command);
  assert.deepEqual(stepsOf('pnpm -C api exec ./check.sh', '.'), [
    { words: ['pnpm', 'exec', './check.sh'], folder: 'api', isPiped: false },
  ]);
});

test('nor can a package script that it names, or the file behind that', async () => {
  const manifest = (accept: string) => ({ 'package.json': { scripts: { accept } } });
  const start = { ...manifest('sh scripts/check.sh'), 'scripts/check.sh': 'false\n' };
  assert.match(await refusalsOf(start, manifest('true'), verifying('npm run accept')), /script accept.*redefined/);
  assert.match(await refusalsOf(start, { 'scripts/check.sh': '' }, verifying('npm run accept')), /check\.sh/);
});

test('a verify may run a new script, the program under work, or tests that the phase adds to', async () => {
  assert.equal(await refusalsOf({}, { 'check.sh': 'true\n' }, verifying('sh check.sh')), '');
  const greeting = (word: string) => ({ 'greet.sh': `echo ${word}\n` });
  assert.equal(await refusalsOf(greeting('hi'), greeting('hello'), verifying('sh greet.sh | grep hello')), '');
  const tests = (more: string) => ({ 'a.test.js': `require('assert').ok(2 > 1);\n${more}` });
  assert.equal(await refusalsOf(tests(''), tests('require("assert").ok(3 > 1);\n'), verifying('node a.test.js')), '');
});

const scripts = (name: string, script: string) => ({
  [`libs/${name}/package.json`]: { name, scripts: { test: script } },
});
for (const script of [
  'npm test --workspaces --if-present',
  'npm run test -w a',
  'pnpm -r test',
  'yarn workspaces foreach -A run test',
  'turbo run test',
  'npm --prefix libs/a test',
  'cd libs/a && npm test',
]) {
  test(`a package's script is part of "${script}"`, async () => {
    const start = {
      'package.json': { workspaces: ['libs/*'], scripts: { test: script } },
      ...scripts('a', 'node t.js'),
    };
    // Only its definition matters here, so it is never run.
    const options = { verifyCmd: ['true || npm test'] };
    assert.match(await refusalsOf(start, scripts('a', 'true'), options), /script test in libs\/a\) \(redefined/);
  });
}

test('a package may come or go whole, but not leave the workspaces', async () => {
  const root = (workspaces: string[]) => ({ 'package.json': { workspaces } });
  const start = { ...root(['libs/*']), ...scripts('a', 'node t.js') };
  const options = { verifyCmd: ['true || npm test -ws'] };
  assert.equal(await refusalsOf(start, { 'libs/a': null, ...scripts('b', 'true') }, options), '');
  assert.match(await refusalsOf(start, root([]), options), /in libs\/a\) \(removed/);
});

test('a tracked hook may gain a step, and nothing else', async () => {
  const hook = (text: string) => ({ '.husky/pre-commit': text });
  assert.equal(await refusalsOf(hook('npm test\n'), hook('npx lint-staged\nnpm test\n')), '');
  for (const text of ['exit 0\nnpm test\n', 'npm test || true\n', null])
    assert.match(await refusalsOf(hook('npm test\n'), hook(text)), /^changed-checks: .*pre-commit/);
});

test('a test may move only to where its runner finds it', async () => {
  const cart = "require('assert').equal([1, 2].length, 2);\n";
  const start = { 'test/cart.test.js': cart, 'test/tax.test.js': '', 'manual/slow.test.js': `${cart}// slow\n` };
  const options = {
    verifyCmd: ['for each in test/*.test.js test/unit/*.js; do [ ! -e $each ] || node $each || exit; done'],
  };
  const moved = (to: string, from = 'test/cart.test.js') =>
    refusalsOf(start, { [from]: null, [to]: start[from] }, options);
  assert.match(await moved('test/old/cart.test.js'), /^removed-tests: No check runs test\/old\/cart\.test\.js/);
  assert.match(await moved('test/cart.spec.js'), /^removed-tests/);
  assert.equal(await moved('test/unit/cart.test.js'), '');
  assert.equal(await moved('later/slow.test.js', 'manual/slow.test.js'), '');
});

test.run();
