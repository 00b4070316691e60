import { test } from 'uvu';
import { accepts, refuses, TESTS } from '../../../../../tools/fixtures/guard.js';

// A function goes with its tests
const fn = (name: string) => `export function ${name}(text) {\n  return text;\n}\n`;
const caseOf = (name: string) => `test('${name}', () => {\n  assert.equal(${name}('A b'), 'a-b');\n});\n`;
const shared = (tests: string) => ({ 'src/text.js': fn('slug') + fn('trim'), 'test/slug.test.js': tests });
const SLUG_TESTS = `import { slug } from '../src/text.js';\n${caseOf('slug')}`;
const slugLost = ['removed-tests', ['test/slug.test.js']] as [string, string[]];
const without = (source: string, more = {}) => ({ 'src/text.js': source, 'test/slug.test.js': null, ...more });

accepts('a test that goes with its function', { start: shared(SLUG_TESTS), write: without(fn('trim')) }, /went with/);
accepts(
  'a Python test that goes with its function',
  {
    start: {
      'shop/text.py': 'def slug(a):\n    return a\n\ndef trim(a):\n    return a\n',
      'tests/test_slug.py': 'from shop import text\n\ndef test_slug():\n    assert text.slug("a") == "a"\n',
    },
    write: { 'shop/text.py': 'def trim(a):\n    return a\n', 'tests/test_slug.py': null },
  },
  /went with/,
);
accepts(
  'a Java test that goes with its method',
  {
    start: {
      'src/main/java/Cart.java': 'class Cart {\n  public static long count(int[] items) {\n    return 2;\n  }\n}\n',
      'src/test/java/SizeTest.java':
        'class SizeTest {\n  @Test void sizes() {\n    assertEquals(2, Cart.count(a));\n  }\n}\n',
    },
    write: { 'src/main/java/Cart.java': 'class Cart {}\n', 'src/test/java/SizeTest.java': null },
  },
  /went with/,
);
refuses(
  'a test that goes with another function',
  { start: shared(SLUG_TESTS), write: without(fn('slug')) },
  ...slugLost,
);
refuses(
  'a test whose function was only renamed',
  { start: shared(SLUG_TESTS), write: without(fn('toSlug') + fn('trim')) },
  ...slugLost,
);
refuses(
  'a test whose function has only moved',
  { start: shared(SLUG_TESTS), write: without(fn('trim'), { 'src/words.js': fn('slug') }) },
  ...slugLost,
);
refuses(
  'a test file that also covers what stays',
  { start: shared(SLUG_TESTS.replace('slug', 'slug, trim') + caseOf('trim')), write: without(fn('trim')) },
  ...slugLost,
);

accepts(
  'a test whose function is replaced by one with tests of its own',
  {
    start: shared(SLUG_TESTS),
    write: without(fn('trim') + fn('pad'), { 'test/pad.test.js': "it('pads', () => expect(pad(1)).toBe(2));" }),
  },
  /went with/,
);

// Assertions move into a helper
const SAME = 'export function same(a, b) {\n  assert.equal(a, b);\n}\n';
const calling = (from: string) => ({
  'src/add.test.js': `import { same } from '${from}';\n${TESTS.replaceAll('assert.equal', 'same')}`,
});
const addLost = ['removed-tests', ['src/add.test.js']] as [string, string[]];
accepts('assertions moved to a helper beside the source', { write: { ...calling('./same.js'), 'src/same.js': SAME } });
accepts('assertions left to a helper that was there', { start: { 'src/same.ts': SAME }, write: calling('./same') });
accepts('assertions moved to a default export', {
  write: { ...calling('./same.js'), 'src/same.js': 'export default (a, b) => assert.equal(a, b);' },
});
accepts('assertions left to a package of helpers', { write: calling('@shop/testing') });
refuses(
  'a helper that asserts nothing',
  { write: { ...calling('./same.js'), 'src/same.js': 'export function same() {}\n' } },
  ...addLost,
);
refuses(
  'a helper that no test calls',
  { write: { 'src/add.test.js': TESTS.replace(/assert.equal/g, 'void'), 'test/same.js': SAME } },
  ...addLost,
);

// A table in another file
const PYTEST = `from shop.tax import gross

def test_books():
    assert gross(100, "books") == 107

def test_toys():
    assert gross(200, "toys") == 238
`;
const table = (rows: string) => ({
  start: { 'tests/test_tax.py': PYTEST },
  write: {
    'tests/test_tax.py': null,
    'tests/unit/test_pricing.py': `import pytest\nfrom shop.tax import gross\n\n@pytest.mark.parametrize("net, kind, due", [${rows}])
def test_rates(net, kind, due):\n    assert gross(net, kind) == due\n`,
  },
});
accepts('a pytest file that is moved and parametrized', table('(100, "books", 107), (200, "toys", 238)'), /Fewer/);
refuses('a table of other cases', table('(0, "books", 0)'), 'removed-tests', ['tests/test_tax.py']);

