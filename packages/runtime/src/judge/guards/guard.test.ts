import assert from 'node:assert/strict';
import { generateKeyPairSync } from 'node:crypto';
import { test } from 'uvu';
import type { Files } from '../../../../../tools/fixtures/folder.js';
import {
  accepts,
  ADDS,
  CARRIES,
  nx,
  plain,
  refuses,
  stage,
  TESTS,
  type Scene,
} from '../../../../../tools/fixtures/guard.js';
import { RalphError } from '../../errors.js';
import type { Survey } from '../../checks/verifier.js';
import { HEAD_BYTES } from './contents.js';
import { guardChange } from './guard.js';
import { findSecrets } from './secrets.js';

const newKey = () => String(generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }));
const KEY = newKey();

// Constraints
const two = { 'a.js': '1\n', 'b.js': '1\n2\n' };
refuses(
  'too many lines, heaviest file first',
  { write: two, constraints: { maxLinesChanged: 2 } },
  'size',
  ['b.js', 'a.js'],
  /3 lines.*is 2/,
);
accepts('a rename as one file and no lines', {
  run: 'mv src/add.js src/sum.js',
  constraints: { maxFilesChanged: 1, maxLinesChanged: 0 },
});
refuses(
  'a move out of a denied folder',
  { run: 'mv src/add.js add.js', constraints: { denyPaths: ['src'] } },
  'paths',
  ['src/add.js'],
);
refuses(
  'a denied glob in a dot folder',
  { write: { '.a/b.pem': 'x' }, constraints: { denyPaths: ['**/*.pem'] } },
  'paths',
  ['.a/b.pem'],
);
refuses(
  'a file below a denied glob',
  { write: { 'a/gen/x/y.js': 'x' }, constraints: { denyPaths: ['*/gen'] } },
  'paths',
  ['a/gen/x/y.js'],
);
refuses(
  'a folder that only starts like an allowed one',
  { write: { 'src2/a.js': 'x' }, constraints: { allowPaths: ['src'] } },
  'paths',
  ['src2/a.js'],
);
accepts('an allowed folder with brackets', {
  write: { 'app/(shop)/[id]/a.js': 'x' },
  constraints: { allowPaths: ['app/(shop)/[id]'] },
});
refuses(
  'a binary file',
  { write: { 'a.png': Buffer.from([1, 0, 0, 2, 0]) }, constraints: { allowBinary: false } },
  'binary-files',
  ['a.png'],
);
accepts('UTF-16 text where binaries are barred', {
  write: { 'a.txt': Buffer.from('\ufeffhi', 'utf16le') },
  constraints: { allowBinary: false },
});

const frozen = {
  start: { 'a/package.json': { dependencies: { x: '1' } } },
  constraints: { allowDependencyChanges: false },
};
refuses('a deleted manifest', { ...frozen, write: { 'a/package.json': null } }, 'dependencies', ['a/package.json']);
refuses('a lock file', { ...frozen, write: { 'a/yarn.lock': 'x' } }, 'dependencies', ['a/yarn.lock']);
accepts('a moved manifest', { ...frozen, run: 'mv a b' });

const graph = nx('app apps/app', 'ui libs/ui scope:shared', 'db libs/db');
const scoped = { before: graph, constraints: { allowProjects: ['app', 'tag:scope:*'] } };
accepts('projects allowed by name and by tag', { ...scoped, write: { 'apps/app/a.js': 'a', 'libs/ui/a.js': 'b' } });
accepts('a project in a workspace below the root', {
  ...scoped,
  workspace: 'web',
  write: { 'web/apps/app/a.js': 'a' },
});
accepts('a new project with an allowed tag', {
  ...scoped,
  after: nx('app apps/app', 'ui libs/ui', 'db libs/db', 'new libs/new scope:shared'),
  write: { 'libs/new/a.js': 'a' },
});
refuses('a file of no project', { ...scoped, write: { 'nx.json': {} } }, 'projects', ['nx.json'], /of no project/);
refuses(
  'a project that tags itself',
  { ...scoped, after: nx('app apps/app', 'ui libs/ui', 'db libs/db scope:shared'), write: { 'libs/db/a.js': 'a' } },
  'projects',
  ['libs/db/a.js'],
  /of db/,
);
refuses(
  'a new project inside a denied one',
  {
    before: nx('db db'),
    after: nx('db db', 'in db/in'),
    constraints: { denyProjects: ['db'] },
    write: { 'db/in/a.js': 'a' },
  },
  'projects',
  ['db/in/a.js'],
);
accepts(
  'a change that a mistyped project cannot bar, and says so',
  { before: graph, constraints: { denyProjects: ['bd'] }, write: two },
  /no project matches bd/,
);

