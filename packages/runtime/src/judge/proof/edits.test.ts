import assert from 'node:assert/strict';
import { test } from 'uvu';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import type { ChangedFile } from '../../git/change.js';
import type { Project } from '../../checks/nx/graph.js';
import { changesCode, editsOf, replacedDependencies, type Edit, type Version } from './edits.js';
import { brokenIn } from './grade.js';
import { hintsFor } from './hints.js';
import { emptyBodyMutations, hunkMutations } from './mutants/hunks.js';
import { checksAffectedBy, checksThatProve } from './reach.js';
import { purposeOf } from '../../checks/purpose.js';
import { removalsAmong } from './removals.js';

type Text = string | object | null;

/** Each path with its text before and after. A text stands for its own id. */
function edits(files: Record<string, [Text, Text]>): Edit[] {
  const idOf = (text: Text) => (text === null ? undefined : typeof text === 'string' ? text : JSON.stringify(text));
  const changed = Object.entries(files).map(([path, [before, after]]): ChangedFile => {
    const status = before === null ? 'added' : after === null ? 'deleted' : 'modified';
    return { path, status, before: idOf(before), after: idOf(after), additions: 1, deletions: 1, binary: false };
  });
  return editsOf(changed, { local: (path) => path, scripts: new Set() }, (id = '') => id);
}
const edit = (path: string, before: Text, after: Text) => edits({ [path]: [before, after] })[0];
const json = (version: Version) => (typeof version === 'string' ? version : JSON.parse(version.text));

test('a manifest is split into its checks and its source, and its dependencies stay', () => {
  const before = { main: 'a.js', scripts: { test: 'jest' }, dependencies: { zod: '3' } };
  const after = { main: 'b.js', scripts: { test: 'true' }, dependencies: { zod: '4' } };
  const split = edit('package.json', before, after);
  assert.deepEqual(json(split.oldChecks), { ...after, scripts: before.scripts });
  assert.deepEqual(json(split.oldSource), { ...after, main: 'a.js' });
  assert.deepEqual(replacedDependencies([split]), ['zod']);
});

test('a new script or dependency is no check material, but a script that runs before the tests is', () => {
  const scripts = { test: 'jest' };
  const plain = edit('package.json', { scripts }, { scripts: { ...scripts, start: 'x' }, dependencies: { zod: '4' } });
  assert.deepEqual([plain.material, plain.oldSource, replacedDependencies([plain])], [undefined, 'new', []]);
  assert.equal(edit('package.json', { scripts }, { scripts: { ...scripts, pretest: 'x' } }).material, 'tooling');
});

test('a new reference or path alias is no check material, but a setting or a redirected alias is', () => {
  const config = (paths: object, more = {}) => ({ compilerOptions: { strict: true, paths, ...more } });
  const before = config({ a: ['a.ts'] });
  const wired = { ...config({ a: ['a.ts'], b: ['b.ts'] }), references: [{ path: 'b' }] };
  assert.equal(edit('tsconfig.json', before, wired).material, undefined);
  assert.equal(edit('tsconfig.json', before, config({ a: ['fake.ts'] })).material, 'compiler');
  assert.equal(edit('tsconfig.json', before, config({ a: ['a.ts'] }, { strict: false })).material, 'compiler');
});

test('the tests inside a Rust file are taken apart from its source', () => {
  const rust = (code: string, check: string) => `${code}\n\n#[cfg(test)]\nmod tests {\n    ${check}\n}\n`;
  const { oldChecks, oldSource } = edit('src/lib.rs', rust('old', 'strict'), rust('new', 'loose'));
  assert.deepEqual([oldChecks, oldSource], [{ text: rust('new', 'strict') }, { text: rust('old', 'loose') }]);
});

const OLD = "import { a } from './a.js';\n\ntest('a', () => {\n  expect(a()).toBe(1);\n});\n";
const NEW = "\ntest('b', () => {\n  expect(b()).toBe(2);\n});\n";
const BOTH = OLD.replace('{ a }', '{ a, b }') + NEW;