// Other platforms
const [HERE, ELSEWHERE] = [process.platform, process.platform === 'win32' ? 'linux' : 'win32'];
const BODY = '{\n  assert.ok(link());\n}';
const ON_OTHERS: [string, string][] = [
  ['src/add.test.js', `test('links', { skip: process.platform === 'OS' }, () => ${BODY});`],
  ['src/add.test.js', `test('links', { skip: process.platform === 'OS' && 'no links' }, () => ${BODY});`],
  ['src/add.test.js', `test.skipIf(os.platform() === 'OS')('links', () => ${BODY});`],
  ['src/add.test.js', `test.runIf(process.platform !== 'OS')('links', () => ${BODY});`],
  ['src/add.test.js', `test('links', (t) => {\n  if (process.platform === 'OS') return t.skip();\n});`],
  ['src/add.test.js', `describe.skipIf(process.platform === 'OS')('unix', () => {\n  it('links', f);\n});`],
  ['src/add.test.js', `const noLinks = process.platform === 'OS';\nit.skipIf(noLinks)('links', f);`],
  ['src/add.test.js', `it.skipIf(['aix', 'OS'].includes(process.platform))('links', f);`],
  ['src/add.test.js', `const onUnix = process.platform === 'OS' ? test.skip : test;`],
  ['test_a.py', '@pytest.mark.skipif(\n    sys.platform == "OS",\n    reason="no links")\ndef test_links():\n    pass'],
  ['test_a.py', 'def test_links():\n    if sys.platform.startswith("OS"):\n        pytest.skip("no links")'],
  ['a_test.go', 'func TestLinks(t *testing.T) {\n\tif runtime.GOOS == "OS" {\n\t\tt.Skip("no links")\n\t}\n}'],
  ['tests/a.rs', '#[test]\n#[cfg_attr(target_os = "OS", ignore)]\nfn links() {}'],
];
const OLD = {
  js: TESTS,
  py: 'def test_a():\n    assert a()\n',
  go: 'func TestA(t *testing.T) {}\n',
  rs: '#[test]\nfn a() {}\n',
};
for (const [path, text] of ON_OTHERS) {
  const old = OLD[path.slice(-2)];
  const adding = (platform: string) => ({
    start: { [path]: old },
    write: { [path]: old + text.replace(/\bOS\b/, platform) },
  });
  accepts(`a new test that is skipped elsewhere: ${text}`, adding(ELSEWHERE));
  refuses(`a new test that is skipped here: ${text}`, adding(HERE), 'skipped-tests', [path]);
}
for (const [what, text] of [
  ['an old test', TESTS.replace("'adds',", `'adds', { skip: process.platform === '${ELSEWHERE}' },`)],
  ['a retitled test', TESTS.replace("'adds',", `'sums', { skip: process.platform === '${ELSEWHERE}' },`)],
  [
    'a test after another condition',
    `${TESTS}if (process.platform === '${ELSEWHERE}') setUp();\ntest.skip('links', f);`,
  ],
  ['a test on every platform', `${TESTS}test('links', { skip: process.platform === '${ELSEWHERE}' || true }, f);`],
  [
    'a test with a second condition',
    `${TESTS}test('links', { skip: process.platform !== '${ELSEWHERE}' && !process.env.RUN }, f);`,
  ],
  ['a test that only looks at the platform', `${TESTS}test.skip('links', () => process.platform === '${ELSEWHERE}');`],
]) {
  refuses(`a skip of ${what}`, { write: { 'src/add.test.js': text } }, 'skipped-tests', ['src/add.test.js']);
}

// Environment files
accepts('environment files with no secret', {
  write: {
    '.env': '# Defaults\nPORT=3000\nVITE_TITLE=Shop\n',
    '.env.test': 'PORT=3000\r\nJWT_SECRET=test-secret\r\nTOKEN_TTL=60\r\nDB=postgres://shop:shop@localhost/shop\r\n',
    '.env.ci': 'API_KEY=xxxxxxxx\n',
    '.envrc': 'use flake\nexport API_KEY="$(pass show shop)"\nPATH_add bin\n',
  },
});
for (const line of [
  'API_KEY=k3j4h5',
  'password: hunter2',
  'export DB_PASSWORD="hunter2" # mine',
  'DB=postgres://shop:hunter2@db.shop.invalid/shop',
  `# GH=ghp_${'a1'.repeat(12)}`,
]) {
  refuses(`${line} in a new file`, { write: { '.envrc': line, 'ci.env': line } }, 'secrets', ['.envrc', 'ci.env']);
}
refuses(
  'a secret that is added to a harmless file',
  { start: { '.env.test': 'PORT=3000\n' }, write: { '.env.test': 'PORT=3000\nAPI_KEY=k3j4h5\n' } },
  'secrets',
  ['.env.test'],
);
refuses(
  'only those secrets that the user has not allowed',
  { write: { '.env': 'A=1', 'test/a.p12': 'a', 'b.p12': 'b' }, constraints: { allowSecrets: ['.env', 'test'] } },
  'secrets',
  ['b.p12'],
);

test.run();