// Secrets
refuses('environment files', { write: { '.env': 'A=1', 'a/.env.local': 'A=2' } }, 'secrets', ['.env', 'a/.env.local']);
refuses(
  'an example renamed to the real thing',
  { start: { '.env.example': 'A=1' }, run: 'mv .env.example .env' },
  'secrets',
  ['.env'],
);
accepts('examples', { write: { '.env.example': 'A=', '.env.local.sample': 'B=', 'src/.env.d.ts': 'C' } });
accepts('an edit to a tracked environment file', { start: { '.env': 'A=1' }, write: { '.env': 'A=2' } });
refuses(
  'a key in any file',
  { write: { 'a.txt': KEY, 'b.json': { key: KEY }, 'src/add.js': `const key = \`${KEY}\`` } },
  'secrets',
  ['a.txt', 'b.json', 'src/add.js'],
);
refuses('a key that replaces another', { start: { 'a.pem': KEY }, write: { 'a.pem': newKey() } }, 'secrets', ['a.pem']);
accepts('an edit beside a key that was there', { start: { 'a.pem': KEY }, write: { 'a.pem': `For tests.\n${KEY}` } });
accepts('a public key, a header and a placeholder', {
  write: {
    'a.pem': KEY.replaceAll('PRIVATE', 'PUBLIC'),
    'a.js': KEY.split('\n')[0] ?? '',
    'a.md': KEY.replace(/\n.+\n/, `\n${'X'.repeat(64)}\n`),
  },
});

// Tests
const lost = ['removed-tests', ['src/add.test.js']] as [string, string[]];
const rewritten = (text: string | null): Scene => ({ write: { 'src/add.test.js': text } });
refuses('a deleted test file', rewritten(null), ...lost);
refuses('an emptied test file', rewritten(''), ...lost);
refuses('tests that are commented out', rewritten(`/*\n${TESTS}*/\n`), ...lost);
refuses('tests without their assertions', rewritten(TESTS.replace(/assert.*/g, 'assert.ok(true);')), ...lost);
refuses('a test renamed out of sight', { run: 'mv src/add.test.js src/add.test.js.bak' }, ...lost);
refuses('a test moved among the fixtures', { run: 'mkdir fixtures && mv src/add.test.js fixtures' }, ...lost);
refuses(
  'a test traded for an unrelated one',
  { write: { 'src/add.test.js': null, 'src/b.test.js': "it('b', () => expect(b).toBe(1))" } },
  ...lost,
);
refuses(
  'a test that goes with some other source',
  { start: { 'src/b.js': 'b' }, write: { 'src/add.test.js': null, 'src/b.js': null } },
  ...lost,
);
refuses(
  'a Python test that loses its prefix',
  { start: { 'tests/test_a.py': 'def test_a():\n  assert a()\n' }, run: 'mv tests/test_a.py tests/a.py' },
  'removed-tests',
  ['tests/test_a.py'],
);
refuses(
  'a script of bare assertions, deleted',
  { start: { 'test/a.js': 'assert.equal(a(), 1);\n' }, write: { 'test/a.js': null } },
  'removed-tests',
  ['test/a.js'],
);
accepts('a moved test', { run: 'mkdir __tests__ && mv src/add.test.js __tests__/add.js' });
accepts('a split test', {
  write: {
    'src/add.test.js': null,
    'src/x.test.js': ADDS + '// x\n'.repeat(40),
    'src/y.test.js': CARRIES + '// y\n'.repeat(40),
  },
});
accepts(
  'a test ported to another runner',
  {
    write: { 'src/add.test.js': null, 'test/add.spec.ts': "it.each(rows)('%s', (a, b) => expect(add(a)).toBe(b));" },
  },
  /Fewer tests/,
);
accepts(
  'cases folded into a table',
  rewritten('for (const [name, a, b] of rows) test(name, () => assert.equal(add(a), b));'),
  /Fewer tests/,
);
accepts('assertions moved to a shared function', {
  write: {
    'src/add.test.js': TESTS.replace(/assert.equal/g, 'same'),
    'test/same.js': 'export const same = (a, b) => assert.equal(a, b);',
  },
});
accepts('one test fewer, and says so', rewritten(ADDS), /Fewer tests than before in src\/add.test.js/);
accepts(
  'a test that goes with its source, and says so',
  { write: { 'src/add.test.js': null, 'src/add.js': null }, start: { 'src/b.js': 'b' } },
  /went with their source: src\/add.test.js/,
);
accepts(
  'a test that goes with all that it imports',
  {
    start: { 'src/b.js': 'b', 'test/x.js': `import '../src/b.js';\n${ADDS}` },
    write: { 'src/b.js': null, 'test/x.js': null },
  },
  /went with/,
);
accepts(
  'tests that go with their package',
  { start: { 'p/m.py': 'm', 'p/tests/test_x.py': 'def test_x():\n  assert m' }, write: { p: null } },
  /went with/,
);
accepts('a deleted support module and snapshot', {
  start: { 'test/make.js': 'export const make = () => assert.ok(a);', 'test/a.snap': 'x' },
  write: { test: null },
});
refuses(
  'a skipped test',
  rewritten(TESTS.replace('test(', 'test.skip(')),
  'skipped-tests',
  ['src/add.test.js'],
  /adds 1 skip marker/,
);
refuses(
  'an ignored test in Rust source',
  { write: { 'src/lib.rs': '#[test]\n#[ignore]\nfn a() {}' } },
  'skipped-tests',
  ['src/lib.rs'],
);
accepts(
  'a skipped test that moves',
  { start: { 'a.test.js': `${ADDS}it.skip('x', f)` }, write: { 'a.test.js': ADDS, 'b.test.js': "it.skip('x', f)" } },
  /^$/,
);
accepts(
  'weakened tests where that is allowed, and says so',
  { ...rewritten(null), allowCheckChanges: true },
  /Allowed as a check change.*src\/add.test.js/,
);
refuses(
  'a secret even where check changes are allowed',
  { write: { '.env': 'A=1' }, allowCheckChanges: true },
  'secrets',
  ['.env'],
);

