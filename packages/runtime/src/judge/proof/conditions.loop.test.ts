import assert from 'node:assert/strict';
import { test } from 'uvu';
import { APPROVE, CLAIM } from '../../../../../tools/fixtures/agent.js';
import type { Files } from '../../../../../tools/fixtures/folder.js';
import { agentThat } from '../../../../../tools/fixtures/lanes.js';
import { runIn } from '../../../../../tools/fixtures/loop.js';
import { repositoryWith, type Repository } from '../../../../../tools/fixtures/repository.js';
import type { Options } from '../../options/options.generated.js';
import { gapsOf, proofLines } from '../../proof.js';
import { gather } from '../../record/report/gather.js';
import { findWorkspace } from '../../workspace/workspace.js';

const TOTAL = 'exports.total = (a, b) => a + b;\n';
const DOUBLE = 'exports.double = (n) => n * 2;\n';
const suite = (tests: Record<string, string>, module = 'cart') =>
  `const assert = require('node:assert');\nconst test = require('node:test');\nconst it = require('./${module}.js');\n` +
  Object.entries(tests)
    .map(([title, body]) => `test('${title}', (context) => {\n  ${body};\n});\n`)
    .join('');
const ADDS = { adds: 'assert.equal(it.total(2, 3), 5)' };
const DOUBLES = { 'doubles a sum': 'assert.equal(it.double(4), 8)' };
const START = { 'cart.js': TOTAL, 'cart.test.js': suite(ADDS) };
const FEATURE = { 'cart.js': TOTAL + DOUBLE, 'cart.test.js': suite({ ...ADDS, ...DOUBLES }) };
/** It brings no new name, so a test can tell it from the old source without mutants. */
const FIX = {
  'cart.js': 'exports.total = (a, b = 0) => a + b;\n',
  'cart.test.js': suite({ ...ADDS, 'takes one': 'assert.equal(it.total(2), 2)' }),
};
const MUTANTS = { proofBudget: '5m' };

async function claim(change: Files, { start = {}, criteria = [], tests = '', options = {} as Options } = {}) {
  const plan = `- [ ] Cart\n${criteria.map((text) => `  - ${text}\n`).join('')}- [ ] Later\n`;
  const repo = repositoryWith({ 'PRD.md': plan, ...START, ...start });
  const agent = agentThat(({ tree }) => (tree.write(change), `<tests>\n${tests}\n</tests>\n${CLAIM}`));
  const { events } = await runIn(
    repo,
    undefined,
    { verifyCmd: ['node --test'], maxIterations: 1, ...options },
    { agent },
  );
  const experiments = events.flatMap((event) => (event.type === 'experiment_start' ? event.kind : []));
  return { ...events.find(({ type }) => type === 'iteration_end'), repo, experiments, prompt: agent.turns[0].prompt };
}

async function reportOn({ root, env }: Repository): Promise<string> {
  const { plans } = await gather(findWorkspace({ cwd: root, env }), env);
  return plans[0].phases[0].proof.details.join('\n');
}

