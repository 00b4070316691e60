import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'uvu';
import { APPROVE, CLAIM } from '../../../../../tools/fixtures/agent.js';
import { folderWith, type Files } from '../../../../../tools/fixtures/folder.js';
import { agentThat, type Turn } from '../../../../../tools/fixtures/lanes.js';
import { attemptsIn, runIn } from '../../../../../tools/fixtures/loop.js';
import { repositoryWith } from '../../../../../tools/fixtures/repository.js';
import type { Options } from '../../options/options.generated.js';

const source = (total = 'a + b', more = '') => `exports.total = (a, b) => ${total};\n${more}`;
const suite = (...cases: string[]) =>
  `const assert = require('node:assert');\nconst cart = require('./cart.js');\nconst test = (title, run) => run();\n${cases.join('')}`;
const that = (title: string, body: string) => `test('${title}', () => {\n  ${body};\n});\n`;
const ADDS = that('adds', 'assert.equal(cart.total(2, 3), 5)');
const LOOSE = that('adds', 'assert.ok(cart.total(2, 3))');
const FREE = 'exports.isFree = (sum) => sum > 50;\n';
const WEAKENING = { 'cart.js': source('a * b'), 'cart.test.js': suite(LOOSE) };
const FEATURE = {
  'cart.js': source('a + b', FREE),
  'cart.test.js': suite(ADDS, that('ships', 'assert.equal(cart.isFree(60), true)')),
};

const FIX = {
  'cart.js': source('a + (b ?? 0)'),
  'cart.test.js': suite(ADDS, that('takes one', 'assert.equal(cart.total(2), 2)')),
};

interface Scene {
  start?: Files;
  /** Bullets of the phase. */
  phase?: string;
  options?: Options;
  others?(turn: Turn): unknown;
}

/** Plays one phase, whose coder writes each of `steps` in turn and claims with the last. */
async function play(steps: Files[], { start, phase = '', options, others }: Scene = {}) {
  const files = { 'cart.js': source(), 'cart.test.js': suite(ADDS), ...start };
  const repo = repositoryWith({ 'PRD.md': `- [ ] Cart\n${phase && `  - ${phase}\n`}`, ...files });
  let step = 0;
  const agent = agentThat((turn) => {
    if (turn.env.RALPH_ROLE !== 'coder') return others?.(turn) ?? APPROVE;
    turn.tree.write(steps[step++] ?? {});
    return step >= steps.length ? CLAIM : 'Not yet.';
  });
  const defaults = { verifyCmd: ['node cart.test.js'], maxIterations: steps.length, proofBudget: '2m' };
  const ran = await runIn(repo, undefined, { ...defaults, ...options }, { agent });
  const records = ran.events.filter((event) => event.type === 'iteration_end').filter(({ phase }) => phase.position);
  const experiments = ran.events.flatMap((event) => (event.type === 'experiment_start' ? event.kind : []));
  const promptOf = (role: string) => agent.turns.findLast(({ env }) => env.RALPH_ROLE === role)?.prompt;
  const roles = agent.turns.map(({ env }) => env.RALPH_ROLE).join(' ');
  return { ...ran, ...records.at(-1), repo, records, experiments, promptOf, roles, counts: ran.proof };
}

test('a new test that fails on the old source proves the phase', async () => {
  const { result, proof, experiments, repo } = await play([FIX], { options: { proofBudget: 0 } });
  assert.deepEqual(
    [result, proof.grade, experiments],
    ['completed', 'proven', ['old-source', 'old-checks', 'control']],
  );
  assert.equal(JSON.parse(repo.read('progress.json')).phases[0].proof, 'proven');
  assert.match(repo.read('ralph_log.md'), /Proof: proven\. node cart.test.js fails on the old source/);
});

test('a weakened test is refused, and the agent hears what was run and what to ask for', async () => {
  const { refusals, promptOf, repo } = await play([WEAKENING], { options: { maxIterations: 2 } });
  assert.deepEqual([refusals[0].rule, refusals[0].files], ['proof', ['cart.test.js']]);
  assert.match(
    promptOf('coder'),
    /node cart.test.js fails on the new source[^]*expected 5, now 6[^]*allow: check changes/,
  );
  assert.equal(repo.git('show', 'HEAD:cart.js'), source().trim());
});