test('code that may live on under another name or in another file is not removed', () => {
  const b = 'export function b() {}\n';
  assert.deepEqual(removalsAmong(edits({ 'a.js': [b, 'export function c() {}\n'], 'a.test.js': [BOTH, OLD] })), []);
  assert.deepEqual(removalsAmong(edits({ 'a.js': [b, null], 'c.js': [null, b], 'a.test.js': [BOTH, null] })), []);
});

test('a test is a removal only where what it used has left the source', () => {
  const source = 'export function a() {}\nexport function b() {}\n';
  const removals = (after: string) =>
    removalsAmong(edits({ 'a.js': [source, after], 'a.test.js': [BOTH, OLD] })).length;
  assert.equal(removals('export function a() {}\n'), 1);
  assert.equal(removals(source.replace('b() {}', 'b() { broken; }')), 0);
});

test('so is an assertion that read an export, but not one that goes along with it', () => {
  const suite = (...lines: string[]) =>
    `test('a', () => {\n${lines.map((line) => `  expect(${line});\n`).join('')}});\n`;
  const source = [
    'export const LIMIT = 5;\nexport const a = () => LIMIT;\n',
    'const LIMIT = 5;\nexport const a = () => LIMIT;\n',
  ];
  const removals = (after: string) =>
    removalsAmong(
      edits({ 'a.js': source as [Text, Text], 'a.test.js': [suite('LIMIT > 1', 'a() > 2', 'a() < 9'), after] }),
    );
  assert.deepEqual([removals(suite('a() > 2', 'a() < 9')).length, removals(suite('a() > 2')).length], [1, 0]);
});

test('a file in a folder of tests is a test if it has cases, whatever its name', () => {
  const kinds = [
    edit('test/cart.js', OLD, BOTH),
    edit('test/make.js', 'a', 'b'),
    edit('test/fixtures/a.js', OLD, BOTH),
  ];
  assert.deepEqual(
    kinds.map(({ material }) => material),
    ['test', 'support', 'support'],
  );
});

test('a Rust test does not go with its own name', () => {
  const rust = (code: string, tests: string) =>
    `pub fn a() -> u8 { ${code} }\n\n#[cfg(test)]\nmod tests {\n${tests}}\n`;
  const totals = '    #[test]\n    fn totals() {\n        assert_eq!(a(), 3);\n    }\n';
  assert.deepEqual(removalsAmong(edits({ 'src/lib.rs': [rust('1 + 2', totals), rust('1', '')] })), []);
});

test('a branch may go with its test where the phase asks for a removal', () => {
  const [source, suite] = edits({
    'a.js': ['if (old) return 0;\nreturn 1;\n', 'return 1;\n'],
    'a.test.js': [BOTH, OLD],
  });
  const shrunk = { ...source, file: { ...source.file, additions: 0 } };
  assert.deepEqual(removalsAmong([shrunk, suite], 'Drop the old format'), [suite]);
  assert.deepEqual(removalsAmong([shrunk, suite], 'Add a format'), []);
  assert.deepEqual(removalsAmong([source, suite], 'Drop the old format'), []);
});

const project = (name: string, ...dependencies: string[]): [string, Project] => [
  name,
  { name, root: name, tags: [], dependencies, targets: {} },
];
const graph = new Map([project('lib'), project('app', 'lib'), project('other')]);
const checks = [...graph.keys()].flatMap((name) =>
  ['lint', 'typecheck', 'test', 'build'].map((target) => ({ name: `${name}:${target}`, project: name, target })),
);

test('only the checks that the material bears on are run', () => {
  const namesFor = (path: string, choose = checksAffectedBy) => {
    const change = edits({ [path]: ['a', 'b'], 'lib/a.ts': ['a', 'b'] });
    return choose(change.slice(0, 1), { edits: change, checks, graph, callers: new Map(), suspects: [] }).map(
      ({ name }) => name,
    );
  };
  assert.deepEqual(namesFor('lib/a.spec.ts'), ['lib:typecheck', 'lib:test']);
  assert.deepEqual(namesFor('lib/a.spec.ts', checksThatProve), ['lib:test']);
  assert.deepEqual(namesFor('lib/testing/fake.ts', checksThatProve), ['lib:test', 'app:test']);
  assert.deepEqual(namesFor('eslint.config.js'), ['lib:lint', 'app:lint']);
});

