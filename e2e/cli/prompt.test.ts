import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { test } from 'uvu';
import { CLAIM } from '../../tools/fixtures/agent.js';
import { coder, exits, plainFolder, testOnBoth } from './runtimes.js';

testOnBoth(
  'outside any repository, a prompt is repeated until its check passes, and leaves only the work',
  async (ralph) => {
    const place = plainFolder();
    const agent = coder({ write: { answer: '41' } }, { write: { answer: '42' } });
    const check = 'grep -q 42 answer || { echo "off by $((1))"; exit 1; }';
    const { stdout } = await exits(0, ralph(place, ['run', 'Find the answer', ...agent.flags, '--verify-cmd', check]));
    assert.match(stdout, /│ off by 1$[^]*\n<RALPH_DONE>$/m);
    assert.match(agent.calls()[1].prompt, /off by 1/);
    assert.deepEqual(readdirSync(place.root), ['answer']);
  },
);

testOnBoth('a prompt comes from a file or standard input, and with no check its claim is unverified', async (ralph) => {
  const place = plainFolder({ 'my task.md': 'Words in a file' });
  const agent = coder({ write: { a: '1' } }, { write: { a: '2' } });
  const { all } = await exits(0, ralph(place, ['run', 'my task.md', ...agent.flags]));
  await exits(0, ralph(place, ['run', '-', ...agent.flags], { input: 'Words from a pipe' }));
  assert.match(agent.calls()[0].prompt, /Words in a file/);
  assert.match(agent.calls()[1].prompt, /Words from a pipe/);
  assert.match(all, /unverified/i);
  assert.doesNotMatch(all, /RALPH_DONE/);
});

testOnBoth('bad arguments exit 2 and are named, before any agent starts', async (ralph) => {
  const place = plainFolder();
  const agent = coder({});
  const faults: [string[], RegExp][] = [
    [['tasks/missing.md'], /no file tasks\/missing.md/],
    [['-'], /Standard input is empty/],
    [['two', 'words'], /in quotes/],
    [['Go', '--max-iteration=3'], /Did you mean --max-iterations/],
    [['Go', '-t', '5'], /--timeout cannot be "5"/],
    [['Go', '--promise='], /--promise cannot be/],
    [['Go', '--verify=maybe'], /--verify cannot be "maybe"/],
  ];
  for (const [args, message] of faults) {
    assert.match((await exits(2, ralph(place, ['run', ...args, ...agent.flags]))).stderr, message);
  }
  assert.deepEqual(agent.calls(), []);
});

testOnBoth('the prompt options shape every prompt', async (ralph) => {
  const place = plainFolder({ 'rules.md': 'STACK-FILE', 'system.md': 'SYSTEM-FILE', 'specs/api/orders.md': '' });
  const agent = coder(
    { write: { 'notes.md': 'SCRATCH-NOTE' }, say: `Chatter <summary>SUMMARY-KEPT</summary>` },
    { write: { a: '1' }, say: CLAIM },
    { write: { a: '2' }, say: '<promise>all set</promise>' },
  );
  const options = [
    '--prompt-stack=rules.md',
    '--prompt-stack=STACK, TEXT',
    '--system-prompt=system.md',
    '--specs=specs',
  ];
  await exits(
    0,
    ralph(place, ['run', 'THE-TASK', ...agent.flags, ...options, '--plan-file=notes.md', '--promise=all set']),
  );
  const [first, second, ...rest] = agent.calls().map(({ prompt }) => prompt);
  assert.match(first, /STACK-FILE[^]*STACK, TEXT[^]*THE-TASK/);
  for (const part of ['SYSTEM-FILE', 'api/orders.md', 'notes.md', 'all set']) assert.ok(first.includes(part), part);
  for (const part of ['SCRATCH-NOTE', 'SUMMARY-KEPT']) assert.ok(second.includes(part), part);
  assert.doesNotMatch(second, /Chatter/);
  assert.equal(rest.length, 1, 'the usual phrase is no claim here');
});

testOnBoth('carried context can be verbatim, cut or off, and the system prompt replaced', async (ralph) => {
  const promptsWith = async (...options: string[]) => {
    const agent = coder({ say: `${'😀'.repeat(50)}<summary>😀</summary>` });
    await exits(4, ralph(plainFolder(), ['run', 'Go', '-m', '2', '--system-prompt=OURS', ...agent.flags, ...options]));
    return agent.calls().map(({ prompt }) => prompt);
  };
  const [appended, verbatim] = await promptsWith('--carry-context=verbatim', '--carry-context-max-runes=40');
  const [replaced, off] = await promptsWith('--carry-context=off', '--system-prompt-mode=replace');
  const carried = verbatim.match(/😀/g)?.length ?? 0;
  assert.ok(carried > 1 && carried <= 40, `${carried} carried`);
  assert.doesNotMatch(off, /😀/);
  assert.ok(replaced.includes('OURS') && replaced.length < appended.length);
});

testOnBoth(
  'a flag outranks a variable, which outranks .env, and a dry run shows it and writes nothing',
  async (ralph) => {
    const place = plainFolder({ 'sub/.env': 'RALPH_MAX_ITERATIONS=1\nRALPH_TIMEOUT=1m\nRALPH_PROMISE=from-file\n' });
    const env = { RALPH_MAX_ITERATIONS: '2', RALPH_TIMEOUT: '2m', RALPH_NO_RATE_LIMIT_WAIT: '1' };
    const agent = coder({});
    const flags = ['--repo=sub', '-m', '3', '--dry-run', '--streaming=false', '--log-file=run.log'];
    const { stdout } = await exits(0, ralph(place, ['run', 'THE-TASK', ...agent.flags, ...flags], { env }));
    for (const line of [
      /max-?iterations\W+3\W+flag/i,
      /timeout\W+2m\W+environment/,
      /from-file\W+\.env/,
      /streaming\W+false\W+flag/,
      /wait\W+false\W+environment/i,
      /THE-TASK/,
    ]) {
      assert.match(stdout, line);
    }
    assert.deepEqual([agent.calls(), readdirSync(place.root, { recursive: true })], [[], ['sub', 'sub/.env']]);
  },
);

test.run();