test('it is refused without a claim too, and when the test was loosened an iteration earlier', async () => {
  const unclaimed = await play([WEAKENING, {}], { options: { maxIterations: 1 } });
  assert.deepEqual([unclaimed.result, unclaimed.refusals[0].rule], ['refused', 'proof']);
  const { records } = await play([{ 'cart.test.js': suite(LOOSE) }, { 'cart.js': source('a * b') }]);
  assert.deepEqual(
    records.map(({ result }) => result),
    ['progress', 'refused'],
  );
});

test('a test that crashed before is weakened where no code changed, and a changed expectation where some did', async () => {
  const start = { 'cart.test.js': suite(ADDS, that('lists', 'cart.items.length')) };
  const adapted = (cart: string) => play([{ 'cart.js': cart, 'cart.test.js': suite(ADDS) }], { start });
  assert.equal((await adapted(`// Sums.\n${source()}`)).refusals[0].rule, 'proof');
  assert.equal((await adapted(source('b + a'))).proof.grade, 'changed-expectations');
});

test('an allowance lifts the refusal, and the grade says what changed', async () => {
  const { result, proof } = await play([WEAKENING], { phase: 'allow: check changes', options: { proof: 'require' } });
  assert.deepEqual([result, proof.grade], ['completed', 'changed-expectations']);
});

test('with proof off it lands, with no experiment and no grade', async () => {
  const { result, proof, experiments, counts } = await play([WEAKENING], { options: { proof: 'off' } });
  assert.deepEqual([result, proof, experiments, counts], ['completed', undefined, [], undefined]);
});

test('a changed expectation lands, but under require only with a reviewer, who is shown what failed', async () => {
  const change = {
    'cart.js': source('a * b'),
    'cart.test.js': suite(that('adds', 'assert.equal(cart.total(2, 3), 6)')),
  };
  assert.equal((await play([change])).proof.grade, 'changed-expectations');
  assert.match((await play([change], { options: { proof: 'require' } })).refusals[0].message, /no reviewer/);
  const reviewed = await play([change], {
    options: {
      proof: 'require',
      roles: ['coder', 'reviewer', 'architect'],
      roleAgent: ['architect=test:other'],
      proofBudget: 0,
    },
    others: () => `1: the phase asks for a product.\n${APPROVE}`,
  });
  assert.equal(reviewed.outcome, 'done');
  assert.doesNotMatch(reviewed.repo.git('log', '-p'), /now 6/, 'the output of a check is never committed');
  assert.match(
    reviewed.promptOf('reviewer'),
    /changed-expectations[^]*No longer holds.*expected 5, now 6[^]*Rule on each/,
  );
  assert.match(reviewed.promptOf('architect'), /not proven[^]*- Cart: changed-expectations/);
});

test('an approval that passes over a changed expectation is asked for again, and is otherwise none', async () => {
  const change = { 'cart.js': source('a * b'), 'cart.test.js': suite(ADDS.replace('5', '6')) };
  const options = { roles: ['coder', 'reviewer'], proofBudget: 0 };
  const silent = await play([change], { options });
  assert.deepEqual([silent.result, silent.roles], ['refused', 'coder reviewer reviewer']);
  assert.match(silent.refusals[0].message, /no ruling on changed expectation 1\./);
  const others = ({ prompt }: Turn) =>
    prompt.includes('had no ruling') ? `- **1-3:** asked for.\n${APPROVE}` : APPROVE;
  assert.equal((await play([change], { options, others })).result, 'completed');
});

