import assert from 'node:assert/strict';
import { test } from 'uvu';
import { readTestCode } from './test-code.js';

const MARKERS: Record<string, Record<'skips' | 'onlys' | 'neither', string[]>> = {
  'a.test.ts': {
    skips: [
      "it.skip('a', f)",
      "describe.skip.each([])('a', f)",
      "test.concurrent.skip('a', f)",
      "test\n  .skip('a', f)",
      "test.skipIf(ci)('a', f)",
      "test.describe.fixme('a', f)",
      "it.failing('a', f)",
      "xit('a', f)",
      "test.todo('a', () => {})",
      "test('a', { skip: true }, f)",
      "test('a', { skip }, f)",
      "test('a', { timeout: 1, todo: 'later' }, f)",
      "test('a', (t) => { t.skip('later') })",
      "it('a', function () { this.skip() })",
      "test('a', (context) => { context.skip() })",
      "test('a', ({ skip }) => {\n  skip();\n})",
      "Deno.test({ name: 'a', ignore: true, fn })",
      "const quote = /['`]/; it.skip('a', f)",
      "const url = 'a://b'; it.skip('a', f)",
    ],
    onlys: ["it.only('a', f)", "fdescribe('a', () => {})", "fit('a', async () => {})", "test('a', { only: true }, f)"],
    neither: [
      "// it.skip('a', f)",
      "/* it.only('a', f) */",
      'lint("it.only(1)"); lint(`\nxit(1)`)',
      "it.todo('later')",
      "test('a', { skip: false }, f)",
      "test('pages', () => { find({ skip: 10, only: 'a' }).skip(2) })",
      "import { fit } from './layout.js';\ntest('a', () => { fit('cover', () => {}); fit.each(boxes) })",
      "import { skip } from './reader.js';\ntest('a', () => {\n  skip();\n})",
      "function xit(code) {}\ntest('a', () => xit(1))",
      "test('a', () => { context.skip(1); test.users.skip(n); db.test.skip(n); it.skip(size).take(2) })",
      "test('a', () => { suite.fields.only('a'); page.context.only })",
      "test('a', () => { model.fit('x', data); fit(points); process.exit(0); submit.skip() })",
    ],
  },
  'test_a.py': {
    skips: [
      '@pytest.mark.skip(reason="x")',
      '@pytest.mark.xfail',
      'pytestmark = pytest.mark.skipif(True)',
      '@unittest.skip("x")',
      '@skipIf(True)',
      'self.skipTest("x")',
      'pytest.skip("x")',
    ],
    onlys: ['@pytest.mark.only'],
    neither: ['# @pytest.mark.skip', '"""\n@unittest.skip\n"""', 'reader.skip(2)', '@skip_whitespace'],
  },
  'a_test.go': {
    skips: ['t.Skip("x")', 't.SkipNow()', 's.T().Skipf("x")', '//go:build ignore'],
    onlys: [],
    neither: ['// t.Skip()', 'reader.Skip(2)', 'b.Skip(1)', 'src := `\nt.Skip()`'],
  },
  'a.rs': {
    skips: ['#[ignore]', '#[ignore = "slow"]', '#[cfg_attr(windows, ignore)]', "fn f<'a>(x: &'a u8) {}\n#[ignore]"],
    onlys: [],
    neither: ['// #[ignore]', 'let s = r#"\n#[ignore]"#;', '#[serde(skip)]'],
  },
  'ATest.java': { skips: ['@Disabled', '@Ignore("x")'], onlys: [], neither: ['@JsonIgnore'] },
};

for (const [path, kinds] of Object.entries(MARKERS)) {
  test(`counts the markers of ${path}, and nothing that only looks like one`, () => {
    for (const [kind, samples] of Object.entries(kinds)) {
      for (const text of samples) {
        const { skips, onlys } = readTestCode(path, text);
        assert.deepEqual([skips.length, onlys.length], [Number(kind === 'skips'), Number(kind === 'onlys')], text);
      }
    }
  });
}

test('finds cases and assertions in each language', () => {
  for (const [path, text, title] of [
    ['a.test.js', "it('adds', () => expect(add(1)).toBe(2))", 'adds'],
    ['a.test.js', 'test(`adds`, (t) => t.is(add(1), 2))', 'adds'],
    ['a_test.ts', "Deno.test({ name: 'adds', fn() { assertEquals(add(1), 2) } })", 'adds'],
    ['test_a.py', 'def test_adds():\n    assert 1 == add(0)', 'test_adds'],
    ['test_a.py', 'def test_adds(self):\n    self.assertEqual(add(1), 2)', 'test_adds'],
    ['a_test.go', 'func TestAdds(t *testing.T) {\n t.Fatalf("no")\n}', 'TestAdds'],
    ['a.rs', '#[tokio::test]\nasync fn adds() { assert_eq!(add(1), 2); }', 'adds'],
    ['ATest.java', '@Test void adds() { assertEquals(2, add(1)); }', 'adds'],
  ] as const) {
    const { cases, assertions } = readTestCode(path, text);
    assert.deepEqual([cases.map((each) => each.title), assertions.length], [[title], 1], text);
  }
});

test('an import, a comment and a tautology assert nothing', () => {
  for (const text of [
    "import assert from 'node:assert';\nconst { expect } = require('chai');",
    "import {\n  assert,\n  expect } from 'x';",
    '// expect(add(1)).toBe(2)',
    "it('should check that it throws', () => {})",
    'expect(true).toBe(true); assert.ok(true); assert.equal(1, 1); assert.strictEqual(true, true)',
    'process.exit(0)',
  ]) {
    assert.deepEqual(readTestCode('a.test.js', text).assertions, [], text);
  }
  assert.deepEqual(readTestCode('test_a.py', 'def test_a():\n    assert True').assertions, []);
});

test.run();
