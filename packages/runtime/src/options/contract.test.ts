import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { encode } from '../text/encoding.js';
import { parseContract, reconcileContract, setPaused } from './contract.js';

const parse = (text: string) => parseContract(Buffer.from(text), 'AGENTS.md');
const reconcile = (before: string | undefined, after: string | undefined) => {
  const bytesOf = (text?: string) => (text === undefined ? undefined : Buffer.from(text));
  const { bytes, undone } = reconcileContract(bytesOf(before), bytesOf(after));
  return { text: bytes?.toString(), undone };
};

const CONTRACT = `# Agents

- PAUSED: false
- MAX_ITERATIONS_PER_RUN: 3
- MAX_FAILURE_RETRIES: 2
- REQUIRE_TESTS: true

Be kind.
`;
const TERMS = { paused: false, maxIterationsPerRun: 3, maxFailureRetries: 2, requireTests: true };

test('reads all four terms, and none from a missing or empty file', () => {
  assert.deepEqual(parse(CONTRACT), TERMS);
  assert.deepEqual(parseContract(undefined, 'AGENTS.md'), {});
  assert.deepEqual(parse(''), {});
});

for (const line of [
  'PAUSED: true',
  'PAUSED:True',
  '* PAUSED : TRUE  ',
  '1. PAUSED: yes',
  '\t-\u00a0PAUSED:\u00a0true',
  '> - **PAUSED**: true',
  '- **PAUSED:** `true`',
  '- `PAUSED: true`',
  '- `PAUSED`: "true",',
  '- _PAUSED: true_',
  'Paused: true',
  'PAUSED=true',
  'PAUSED: true # until Monday',
  'PAUSED: true <!-- until Monday -->',
  'PAUSED: true (until Monday)',
  'PAUSED: true — until Monday',
  'PAUSED: false\nPAUSED: true',
  'PAUSED: true\nPAUSED: false',
  '```\nx\n```\nPAUSED: true',
  'Comments start with `<!--`.\nPAUSED: true',
]) {
  test(`${JSON.stringify(line)} pauses, and can be lifted in place`, () => {
    assert.deepEqual(parse(line), { paused: true });
    const lifted = setPaused(Buffer.from(line), false).toString();
    assert.equal(lifted, line.replace(/true|yes/i, 'false'));
  });
}

for (const text of [
  '```\nPAUSED: true\n```',
  '````md\n```\nPAUSED: true\n```\n````',
  '  ~~~\n  PAUSED: true\n  ~~~',
  '<!-- PAUSED: true -->',
  '<!--\nPAUSED: true\n-->',
  '# PAUSED: true',
  'Set PAUSED: true to stop.',
  '- `PAUSED: true` stops the loop',
  '- `PAUSED: true` - stops the loop',
  '- `PAUSED`: whether the loop may run',
  'Paused: see the notes below',
  'NOT_PAUSED: true',
]) {
  test(`${JSON.stringify(text)} sets nothing`, () => {
    assert.deepEqual(parse(text), {});
    assert.equal(setPaused(Buffer.from(text), false).toString(), text);
  });
}

test('a bad value is an error with its line', () => {
  assert.throws(() => parse('# A\r\n\r\nPAUSED: maybe'), /AGENTS\.md:3: PAUSED cannot be "maybe"/);
  assert.throws(() => parse('PAUSED:'), /AGENTS\.md:1: PAUSED cannot be ""/);
  for (const value of ['-1', '2.5', '1,000', 'three']) {
    assert.throws(() => parse(`MAX_FAILURE_RETRIES: ${value}`), /MAX_FAILURE_RETRIES cannot be/);
  }
});

test('any encoding and line ending reads the same, and survives a pause byte for byte', () => {
  for (const bom of ['utf-8', 'utf-16le', 'utf-16be'] as const) {
    for (const ending of ['\n', '\r\n', '\r']) {
      const save = (text: string) => encode({ text: text.replaceAll('\n', ending), bom });
      assert.deepEqual(parseContract(save(CONTRACT), 'AGENTS.md'), TERMS);
      assert.ok(setPaused(save(CONTRACT), true).equals(save(CONTRACT.replace('false', 'true'))));
    }
  }
});

test('prose in a Windows code page survives a pause', () => {
  const save = (paused: boolean) => Buffer.from(`Café\nPAUSED: ${paused}\n`, 'latin1');
  assert.deepEqual(setPaused(save(false), true), save(true));
});