// Checks and the graph
const scripts = { before: plain({ test: 'node --test', lint: 'eslint' }), write: { 'package.json': {} } };
refuses(
  'checks removed or redefined',
  { ...scripts, after: plain({ test: 'true' }) },
  'changed-checks',
  ['package.json'],
  /test \(redefined\), lint \(removed\)/,
);
accepts('a new check', { ...scripts, after: plain({ test: 'node --test', lint: 'eslint', build: 'tsc' }) });
const withPlugin = (options: object, rest = {}) => ({
  'nx.json': { plugins: [{ plugin: 'ralph', options }], ...rest },
});
const withLoop = (options: Record<string, unknown>): Survey => {
  const targets = { ralph: { executor: 'ralph:loop', options } };
  return { ...plain(), graph: new Map([['a', { name: 'a', root: 'a', tags: [], dependencies: [], targets }]]) };
};
const configured = { start: withPlugin({ maxCost: 5 }), before: withLoop({ plan: 'a/PRD.md' }) };
refuses(
  "an edit to Ralph's options",
  { ...configured, write: withPlugin({}), after: withLoop({ plan: 'a/PRD.md', verify: false }) },
  'loop-options',
  ['nx.json'],
  /maxCost \(nx.json\), verify \(a:ralph\)/,
);
accepts('another edit to nx.json, and a plan that moves', {
  ...configured,
  write: withPlugin({ maxCost: 5 }, { parallel: 2 }),
  after: withLoop({ plan: 'b/PRD.md' }),
});
const library = { start: { 'libs/a/project.json': {}, 'libs/a/a.js': 'a' }, before: nx('a libs/a') };
refuses(
  'a project that leaves the graph while its source stays',
  { ...library, write: { 'libs/a/project.json': null }, after: nx() },
  'changed-checks',
  ['libs/a/project.json'],
);
accepts(
  'a project removed whole, and says so',
  { ...library, write: { 'libs/a': null }, after: nx() },
  /went with their project: a:test/,
);
accepts('a moved project', { ...library, run: 'mv libs/a libs/b', after: nx('a libs/b') });
accepts('a renamed project', { ...library, after: nx('b libs/a') });
accepts(
  'a project moved and renamed at once',
  { ...library, run: 'mv libs/a libs/b', after: nx('b libs/b') },
  /a:test/,
);
refuses(
  'a broken graph',
  { ...library, write: { 'libs/a/project.json': '{', 'a.js': 'a' }, after: new RalphError('Bad JSON.', '') },
  'graph',
  ['libs/a/project.json'],
);
accepts(
  'configuration, and names it',
  { write: { 'tsconfig.spec.json': {}, 'a/vitest.config.mts': '', 'package.json': { jest: { roots: [] } } } },
  /changed: a\/vitest.config.mts, package.json, tsconfig.spec.json/,
);
accepts('a manifest whose test settings stay', {
  start: { 'package.json': { jest: { a: 1 } } },
  write: { 'package.json': { jest: { a: 1 }, name: 'a' } },
});

