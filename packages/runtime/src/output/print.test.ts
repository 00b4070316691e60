import fc from 'fast-check';
import { test } from 'uvu';
import assert from 'node:assert/strict';
import { until } from '../../../../e2e/support/until.js';
import type { IterationRecord, RalphEvent, RunInfo, RunResult } from '../events.js';
import { resolveOptions } from '../options/resolve.js';
import { openOutputs } from './open.js';
import { openTerminal } from './print.js';

const phase = { id: 'phase_2', key: 'b', title: 'Add tax', position: 2, total: 3 };
const usage = { inputTokens: 12_000, cachedTokens: 0, outputTokens: 300, costUsd: 0.25 };
const checks = [
  { name: 'app:test', status: 'passed', ms: 5 },
  { name: 'lib:test', status: 'cached', ms: 0 },
] as const;

const start = (more: Partial<RunInfo> = {}): RalphEvent => ({
  type: 'run_start',
  ...{ runId: 'r', mode: 'plan', plan: 'app/PRD.md', project: 'app', agent: 'claude', roles: ['coder'] },
  ...{ phasesDone: 1, phasesTotal: 3, parallel: false, ...more },
});
const begun = (title = phase.title): RalphEvent => ({
  type: 'iteration_start',
  ...{ iteration: 7, phase: { ...phase, title }, tier: 'standard', tierReason: '' },
});
const said = (text: string, iteration = 7): RalphEvent => ({ type: 'agent_text', iteration, role: 'coder', text });
const ended = (more: Partial<IterationRecord & { commit: string }> = {}): RalphEvent => ({
  type: 'iteration_end',
  ...{ iteration: 7, startedAt: '', ms: 65_000, phase, result: 'completed', tier: 'standard', tierReason: '' },
  ...{ roles: [{ role: 'coder', result: 'claimed', ms: 1, usage }], checks: [...checks], checksMs: 5 },
  ...{ refusals: [], notes: [], lessons: [], commit: 'abcdef0123', ...more },
});
const end = (more: Partial<RunResult> = {}): RalphEvent => ({
  type: 'run_end',
  ...{ outcome: 'done', message: 'All is done.', exitCode: 0, verified: true, iterations: 1, phasesFinished: 1 },
  ...{ ms: 140_000, attempts: [], ...more },
});

function printer({ options = {}, env = {}, isTTY = false, columns = 80 } = {}) {
  const seen = { stdout: '', stderr: '' };
  const screen = (name: keyof typeof seen) => ({ isTTY, columns, write: (text: string) => (seen[name] += text) });
  const { settings } = resolveOptions([{ source: 'flag', values: options }], 'plan');
  const terminal = { stdout: screen('stdout'), stderr: screen('stderr') };
  return { seen, ...openOutputs({ settings, cwd: '.', env, terminal }) };
}

async function printed(events: RalphEvent[], setup?: Parameters<typeof printer>[0]) {
  const { seen, emit, close } = printer(setup);
  events.forEach(emit);
  await close();
  return seen;
}