test('source alone costs no experiment, and is unproven unless it mends a check', async () => {
  const change = { 'cart.js': source('b + a') };
  const plain = await play([change], { options: { roles: ['coder', 'reviewer'] } });
  assert.deepEqual([plain.result, plain.proof.grade, plain.experiments], ['completed', 'unproven', []]);
  assert.match(plain.promptOf('reviewer'), /Proof: unproven/);
  const mending = await play([change], { start: { 'cart.js': source('a - b') } });
  assert.deepEqual(
    [mending.proof.grade, mending.proof.mended, mending.experiments.includes('base')],
    ['proven', ['node cart.test.js'], false],
  );
});

test('a check that an earlier iteration mended still proves the phase', async () => {
  const { proof } = await play([{ 'cart.js': source() }, { 'notes.md': 'Done.' }], {
    start: { 'cart.js': source('0') },
  });
  assert.equal(proof.grade, 'proven');
});

test("a phase's verify proves it only if it failed before", async () => {
  const change = { 'cart.js': source('a + b', FREE) };
  const options = { proofBudget: 0 };
  assert.equal((await play([change], { phase: 'verify: grep -q isFree cart.js', options })).proof.grade, 'proven');
  assert.equal((await play([change], { phase: 'verify: grep -q total cart.js', options })).proof.grade, 'unproven');
});

test('require refuses unproven work, unless the phase allows it', async () => {
  const [change, options] = [{ 'cart.js': source('b + a') }, { proof: 'require' } as const];
  const { refusals, promptOf } = await play([change], { options });
  assert.match(refusals[0].message, /unproven/);
  assert.match(promptOf('coder'), /Proof is required/);
  assert.equal((await play([change], { options, phase: 'allow: no proof' })).result, 'completed');
});

test('under require, a change whose mutants all survive is unproven, and half of them killed is enough', async () => {
  const vacuous = { ...FEATURE, 'cart.test.js': suite(ADDS, that('ships', 'assert.ok(cart.isFree)')) };
  const refused = await play([vacuous], { options: { proof: 'require' } });
  assert.match(refused.refusals[0].message, /No test noticed any of \d+ mutants/);
  const real = await play([FEATURE], { options: { proof: 'require' } });
  assert.deepEqual([real.result, real.proof.mutants.tried, real.proof.mutants.survived], ['completed', 5, 2]);
});

test('under require, an empty function with a test that it exists is unproven', async () => {
  const change = {
    'cart.js': source('a + b', 'exports.refund = function (n) {};\n'),
    'cart.test.js': suite(ADDS, that('refunds', 'assert.ok(cart.refund)')),
  };
  assert.match((await play([change], { options: { proof: 'require' } })).refusals[0].message, /No test noticed/);
});

test('a test that only awaits a function that has become async is not weakened', async () => {
  const awaiting = (test: string) => ({
    'cart.js': source().replace('(a, b)', 'async (a, b)'),
    'cart.test.js': suite(test.replace('() =>', 'async () =>').replace('cart.total', 'await cart.total')),
  });
  assert.equal((await play([awaiting(ADDS)])).proof.grade, 'changed-expectations');
  assert.equal((await play([awaiting(LOOSE)])).refusals[0].rule, 'proof');
});

test('a test that gives up a way to call a function is not weakened, but one that keeps its call is', async () => {
  const start = { 'cart.js': source('(Array.isArray(a) ? a[0] + a[1] : a + b)') };
  const narrowed = (test: string) => ({
    'cart.js': 'exports.total = (a) => `${a[0] + a[1]}`;\n',
    'cart.test.js': suite(test),
  });
  const ported = await play([narrowed(ADDS.replace('(2, 3)', '([2, 3])'))], { start });
  assert.equal(ported.proof.grade, 'changed-expectations');
  assert.equal((await play([narrowed(LOOSE)], { start })).refusals[0].rule, 'proof');
});

