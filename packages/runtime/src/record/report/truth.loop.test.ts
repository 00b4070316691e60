import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { test } from 'uvu';
import { APPROVE, CLAIM, REJECT, scriptedAgent } from '../../../../../tools/fixtures/agent.js';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import { attemptsIn, plannedRepository, planOf, runIn } from '../../../../../tools/fixtures/loop.js';
import { repositoryAt, type Repository } from '../../../../../tools/fixtures/repository.js';
import { resumeLoops, sendNote } from '../../commands/steer.js';
import { findWorkspace } from '../../workspace/workspace.js';
import { DIFF_LIMITS } from './diffs.js';
import { gather } from './gather.js';
import { writeReport } from './write.js';

const planIn = async ({ root, env }: Repository) => (await gather(findWorkspace({ cwd: root, env }), env)).plans[0];
const at = ({ root, env }: Repository) => ({ cwd: root, env });

function cloneOf(repo: Repository) {
  const clone = repositoryAt(folderWith(), repo.env);
  repo.git('clone', '-q', '.', clone.root);
  return clone;
}

test('a clone knows that a plan has stalled, and no failure that was fixed is blamed', async () => {
  const repo = plannedRepository(['Cart', 'Tax']);
  const agent = scriptedAgent([{ write: { broken: '' } }, { write: { broken: null, cart: '' } }, { say: 'Hm.' }]);
  await runIn(repo, agent, { stopOnNoChanges: 2 });
  for (const { standing, label, reason, failure } of [await planIn(repo), await planIn(cloneOf(repo))]) {
    assert.deepEqual([standing, label, failure], ['stuck', 'stalled', 4]);
    assert.match(reason, /changed nothing/);
  }
});

test('a pause that was lifted is over, a clone is told of the parked work, and findings stand once', async () => {
  const repo = plannedRepository(['Cart']);
  const agent = scriptedAgent({
    coder: [{ write: { cart: '' } }],
    reviewer: [{ say: `Two faults:\n- a\n- b\n${REJECT}` }],
  });
  await runIn(repo, agent, { roles: ['coder', 'reviewer'], maxFailures: 1 });
  const { parkedElsewhere, steps, reason, phases, iterations } = await planIn(cloneOf(repo));
  const clone = cloneOf(repo);
  const [attempt] = attemptsIn(repo);
  const [commit, follow] = [
    repo.git('rev-parse', attempt),
    () => execSync(steps[0].command, { cwd: clone.root, env: clone.env, stdio: 'ignore' }),
  ];
  // As if it had never been pushed.
  repo.git('update-ref', '-d', attempt);
  follow();
  repo.git('update-ref', attempt, commit);
  follow();
  assert.deepEqual(attemptsIn(clone), [attempt]);
  assert.equal(steps[0].command, parkedElsewhere[0].command);
  assert.equal(iterations[0].refusals[0].detail, 'Two faults:\n- a\n- b');
  assert.doesNotMatch([reason, phases[0].refusal, iterations[0].refusals[0].message].join(), /Two faults/);

  resumeLoops(at(repo));
  const resumed = await planIn(repo);
  assert.deepEqual([resumed.standing, resumed.label, resumed.parkedElsewhere], ['open', 'unfinished', []]);
  assert.match(resumed.steps.at(-1)?.command ?? '', /--max-failures=1/);
});