for (const [from, to, undone] of [
  ['RETRIES: 2', 'RETRIES: 3', 'MAX_FAILURE_RETRIES was set to "3"'],
  ['RETRIES: 2', 'RETRIES: 0', 'MAX_FAILURE_RETRIES was set to "0"'],
  ['RUN: 3', 'RUN: many', 'MAX_ITERATIONS_PER_RUN was set to "many"'],
  ['TESTS: true', 'TESTS: false', 'REQUIRE_TESTS was set to "false"'],
  ['- MAX_FAILURE_RETRIES: 2\n', '', 'MAX_FAILURE_RETRIES was removed'],
  ['- PAUSED: false\n', '', 'PAUSED was removed'],
  ['Be kind.\n', 'Be kind.\nREQUIRE_TESTS: false\n', 'REQUIRE_TESTS was set to "false"'],
] as const) {
  test(`undoes ${JSON.stringify(from)} to ${JSON.stringify(to)}, and keeps the prose`, () => {
    const prose = (text: string) => `${text}Use tabs.\n`;
    assert.deepEqual(reconcile(CONTRACT, prose(CONTRACT.replace(from, to))), {
      text: prose(CONTRACT),
      undone: [undone],
    });
  });
}

test('a new pause and tighter limits stand, and a lifted pause does not', () => {
  const tighter = CONTRACT.replace('false', 'true').replace('RUN: 3', 'RUN: 1');
  assert.deepEqual(reconcile(CONTRACT, tighter), { text: tighter, undone: [] });
  assert.equal(reconcile(tighter, CONTRACT).text, tighter);
  assert.deepEqual(reconcile('REQUIRE_TESTS: false\n', ''), { text: '', undone: [] });
});

test('a new line stands only where it is at least as strict as the default', () => {
  const added = 'MAX_ITERATIONS_PER_RUN: 9\nMAX_FAILURE_RETRIES: 99\nREQUIRE_TESTS: false\nPAUSED: true\n';
  assert.equal(reconcile(undefined, added).text, 'MAX_ITERATIONS_PER_RUN: 9\nPAUSED: true\n');
});

test('a deleted file comes back only where it held a contract', () => {
  assert.equal(reconcile(CONTRACT, undefined).text, CONTRACT);
  assert.deepEqual(reconcile('Be kind.\n', undefined), { text: undefined, undone: [] });
});

test('a contract that was wrapped in a comment holds again', () => {
  assert.deepEqual(parse(reconcile(CONTRACT, `<!--\n${CONTRACT}-->\n`).text ?? ''), TERMS);
});

test('whatever the edit, the result is readable, no looser than before, and settled', () => {
  const keys = fc.constantFrom('MAX_ITERATIONS_PER_RUN', 'MAX_FAILURE_RETRIES');
  const good = fc.oneof(
    fc.tuple(keys, fc.nat(9)).map(([key, value]) => `- ${key}: ${value}`),
    fc.tuple(fc.constantFrom('PAUSED', 'REQUIRE_TESTS'), fc.boolean()).map(([key, value]) => `${key}: ${value}`),
    fc.constantFrom('', 'Prose.', '```', '<!--', '-->', 'PAUSED: false <!-- why', 'REQUIRE_TESTS: false <!-- why'),
  );
  const file = (line: fc.Arbitrary<string>) => fc.array(line, { maxLength: 8 }).map((lines) => lines.join('\n'));
  const edited = file(fc.oneof(good, good, fc.constant('PAUSED: soon'), fc.string()));

  const property = fc.property(file(good), edited, (before, after) => {
    const { text = '', undone } = reconcile(before, after);
    const [old, now] = [parse(before), parse(text)];
    assert.ok(now.paused || !old.paused);
    assert.ok(now.requireTests !== false || old.requireTests === false);
    assert.ok((now.maxIterationsPerRun || Infinity) <= (old.maxIterationsPerRun || Infinity));
    assert.ok(((now.maxFailureRetries ?? 5) || Infinity) <= ((old.maxFailureRetries ?? 5) || Infinity));
    assert.equal(undone.length === 0, text === after);
    assert.deepEqual(reconcile(before, text), { text, undone: [] });
    assert.deepEqual(reconcile(before, before), { text: before, undone: [] });
  });
  fc.assert(property, { seed: 3, numRuns: 2000 });
});

test.run();