test('the tester gets the survivors, and only those are tried again for the reviewer', async () => {
  const stronger = FEATURE['cart.test.js'] + that('charges', 'assert.equal(cart.isFree(10), false)');
  const { promptOf, proof, experiments } = await play([FEATURE], {
    options: { roles: ['coder', 'tester', 'reviewer'] },
    others: ({ env, tree }) => void (env.RALPH_ROLE === 'tester' && tree.write({ 'cart.test.js': stronger })),
  });
  assert.match(promptOf('tester'), /cart\.js:2: `sum > 50` replaced by `true`/);
  assert.deepEqual(proof.mutants.survivors, [
    { file: 'cart.js', line: 2, original: 'sum > 50', replacement: 'sum >= 50' },
  ]);
  assert.match(promptOf('reviewer'), /Survived: cart\.js:2: .*sum >= 50/);
  assert.equal(experiments.filter((kind) => kind === 'mutant').length, proof.mutants.tried + 2);
});

test('a mutant that hangs is killed', async () => {
  const counting = 'exports.count = () => {\n  let n = 0;\n  while (n < 3)\n    n++;\n  return n;\n};\n';
  const start = { 'cart.js': source('a + b', counting.replace('n++', 'n += 2')) };
  const change = {
    'cart.js': source('a + b', counting),
    'cart.test.js': suite(ADDS, that('counts', 'assert.equal(cart.count(), 3)')),
  };
  const { proof } = await play([change], { start, options: { proof: 'require' } });
  assert.deepEqual([proof.grade, proof.mutants], ['proven', { tried: 1, survived: 0, survivors: [] }]);
});

test('work that a guard refuses gets no tester, and a retry that changed nothing gets no second one', async () => {
  const options = { roles: ['coder', 'tester'], proofBudget: 0, maxIterations: 2 };
  assert.equal((await play([{ 'cart.test.js': null }], { options })).roles, 'coder coder');
  const others = ({ tree }: Turn) => void tree.write({ 'cart.test.js': suite(ADDS, that('fails', 'assert.fail()')) });
  assert.equal((await play([{ 'cart.js': source('b + a') }], { options, others })).roles, 'coder tester coder');
});

test('a repair of the whole plan may not weaken a test either', async () => {
  const repo = repositoryWith({ 'PRD.md': '- [ ] Cart\n', 'cart.js': source(), 'cart.test.js': suite(ADDS) });
  const agent = agentThat(({ env, tree, title }) =>
    env.RALPH_ROLE === 'architect'
      ? '<verdict>reject</verdict>'
      : tree.write(title === 'Cart' ? { 'a.md': '' } : WEAKENING),
  );
  const options = { verifyCmd: ['node cart.test.js'], roles: ['coder', 'architect'], maxIterations: 2 };
  const { events } = await runIn(repo, undefined, options, { agent });
  assert.equal(events.findLast(({ type }) => type === 'iteration_end').refusals[0].rule, 'proof');
});

test('an old test that fails only once has nothing refused', async () => {
  const once = join(folderWith(), 'once');
  const flaky = `if grep -q 5 cart.test.js && grep -q 'b + a' cart.js && [ ! -e ${once} ]; then touch ${once}; echo AssertionError; exit 1; fi`;
  const change = { 'cart.js': source('b + a'), 'cart.test.js': suite(LOOSE) };
  assert.equal((await play([change], { options: { verifyCmd: [flaky] } })).result, 'completed');
});

test('experiments leave no file behind, not even build output that git ignores', async () => {
  const built = ['dist/cart.js', 'lib/index.js', 'shipped/cart.js'];
  const start = {
    '.gitignore': 'dist\ncoverage\nlib\nshipped\n',
    'package.json': {
      scripts: {
        build: `mkdir -p dist lib shipped${built.map((path) => ` && cp cart.js ${path}`).join('')}`,
        test: 'node cart.test.js || { mkdir coverage; touch coverage/a; exit 1; }',
      },
    },
  };
  const seen: string[] = [];
  const { repo, proof } = await play([FIX], {
    start,
    options: { verifyCmd: [], roles: ['coder', 'reviewer'], proofBudget: 0 },
    others: ({ tree }) => void seen.push(...[...built, 'coverage'].filter(tree.has)),
  });
  assert.deepEqual([proof.grade, seen, [...built, 'coverage'].filter(repo.has)], ['proven', [], []]);
  assert.deepEqual([repo.git('status', '--porcelain'), attemptsIn(repo)], ['', []]);
});

test.run();