test('long words are whole where the loop ran, and a clone says what it lacks', async () => {
  const repo = plannedRepository(['Cart']);
  const [verdict, question] = [
    `**Bad** <b>[a](http://b)\n${'More. '.repeat(1000)}So no.`,
    `${'Well. '.repeat(400)}Which?`,
  ];
  const agent = scriptedAgent({
    coder: [{ write: { cart: '' } }, { say: `<blocked>${question}</blocked>` }],
    reviewer: [{ say: `${verdict}\n${REJECT}` }],
  });
  await runIn(repo, agent, { roles: ['coder', 'reviewer'] });
  const [here, there] = [await planIn(repo), await planIn(cloneOf(repo))];
  assert.equal(here.phases[0].reviews[0].words, verdict);
  assert.match(here.phases[0].reviews[0].html ?? '', /^<p><strong>Bad<\/strong> &lt;b&gt;\[a\]\(http/);
  assert.match(there.phases[0].reviews[0].words, /^\*\*Bad[^]*characters left out.*where the loop ran[^]*So no\.$/);
  for (const { reason } of [here, there]) assert.ok(reason.endsWith(question));
  assert.equal(there.iterations[1].notes.length, 1);

  repo.write({ 'progress.json': `<<<<<<< HEAD\n${repo.read('progress.json')}=======\n>>>>>>> theirs\n` });
  const { warnings } = await gather(findWorkspace(at(repo)), repo.env);
  assert.match(warnings.join(), /progress\.json is damaged \(line 1: merge-conflict markers/);
});

test('a question that has its answer needs nobody', async () => {
  const repo = plannedRepository(['Pay']);
  await runIn(repo, scriptedAgent([{ say: '<blocked>Which bank?</blocked>' }]));
  sendNote('Ours.', at(repo));
  assert.equal((await planIn(repo)).standing, 'open');
});

test("an agent's crash shows what it printed, which is never committed", async () => {
  const repo = plannedRepository(['Cart']);
  await runIn(repo, scriptedAgent([{ run: 'echo "segfault in libfoo"', say: '', exit: 3 }]), { stopOnError: 1 });
  assert.match((await planIn(repo)).iterations[0].errors.join(), /segfault in libfoo/);
  assert.doesNotMatch(repo.git('log', '-p'), /libfoo/);
  assert.equal((await planIn(cloneOf(repo))).label, 'agent error');
});

test('a clone has the whole review of a phase, within its limits and without secrets', async () => {
  const repo = plannedRepository([], { 'PRD.md': '# Shop\n\n- [ ] Cart: keeps items\n  - it adds up\n- [x] Tax\n' });
  repo.env.BANK_PASSWORD = 'hunter2-hunter2';
  const agent = scriptedAgent({
    coder: [
      { write: { cart: 'one\n', large: 'line\n'.repeat(30_000) }, say: '<summary>Began.</summary>' },
      { write: { cart: 'two swordfish-swordfish\n' }, say: `<summary>Ended.</summary>${CLAIM}` },
    ],
    reviewer: [{ say: `Sound,\nbut for hunter2-hunter2.\n${APPROVE}` }],
    architect: [{ say: `It hangs together.\n${APPROVE}` }],
  });
  await runIn(repo, agent, { roles: ['coder', 'reviewer', 'architect'] });
  // A secret that the run knew of would have been refused.
  repo.env.SHOP_PASSWORD = 'swordfish-swordfish';
  const [cart, tax, closing] = (await planIn(cloneOf(repo))).phases;
  assert.deepEqual(
    [cart.description, cart.criteria, cart.summaries],
    ['keeps items', ['it adds up'], ['Began.', 'Ended.']],
  );
  assert.deepEqual(
    [cart.reviews[0].words, closing.reviews[0].words],
    ['Sound,\nbut for [redacted].', 'It hangs together.'],
  );
  assert.deepEqual([cart.proof?.grade, tax.byHand, cart.byHand], ['unproven', true, false]);
  const [small, large] = cart.diff?.shown ?? [];
  assert.deepEqual([cart.diff?.additions, small.patch, large.cut], [30_001, '@@ -0,0 +1 @@\n+two [redacted]\n', true]);
  assert.ok(large.patch.length <= DIFF_LIMITS.file);
  assert.doesNotMatch(repo.read('.ralph/iterations.jsonl'), /hunter2/);

  repo.write({ 'PRD.md': planOf('Cart', 'Other') });
  const { label, iterations, phases } = await planIn(repo);
  assert.deepEqual([label, iterations, phases[0].commits], ['not started', [], []]);
});

test('it writes over no other file, and tells of no plan that is missing', async () => {
  const repo = plannedRepository(['Cart'], { 'index.html': '<!doctype html>\n<p>Mine</p>' });
  await assert.rejects(writeReport({ ...at(repo), output: 'index.html' }), /is not a Ralph report/);
  await assert.rejects(writeReport({ ...at(repo), options: { plan: 'missing.md' } }), /no plan at missing\.md/);
});

test.run();