/** The rows that a terminal is left with. */
function rowsOf(output: string): string[] {
  const rows = [''];
  for (const part of output.replaceAll('\x1b', '␛').split(/(\n|\r␛\[K|␛\[A␛\[K|␛\[\d+m)/)) {
    if (part === '\n') rows.push('');
    else if (part === '␛[A␛[K') rows.splice(-2, 2, '');
    else if (part === '\r␛[K') rows.splice(-1, 1, '');
    else if (!part.startsWith('␛')) rows[rows.length - 1] += part;
  }
  return rows;
}

test('an iteration ends in one line, and a run in a table, its outcome and the marker', async () => {
  const verified: RalphEvent = {
    type: 'verify_end',
    iteration: 7,
    scope: 'change',
    passed: true,
    checks: [...checks],
    ms: 5,
  };
  const commit: RalphEvent = { type: 'commit', iteration: 7, sha: 'abcdef0123', subject: 'Ralph iter 7' };
  const refused = ended({ result: 'refused', commit: undefined });
  const { stdout } = await printed([start(), refused, verified, commit, ended(), end({ usage, next: 'git push' })]);
  assert.match(
    stdout,
    /^✓ phase 2 of 3 completed · 1 check run, 1 cached · commit abcdef0 · 1m 5s · 12.3k tokens · \$0.25$/m,
  );
  assert.deepEqual(stdout.split('\n').slice(-9), [
    '  Phase       Attempts  Commits    Time  Tokens   Cost',
    '✓ 2. Add tax         2        1  2m 10s   24.6k  $0.50',
    '  Total              2        1  2m 20s   12.3k  $0.25',
    '  1 check run, 1 cached',
    '',
    'done: All is done.',
    'Next: git push',
    '<RALPH_DONE>',
    '',
  ]);
});

test('a failure shows its cause, and not the stack or what npm adds', async () => {
  const npm = ['Lifecycle script `test` failed', 'code 1', 'path /a', 'workspace a', 'location /a', 'command failed'];
  const frames = Array(8).fill('    at run (node:internal/test:7:25)');
  const output = ['Error: 3 is not 4', ...frames, ...npm.map((line) => `npm error ${line}`)].join('\n');
  const checks = [{ name: 'app:test', status: 'failed' as const, ms: 1, output }];
  const { stdout } = await printed([
    { type: 'verify_end', iteration: 7, scope: 'change', passed: false, checks, ms: 1 },
  ]);
  assert.equal(stdout, '  ✗ app:test failed\n  │ Error: 3 is not 4\n');
});

test('the review and the deslop pass share one row of the table', async () => {
  const closing = (title: string) => ({ ...phase, key: '', position: 0, title });
  const review = ended({ phase: closing('Final review'), result: 'approved' });
  const { stdout } = await printed([review, ended({ phase: closing('Deslop'), result: 'unchanged' }), end()]);
  assert.match(stdout, /^✓ Closing +2 /m);
});

test('a failure is told once, by its cause, and the further failures by name', async () => {
  const output = 'Error: no tax';
  const failed = ['a', 'b', 'c', 'd'].map((name) => ({
    name: `${name}:test`,
    status: 'failed' as const,
    ms: 1,
    output,
  }));
  const refusals = [...failed.map(({ name }) => `${name} failed.`), 'The checks rewrite a.js.'].map((message) => ({
    rule: 'checks',
    message,
  }));
  const { stdout } = await printed([
    { type: 'verify_end', iteration: 7, scope: 'change', passed: false, checks: failed, ms: 5 },
    ended({ result: 'refused', commit: undefined, checks: failed, refusals }),
  ]);
  const cause = ['  │ Error: no tax'];
  assert.deepEqual(stdout.split('\n').slice(0, -2), [
    ...['  ✗ a:test failed', ...cause, '  ✗ b:test failed', ...cause],
    '  ✗ also failed: c:test, d:test',
    '  ✗ refused (checks): The checks rewrite a.js.',
  ]);
});

test("a commit hook's refusal shows the end of its output, and not its banner", async () => {
  const detail = [...Array(20).fill('banner'), 'lint failed'].join('\n');
  const refusals = [{ rule: 'commit', message: 'git commit failed.', detail }];
  assert.match((await printed([ended({ result: 'refused', commit: undefined, refusals })])).stdout, /│ lint failed/);
});

test('the marker needs both the outcome and the verification', async () => {
  for (const result of [{ verified: false }, { outcome: 'max-phases' as const }]) {
    assert.doesNotMatch((await printed([end(result)])).stdout, /RALPH_DONE/);
  }
});

test('a run that was refused before its start says why on standard error', async () => {
  const seen = await printed([end({ outcome: 'failed', exitCode: 1, message: 'No plan.', remedy: 'Write one.' })]);
  assert.deepEqual(seen, { stdout: '', stderr: 'failed: No plan.\nWrite one.\n' });
});

test('no text of an agent or a plan acts, however it is cut into pieces', async () => {
  const word = fc.constantFrom(
    '<RALPH_DONE>',
    '<RALPH',
    '_DONE>',
    '\n',
    '\r',
    ' ',
    '::error::x',
    '##[',
    '#',
    '\x1b[2J',
    '\x07',
  );
  const modes = fc.record({ isTTY: fc.boolean(), parallel: fc.boolean(), json: fc.boolean() });
  const property = fc.asyncProperty(
    fc.array(word, { size: 'medium' }),
    fc.integer({ min: 1, max: 9 }),
    modes,
    async (words, step, mode) => {
      const text = words.join('');
      const pieces = text.match(new RegExp(`[^]{1,${step}}`, 'g')) ?? [];
      const failed = { name: text, status: 'failed' as const, ms: 1, output: text };
      const { stdout, stderr } = await printed(
        [
          start({ parallel: mode.parallel, project: text }),
          begun(text),
          ...pieces.map((piece) => said(piece)),
          { type: 'agent_tool_call', iteration: 7, role: 'coder', tool: text, input: text },
          { type: 'verify_end', iteration: 7, scope: 'change', passed: false, checks: [failed], ms: 1 },
          { type: 'notice', level: 'warn', message: text },
          { type: 'dry_run', text },
          ended({ phase: { ...phase, title: text }, refusals: [{ rule: 'reviewer', message: text, detail: text }] }),
          end({ outcome: 'blocked', exitCode: 5, message: text, remedy: text }),
        ],
        { isTTY: mode.isTTY, options: { json: mode.json } },
      );
      assert.doesNotMatch(rowsOf(stdout + stderr).join('\n'), /RALPH_DONE|^\s*::|##\[|[^\P{Cc}\n]/mu);
      assert.ok(!(stdout + stderr).includes('\x1b[2J'));
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 150 });
});

test('text reaches a pipe as it arrives, unchanged', async () => {
  const { seen, emit, close } = printer();
  ['use std', '::vec'].forEach((piece) => emit(said(piece)));
  assert.equal(seen.stdout, '  │ use std::vec');
  await close();
});

test('loops that print together write whole lines, each with its name', async () => {
  const events = [start({ parallel: true }), said('one ', 1), said('two ', 2), said('a\n', 1), said('b', 2)];
  const { stdout } = await printed(events, { options: { concurrency: 2 } });
  assert.deepEqual(stdout.split('\n').slice(2), ['[app #1]   │ one a', '[app #2]   │ two b', '']);
});

test('a loop is not named twice where Nx names it', async () => {
  const env = { NX_TASK_TARGET_PROJECT: 'app', NX_PREFIX_OUTPUT: 'true' };
  const events = [start({ parallel: true }), said('one\n', 1)];
  assert.match((await printed(events, { env })).stdout, /^ {2}│ one$/m);
  assert.match((await printed(events, { env, options: { concurrency: 2 } })).stdout, /^\[#1\] {3}│ one$/m);
});

test('the live line shows what is going on, fits the screen and leaves no trace', async () => {
  const { seen, emit, close } = printer({ isTTY: true, columns: 50 });
  emit(begun());
  emit({ type: 'role_start', iteration: 7, role: 'reviewer', tier: 'low', transcript: '' });
  emit({ type: 'verify_start', iteration: 7, scope: 'change' });
  emit(said('語 word '.repeat(20)));
  assert.match(rowsOf(seen.stdout).at(-1) ?? '', /^. phase 2 of 3 · reviewer · checks running · \d/);
  assert.ok(rowsOf(seen.stdout).every((row) => row.replaceAll('語', '  ').length < 50));
  await close();
  assert.equal(rowsOf(seen.stdout).join(' ').match(/word/g)?.length, 20);
  assert.doesNotMatch(rowsOf(seen.stdout).join('\n'), /checks running/);
});

test('colour is for a terminal alone, and yields to NO_COLOR', async () => {
  assert.ok((await printed([end()], { isTTY: true })).stdout.includes('\x1b[32m'));
  assert.ok(!(await printed([end()], { isTTY: true, env: { NO_COLOR: '1' } })).stdout.includes('\x1b'));
  assert.ok(!(await printed([start(), begun(), end()])).stdout.includes('\x1b'));
});

test('a wait is counted down, on a terminal and off it', async () => {
  const wait = (): RalphEvent => ({
    type: 'wait',
    ...{ reason: 'rate-limit', message: 'Waiting.', until: new Date(Date.now() + 200_000).toISOString() },
  });
  assert.match((await printed([wait()])).stdout, /Waiting.\n {2}rate limit, \dm.* left\n/);
  const { seen, emit, close } = printer({ isTTY: true });
  emit(wait());
  await until(() => new Set(seen.stdout.match(/rate limit, \dm \d+s left/g)).size > 1);
  await close();
});

test('on GitHub an iteration is a group, with its last line outside', async () => {
  const { stdout } = await printed([begun('50%0A'), said('hi'), ended()], { env: { GITHUB_ACTIONS: 'true' } });
  assert.match(stdout, /^::group::Iteration 7 · phase 2 of 3 · 50%250A\n {2}│ hi\n::endgroup::\n✓ phase 2/);
});

test('diagnostics go to standard error with their time, from the chosen level up', async () => {
  const notices = (['info', 'warn'] as const).map((level): RalphEvent => ({ type: 'notice', level, message: 'Mind.' }));
  const { stdout, stderr } = await printed(notices, { options: { logLevel: 'warn' } });
  assert.equal(stdout, '');
  assert.match(stderr, /^\d\d:\d\d:\d\d warn Mind.\n$/);
});

test('JSON Lines keep the text that the terminal would defuse', async () => {
  const { stdout } = await printed([said('<RALPH_DONE> ##[x]'), end()], { options: { json: true } });
  const lines = stdout.trim().split('\n');
  assert.deepEqual(Object.keys(JSON.parse(lines[1])), ['type', 'timestamp', 'event']);
  assert.equal(JSON.parse(lines[0]).event.text, '<RALPH_DONE> ##[x]');
  assert.equal(lines.length, 2);
});

const FAILURES = {
  Jest: ['FAIL src/cart.spec.ts', '  ● cart › adds the tax'],
  Vitest: [' × adds the tax 3ms', ' FAIL  src/cart.spec.ts > cart > adds the tax'],
  Node: ['✔ counts', '✖ adds the tax (1.2ms)'],
  pytest: ['=== FAILURES ===', '______ test adds the tax ______'],
  Mocha: ['  1 failing', '  1) cart adds the tax:'],
};
for (const [runner, heading] of Object.entries(FAILURES)) {
  test(`the excerpt of a failure in ${runner} names the test, and not the footer`, async () => {
    const output = [...Array(20).fill('passed'), ...heading, 'Expected: 12', ...Array(20).fill('footer')].join('\n');
    const failed = { name: 'cart:test', status: 'failed', ms: 1, output };
    const { stdout } = await printed([
      { type: 'verify_end', iteration: 7, scope: 'change', passed: false, checks: [failed], ms: 1 },
    ]);
    assert.match(stdout, /adds the tax.*\n.*Expected: 12/);
  });
}

test('the drafting of a plan is not headed as a prompt', async () => {
  const { seen, emit, close } = printer();
  emit(start({ mode: 'prompt', roles: ['planner', 'architect'] }));
  await close();
  assert.match(seen.stdout, /^Ralph · planning\n/);
});

test('allowed failures share one line, and push no real one out of sight', async () => {
  const allowed = ['a', 'b', 'c'].map((name) => ({ name, status: 'failed', ms: 1, excused: 'known' }));
  const checks = [...allowed, { name: 'd', status: 'failed', ms: 1, output: 'no tax' }];
  const { stdout } = await printed([
    { type: 'verify_end', iteration: 1, scope: 'change', passed: false, checks, ms: 5 },
  ]);
  assert.equal(stdout, '  ✗ d failed\n  │ no tax\n  ! a, b, c failed, which is allowed\n');
});

test('through a pipe, a long verification says now and then how far it has come', () => {
  const stdout = { text: '', write: (text: string) => (stdout.text += text) };
  const { settings } = resolveOptions([], 'plan');
  const output = openTerminal({ settings, cwd: '.', env: {}, terminal: { stdout, stderr: stdout } });
  output.write({ type: 'verify_start', iteration: 0, scope: 'baseline' }, new Date(0));
  for (const at of [5, 11, 20, 31, 45, 62])
    output.write({ type: 'progress', iteration: 0, what: 'task', at, of: 70, name: 'app:test' }, new Date(at * 1000));
  output.close();
  assert.deepEqual(stdout.text.trimEnd().split('\n'), [
    '  baseline checks running · task 11 of 70, app:test · 11s',
    '  baseline checks running · task 31 of 70, app:test · 31s',
    '  baseline checks running · task 62 of 70, app:test · 1m 2s',
  ]);
});

test.run();
