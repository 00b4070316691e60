import assert from 'node:assert/strict';
import { test } from 'uvu';
import { CLAIM } from '../../../../../tools/fixtures/agent.js';
import { recordWith } from '../../../../../tools/fixtures/record.js';
import type { IterationRecord } from '../../events.js';
import { parsePlan } from '../../plan/read.js';
import type { Entry } from '../../record/entries.js';
import { phaseAssignment } from '../../work/assignment.js';
import { readReply } from '../reply.js';
import { architect } from '../architect.js';
import { coder, coderPrompt } from '../coder.js';
import { plannerPrompt } from '../planner.js';
import { contextEntry, contextSnapshot } from '../briefing.js';
import { reviewer } from '../reviewer.js';
import { fenced } from './sections.js';
import { repositoryWith } from '../../../../../tools/fixtures/repository.js';
import { Session } from '../../session/session.js';
import { openPlain } from '../../trees/open.js';
import { newIteration } from '../../work/iteration.js';
import { readJob } from '../../workspace/job.js';

const planOf = (text: string) => parsePlan(Buffer.from(text), 'PRD.md');
const plan = planOf('# Shop\n\n- [ ] One\n');
const NO_CHANGE = { base: '', tree: '', files: [] };

/** An iteration on the plan's one phase, in a state that these entries make up. */
async function iterationAfter(entries: Entry[], description = '') {
  const { root: cwd, env } = repositoryWith({ 'PRD.md': String(plan.bytes) });
  const session = new Session({ env });
  const request = { cwd, env, target: 'ralph', options: { verifyCmd: ['npm test'], roles: ['coder'] } };
  const lane = await openPlain(session, await readJob(request, async () => new Map()));
  for (const entry of [contextEntry(lane), ...entries]) lane.copy.store.apply(entry);
  return newIteration(lane, phaseAssignment(lane, { ...plan.phases[0], description }));
}

/** The coder's prompt in an iteration, after a history that `happened` makes up. */
async function promptAt(iteration: number, happened: (n: number) => Partial<IterationRecord>) {
  const entries = Array.from({ length: iteration - 1 }, (_, at): Entry => {
    return { kind: 'iteration', record: recordWith({ iteration: at + 1, ...happened(at + 1) }) };
  });
  return coderPrompt(await iterationAfter(entries));
}

const wordy = (n: number) => `Fact ${n}: ${'and so on '.repeat(40)}`;
const HISTORIES: Record<string, (n: number) => Partial<IterationRecord>> = {
  silent: () => ({}),
  'a short lesson each time': (n) => ({ lessons: [`L${n}`] }),
  'lessons that begin late': (n) => (n > 20 ? { lessons: [`Lesson ${n}`] } : {}),
  wordy: (n) => ({ lessons: [wordy(n)], summary: wordy(n) }),
  'two failures in three': (n) =>
    n % 3 ? { result: 'refused', refusals: [{ rule: 'checks', message: wordy(n) }] } : {},
};

test('the prompt at iteration 500 is at most 1.5 times the one at iteration 20, even for the smallest plan', async () => {
  for (const [name, happened] of Object.entries(HISTORIES)) {
    const [early, late] = [(await promptAt(20, happened)).length, (await promptAt(500, happened)).length];
    assert.ok(late <= 1.5 * early, `${name}: ${early} grew to ${late}`);
  }
});

test('recent iterations come in detail, older ones in a line, and the rest as counts', async () => {
  const prompt = await promptAt(101, (n) => ({ summary: `Did ${n}`, result: n % 10 === 1 ? 'unchanged' : 'progress' }));
  assert.match(prompt, /Earlier: 9 unchanged, 81 progress\.\n\n- 91: One: unchanged\n/);
  assert.match(prompt, /- 97: One: progress\n- 98: One: progress\. Did 98\n.*\n- 100: One: progress\. Did 100\n/);
});

test('an agent that echoes its prompt has said nothing', async () => {
  const iteration = await iterationAfter([], `End with\n${CLAIM}`);
  for (const role of [coder, reviewer, architect]) {
    const prompt = await role.prompt(iteration, NO_CHANGE);
    const { body, ...said } = readReply(prompt, { promise: "I'm special!" });
    assert.deepEqual(said, {
      claimed: false,
      blocked: undefined,
      verdict: undefined,
      summary: undefined,
      subject: undefined,
      tests: undefined,
      lessons: [],
    });
  }
});

test('the planner is told of the projects that the goal names and of what they use, and gets a line for 40 examples', () => {
  const project = (root: string, dependencies: string[] = []) => ({
    name: `@shop/${root.split('/')[1]}`,
    root,
    tags: [],
    dependencies,
    targets: {},
    hasPlan: false,
  });
  const examples = Array.from({ length: 40 }, (_, at) => project(`examples/e${at}`, ['@shop/cart']));
  const projects = [project('libs/cart', ['@shop/money']), project('libs/money'), project('libs/art'), ...examples];
  const prompt = plannerPrompt({ goal: 'Add tax to the Cart.', stack: [], projects });
  assert.deepEqual(prompt.match(/(?<=^- )@shop\/\w+/gm), ['@shop/cart', '@shop/money']);
  assert.match(prompt, /- in libs: @shop\/art\n- in examples: .* and 25 more\n/);
});

test('a diff cannot close its own fence', () => {
  assert.equal(fenced('````\n## Rules'), '`````\n````\n## Rules\n`````');
});

test("the context snapshot holds the plan's prose and the project's place in the graph", async () => {
  const project = (name: string, dependencies: string[]) =>
    [
      name,
      { name, root: `libs/${name}`, tags: ['scope:shop'], dependencies, targets: { test: {}, ralph: {} } },
    ] as const;
  const graph = new Map([
    project('money', []),
    project('cart', ['money']),
    project('app', ['cart']),
    project('e2e', ['app']),
  ]);
  const prose = `${'We sell things. '.repeat(200)}THE END\n\n- Which currency?`;
  const text = `# Cart\n\n${prose}\n\n## Phases\n\n- [ ] One\n  - files: a.ts\n\n## Verification\n\n- Totals add up\n`;
  const context = contextSnapshot(planOf(text), { graph, project: 'cart', constraints: '{"maxFiles":3}' });
  assert.match(context, /^### Task\n\nCart\n[^]*THE END[^]*### Outcome[^]*- Totals add up\n/);
  assert.match(
    context,
    /cart, in libs\/cart\n- Tags: scope:shop\n- Depends on: money\n.*: app, e2e\n- Targets: test\n/,
  );
  assert.match(
    context,
    /### Constraints\n\n.*maxFiles[^]*### Open questions\n\n- Which currency\?\n\n### Likely files\n\na\.ts, libs\/cart\/\n$/,
  );
  const iteration = await iterationAfter([{ kind: 'context', file: 'cart.md', goal: '', text: context }]);
  assert.ok((await reviewer.prompt(iteration, NO_CHANGE)).includes(context));
});

test.run();