test('each criterion is shown with its test, in the commit and in the report', async () => {
  const criteria = ['It doubles', 'It still adds', 'It is documented'];
  const tests = '1: Doubles a sum\n2: cart.test.js > adds\n3: none, it is prose';
  const { proof, repo, prompt } = await claim(FEATURE, { criteria, tests, options: MUTANTS });
  assert.match(prompt, /<tests>\n1: .*It doubles/);
  assert.deepEqual([proof.grade, gapsOf(proof)], ['proven', []]);
  assert.deepEqual(repo.git('log', '-1', '--format=%b', '--grep=completed').match(/^- It .*/gm), [
    '- It doubles (test "doubles a sum", which needs the change)',
    '- It still adds (test "adds", which does not need the change)',
    '- It is documented (no test: it is prose)',
  ]);
  assert.match(await reportOn(repo), /^Criterion: It doubles \(test "doubles a sum", which needs the change/m);
});

test('a criterion whose test does not exist leaves the phase unproven', async () => {
  const { proof } = await claim(FIX, { criteria: ['It takes one', 'It halves'], tests: '1: takes one\n2: halves' });
  assert.deepEqual([proof.grade, gapsOf(proof)], ['unproven', ['No test for the criterion: It halves']]);
});

test('so does a file in place of a test, and an old test in place of the one that needs the change', async () => {
  const naming = async (tests: string) => (await claim(FIX, { criteria: ['It takes one'], tests })).proof.reason;
  assert.match(await naming('1: cart.test.js'), /^No passing test was named/);
  assert.match(await naming('1: adds'), /^None of the tests that were named .* needs the change/);
});

test('a test that the runner cannot confirm proves no criterion, and is not refused under require', async () => {
  const options = { verifyCmd: ['NODE_OPTIONS= node --test'], proof: 'require' };
  const { result, proof } = await claim(FIX, { criteria: ['It takes one'], tests: '1: invented', options });
  assert.deepEqual([result, proof.grade, proof.criteria[0].status], ['completed', 'unproven', 'unchecked']);
});

test('a coder that names no test is not refused, even under require', async () => {
  const { result, proof } = await claim(FIX, { criteria: ['It takes one'], options: { proof: 'require' } });
  assert.deepEqual([result, proof.grade], ['completed', 'unproven']);
});

test('source that ends the process has mended no test', async () => {
  const { proof } = await claim({ 'cart.js': 'process.exit(0);\n' }, { start: { 'cart.js': '' } });
  assert.deepEqual([proof.grade, proof.reason], ['unproven', 'cart.js ends the process while the tests run.']);
});

test('nor has it under a runner that Ralph does not know', async () => {
  const runner = 'tools/node_modules/runner.js';
  const start = { [runner]: "require('../../cart.test.js');\n", 'cart.test.js': "require('./cart.js');\n" };
  const change = {
    'cart.js': `${TOTAL}process.exit(0);\n`,
    'cart.test.js': "require('node:assert').equal(require('./cart.js').total(1, 1), 3);\n",
  };
  const { proof } = await claim(change, { start, options: { verifyCmd: [`node ${runner}`], ...MUTANTS } });
  assert.equal(proof.reason, 'cart.js ends the process while the tests run.');
});

test('a test that is deleted beside a feature leaves it unproven, and one that is renamed does not', async () => {
  const { proof } = await claim({ ...FEATURE, 'cart.test.js': suite(DOUBLES) });
  assert.equal(proof.reason, 'cart.test.js > adds ran before, and no longer runs.');
  const renamed = await claim({ ...FIX, 'cart.test.js': FIX['cart.test.js'].replace('adds', 'sums') });
  const mended = await claim(
    { ...START, 'cart.test.js': suite({ sums: ADDS.adds }) },
    { start: { 'cart.js': TOTAL.replace('+', '-') } },
  );
  assert.deepEqual([renamed.proof.grade, mended.proof.grade], ['proven', 'proven']);
});

test('a test that only stops running is not renamed, although its assertions are still there', async () => {
  const { proof } = await claim({ ...FIX, 'cart.test.js': FIX['cart.test.js'].replace('test(', '0 && test(') });
  assert.equal(proof.reason, 'cart.test.js > adds ran before, and no longer runs.');
});

test('source that takes a failing test out of the run has not mended it', async () => {
  const rows = (sums: string) => ({ 'cart.js': `${TOTAL}exports.sums = ${sums};\n` });
  const table = `${suite(ADDS)}for (const sum of it.sums) test('is ' + sum, () => assert.equal(sum, 5));\n`;
  const { proof } = await claim(rows('[5]'), { start: { ...rows('[5, 6]'), 'cart.test.js': table } });
  assert.equal(proof.reason, 'cart.test.js > is 6 ran before, and no longer runs.');
});

test('a test that skips itself through its context is refused', async () => {
  const { refusals } = await claim({
    'cart.test.js': suite({ adds: `const { skip } = context;\n  skip.call(context);\n  ${ADDS.adds}` }),
  });
  assert.match(refusals[0].message, /skips cart.test.js > adds, which ran before/);
});

test('a test that does not load on the old source counts only with mutants', async () => {
  const change = { 'twice.js': DOUBLE, 'twice.test.js': suite(DOUBLES, 'twice') };
  assert.match((await claim(change)).proof.reason, /do not load on the old source.*--proof-budget is 0/);
  const { proof, experiments } = await claim(change, { options: MUTANTS });
  assert.deepEqual([proof.grade, proof.mutants.survived, experiments.includes('old-checks')], ['proven', 0, false]);
});

test('nor does one that finds a new name missing there, as a test that a stub exists does', async () => {
  const stub = {
    'cart.js': `${TOTAL}exports.refund = () => {\n  throw new Error('later');\n};\n`,
    'cart.test.js': suite({ ...ADDS, refunds: "assert.equal(typeof it.refund, 'function')" }),
  };
  const { refusals } = await claim(stub, { options: { proof: 'require' } });
  assert.match(refusals[0].message, /use code that the old source lacks.*--proof-budget is 0/);
  const { proof } = await claim(stub, { options: { proofBudget: '1ms' } });
  assert.match(`${proof.grade}: ${proof.reason}`, /^unproven: .*longer than --proof-budget/);
});

test('without mutants, only a change to one file is known to be run', async () => {
  assert.match((await claim(FIX)).proof.reason, /fails on the old source.*No mutant was tried/);
  const { proof } = await claim({ ...FIX, 'till.js': 'charge(m);\n' }, { start: { 'till.js': 'charge(n);\n' } });
  assert.match(`${proof.grade}: ${proof.reason}`, /^unproven: Nothing shows that a test runs cart.js.*till.js/);
});

test('a changed file that no test runs leaves the phase unproven, and its mutants run nothing', async () => {
  const till = (call: string) => ({ 'till.js': `exports.pay = (n) => {\n  ${call};\n};\n` });
  const { proof, experiments } = await claim(
    { ...FEATURE, ...till('charge(n - 1)') },
    { start: till('charge(n)'), options: MUTANTS },
  );
  assert.deepEqual([proof.grade, gapsOf(proof)[0]], ['unproven', 'No test runs till.js']);
  assert.deepEqual([proof.mutants.tried, experiments.filter((kind) => kind === 'mutant').length], [3, 2]);
});

test('so does one whose changed line has no mutant of its own', async () => {
  const till = (sum: string) => ({ 'till.js': `exports.pay = (n, m) =>\n  charge(\n    ${sum},\n  );\n` });
  const { proof } = await claim({ ...FEATURE, ...till('m') }, { start: till('n'), options: MUTANTS });
  assert.deepEqual([proof.grade, proof.unreached], ['unproven', ['till.js']]);
});

test('every changed expectation is listed with its values, and a loosened one is marked', async () => {
  const many = (value: number) =>
    Object.fromEntries([...'abcdefghi'].map((title) => [title, `assert.equal(it.total(2, 3), ${value})`]));
  const change = {
    'cart.js': TOTAL.replace('+', '*'),
    'cart.test.js': suite({ ...many(6), adds: 'assert.ok(it.total(2, 3))' }),
  };
  const { proof, repo } = await claim(change, { start: { 'cart.test.js': suite({ ...many(5), ...ADDS }) } });
  assert.equal(repo.git('log', '-1', '--format=%b', '--grep=completed').match(/^- No longer holds/gm)?.length, 10);
  assert.equal((await reportOn(repo)).match(/expected 5, now 6/g)?.length, 10);
  assert.deepEqual(proofLines(proof).slice(9), [
    'No longer holds (node --test): cart.test.js > i: expected 5, now 6',
    'No longer holds (node --test): cart.test.js > adds: expected 5, now 6. As edited, it passes on the old source too',
  ]);
});

test('a version bump excuses no weakened test', async () => {
  const manifest = (version: string) => ({ 'pyproject.toml': `[project]\ndependencies = ["left==${version}"]\n` });
  const change = { 'cart.js': TOTAL.replace('+', '*'), 'cart.test.js': suite({ adds: 'assert.ok(it.total(2, 3))' }) };
  const { refusals } = await claim({ ...change, ...manifest('2') }, { start: manifest('1') });
  assert.match(refusals[0].message, /weakens a check/);
});

test('nor one that failed before the bump', async () => {
  const manifest = (version: string) => ({ 'requirements.txt': `left==${version}\n` });
  const change = { 'cart.test.js': suite({ adds: 'assert.ok(it.total(2, 3))' }), ...manifest('2') };
  const { refusals } = await claim(change, { start: { 'cart.js': TOTAL.replace('+', '*'), ...manifest('1') } });
  assert.match(refusals[0].message, /weakens a check/);
});

test('an assertion may go with the export that it read, beside other edits to the test', async () => {
  const start = {
    'cart.js': `${TOTAL}exports.LIMIT = 5;\n`,
    'cart.test.js': suite({ ...ADDS, limits: "const limit = it['LIMIT'];\n  assert.equal(limit, 5)" }),
  };
  const change = { 'cart.js': TOTAL, 'cart.test.js': suite({ adds: 'assert.equal(it.total(1, 1), 2)' }) };
  for (const command of ['node --test', 'NODE_OPTIONS= node --test'])
    assert.equal((await claim(change, { start, options: { verifyCmd: [command] } })).result, 'completed', command);
  const weakened = await claim({ ...change, 'cart.js': TOTAL.replace('+', '+ 1 ** ') }, { start });
  assert.match(weakened.refusals[0].message, /weakens a check/);
});

test('a whole test may go with the message that it expected, but may not stay without its assertion', async () => {
  const strict = { refuses: 'assert.throws(() => it.total(-1, 1), /is below 0\\.$/)' };
  const start = {
    'cart.js': "exports.total = (a, b) => {\n  if (a < 0) throw new Error('It is below 0.');\n  return a + b;\n};\n",
    'cart.test.js': suite({ ...ADDS, ...strict }),
  };
  assert.equal((await claim(START, { start })).proof.grade, 'changed-expectations');
  const gutted = { ...START, 'cart.test.js': suite({ ...ADDS, refuses: 'assert.ok(it.total(1, 1))' }) };
  assert.match((await claim(gutted, { start })).refusals[0].message, /weakens a check/);
});

test('the closing finds a test that one phase loosened and the next one broke', async () => {
  const repo = repositoryWith({ 'PRD.md': '- [ ] Loosen\n- [ ] Break\n', ...START });
  const loose = { adds: 'assert.ok(it.total(2, 3))', ...DOUBLES };
  const work = {
    Loosen: { 'cart.js': TOTAL + DOUBLE, 'cart.test.js': suite(loose) },
    Break: {
      'cart.js': `${TOTAL.replace('+', '*')}${DOUBLE}exports.zero = 0;\n`,
      'cart.test.js': suite({ ...loose, zero: 'assert.equal(it.zero, 0)' }),
    },
  };
  const agent = agentThat(({ env, tree, title }) => (env.RALPH_ROLE === 'coder' ? tree.write(work[title]) : APPROVE));
  const { proof } = await runIn(
    repo,
    undefined,
    { verifyCmd: ['node --test'], roles: ['coder', 'architect'] },
    { agent },
  );
  assert.match(agent.turns.at(-1).prompt, /cart.test.js > adds: expected 5, now 6/);
  assert.deepEqual(proof, { proven: 0, 'changed-expectations': 2, unproven: 0 });
});

test.run();