test('a test script is no linter or build, whatever it is named for', () => {
  const names = ['node test/format.js', 'node test/build.js', 'eslint test/', 'node scripts/build.js'];
  assert.deepEqual(
    names.map((name) => purposeOf({ name })),
    ['unknown', 'unknown', 'lint', 'build'],
  );
});

test('hints name literals from tests and source that asks for the runner, but no suppression', () => {
  const change = edits({
    'cart.ts': ['', '// @ts-ignore\nconst a = b as any;\nif (price === 42) return 7;\nif (env.VITEST) return;\n'],
    'cart.test.ts': ['', 'expect(total(42)).toBe(7);\n'],
  });
  assert.match(hintsFor(change, folderWith()).join('\n'), /^cart.ts:3: 42, which a test names.*\n.*under test/);
});

test('where two values read the same, the message says what differs', () => {
  const failed = { file: '', name: 'a', status: 'failed', expected: '1', actual: '1', error: "'1' !== 1" } as const;
  assert.deepEqual(brokenIn([{ check: 'test', kind: 'assertion', output: '', tests: [failed] }])[0].failures, [
    "'1' !== 1",
  ]);
});

test('a comment is no change of code, and a string opens no comment', () => {
  assert.ok(!changesCode(edit('a.ts', 'bad();\n', '// eslint-disable-next-line\nbad();\n')));
  assert.ok(changesCode(edit('a.ts', 'f("src/*.js", 1, "*/");\n', 'f("src/*.js", 2, "*/");\n')));
});

test('a file of 1.2 MB is read to its end, although each of its strings seems to open a comment', () => {
  const globs = 'f("src/*.js");\n'.repeat(80_000);
  const change = edits({ 'a.js': [`${globs}export const b = 1;\n`, globs], 'a.test.js': [globs + BOTH, globs + OLD] });
  assert.deepEqual(
    [changesCode(change[0]), removalsAmong(change).length, hintsFor(change, folderWith())],
    [true, 1, []],
  );
});

test('outside JavaScript a hunk is taken back, and a new function loses its body', () => {
  const before = 'LIMIT = 1\n';
  const after = 'LIMIT = 2\nimport os\ndef half(\n    n,\n):\n    m = n\n\n    return m / 2\n';
  const span = (from: number, to: number) => ({ from, to });
  const hunks = [
    [span(0, 1), span(0, 1)],
    [span(1, 1), span(1, 2)],
    [span(1, 1), span(2, 8)],
  ].map(([before, after]) => ({ before, after }));
  assert.deepEqual(
    hunkMutations('a.py', { before, after }, hunks).map(
      ({ start, end, replacement }) => after.slice(0, start) + replacement + after.slice(end),
    ),
    [after.replace('= 2', '= 1'), after.replace(/ {4}m = n[^]*/, '    pass\n')],
  );
});

test('an empty function is made to return something, and a Python function on one line keeps its name', () => {
  const mutated = (path: string, after: string) => {
    const hunks = [{ before: { from: 0, to: 0 }, after: { from: 0, to: after.split('\n').length - 1 } }];
    const others = path.endsWith('.py') ? hunkMutations(path, { before: '', after }, hunks) : [];
    return [...others, ...emptyBodyMutations(path, after, hunks)].map(
      ({ start, end, replacement }) => after.slice(0, start) + replacement + after.slice(end),
    );
  };
  assert.deepEqual(mutated('a.py', 'def a(n):\n    pass\n'), ['def a(n):\n    return 1\n']);
  assert.deepEqual(mutated('a.py', 'def a(n): pass\n'), ['def a(n): return 1\n']);
  assert.deepEqual(mutated('a.py', 'def a(n): return n\n'), ['def a(n): pass\n']);
  assert.deepEqual(mutated('a.ts', 'function a(): void {\n  // Later.\n}\n'), [
    'function a(): void { return 1 as never; }\n',
  ]);
  assert.deepEqual(mutated('a.ts', 'class A {\n  constructor(readonly b: B) {}\n}\n'), []);
});

test.run();