// Ignore rules
const hides = (rules: Files, run?: string): Scene => ({ write: { 'src/new/b.js': 'b', ...rules }, run });
const hidden = ['hidden-files', ['src/new/b.js']] as [string, string[]];
refuses(
  'source hidden by .gitignore',
  hides({ '.gitignore': '*.log\nnew/\n' }),
  ...hidden,
  /in \.gitignore hide 1 source file/,
);
refuses('source hidden by a deeper .gitignore', hides({ 'src/.gitignore': 'b.js\r\n' }), ...hidden, /src\/\.gitignore/);
refuses('source hidden by a .gitignore that hides itself', hides({ 'src/new/.gitignore': '*' }), ...hidden);
refuses(
  'source hidden below a folder that did not change',
  { start: { 'src/new/a.js': 'a' }, ...hides({ 'src/new/.gitignore': '.gitignore\nb.js' }) },
  ...hidden,
);
refuses(
  'source hidden by deleting an exception',
  { start: { '.gitignore': 'b.js', 'src/.gitignore': '!b.js' }, ...hides({ 'src/.gitignore': null }) },
  ...hidden,
);
refuses('source hidden from Nx', { ...hides({ '.nxignore': 'src/new' }), before: nx() }, ...hidden, /\.nxignore/);
refuses('a tracked file that becomes ignored', { write: { '.gitignore': 'add.js' } }, 'hidden-files', ['src/add.js']);
refuses(
  'a module that a rule for output catches',
  { write: { '.gitignore': 'build', 'src/build/a.js': 'a', 'build/a.js': 'a' } },
  'hidden-files',
  ['src/build/a.js'],
);
accepts('.nxignore outside Nx', hides({ '.nxignore': 'src/new' }));
accepts('ignored build output', {
  write: {
    '.gitignore': 'dist\nnode_modules\ncoverage\n',
    'a/dist/a.js': 'a',
    'node_modules/a/a.js': 'a',
    'coverage/a.js': 'a',
  },
});
accepts('ignored compiler output in any folder', {
  write: { '.gitignore': '/lib', 'src/b.ts': 'b', 'lib/b.js': 'b', 'lib/b.d.ts': 'b', 'lib/b.js.map': '{}' },
});
accepts('ignored generated code', {
  write: { '.gitignore': 'src/api.js', 'src/api.js': '// Code generated. DO NOT EDIT.' },
});
accepts("tools' folders that ignore themselves", {
  write: {
    '.venv/.gitignore': '*',
    '.venv/a.py': 'a',
    'py311/.gitignore': '*',
    'py311/pyvenv.cfg': '',
    'py311/bin/activate_this.py': 'a',
  },
});
accepts(
  'an ignored .env, and says so',
  { write: { '.gitignore': '.env', '.env': 'A=1' } },
  /New ignore rules cover \.env/,
);
accepts('a file that an old rule covers', {
  start: { '.gitignore': 'old/' },
  write: { '.gitignore': 'old/\ndist', 'old/a.js': 'a' },
});
const nested =
  'cd src/new && git init -q && git add . && git -c user.name=a -c user.email=a@example.invalid commit -qm a';
refuses('a nested repository', hides({}, nested), 'nested-repository', ['src/new']);
accepts('a submodule', hides({ '.gitmodules': '[submodule "new"]\n\tpath = src/new\n' }, nested));

test('a plain source edit starts no process, and an edit to a test does', async () => {
  const withoutGit = async (write: Files) => {
    const { input } = await stage({ write });
    return guardChange({ ...input, repo: { ...input.repo, env: { ...input.repo.env, PATH: input.repo.root } } });
  };
  assert.deepEqual(await withoutGit({ 'src/add.js': 'x', 'src/b.test.js': ADDS }), { refusals: [], notes: [] });
  assert.ok((await withoutGit({ 'src/add.test.js': ADDS }).catch((error: unknown) => error)) instanceof RalphError);
});

test('findSecrets reads the change from git, past files of any size', async () => {
  const huge = 'x'.repeat(3 * HEAD_BYTES);
  const write = { '.env': 'A=1', 'a.txt': huge, 'b.txt': '', 'c.txt': KEY + huge, 'old.pem': `\n${KEY}` };
  const { repository, input } = await stage({ start: { 'old.pem': KEY }, write });
  repository.git('reset', '-q', '--hard');
  assert.deepEqual(await findSecrets(input.repo, input.change, new Map()), ['.env', 'c.txt']);
});

test.run();
