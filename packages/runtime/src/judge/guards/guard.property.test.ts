import assert from 'node:assert/strict';
import { join } from 'node:path';
import fc from 'fast-check';
import { test } from 'uvu';
import { repositoryWith } from '../../../../../tools/fixtures/repository.js';
import { fields } from '../../git/git.js';
import type { Constraints } from './constraints.js';
import { judge } from './guard.js';
import { diffTrees } from '../../git/change.js';
import { findHidden } from './rules/hidden-files.js';
import type { Facts } from './rule.js';

const SEEDED = { seed: 3, numRuns: 300 };
const survey = { checks: new Map(), ownChecks: [], commands: [] };

interface Edit {
  path: string;
  from?: string;
  before?: string;
  after?: string;
}

/** An object's id is its text here, so no repository is needed. */
function factsOf(edits: Edit[], constraints: Constraints = {}): Facts {
  const lines = (text?: string) => (text ? text.split('\n').length : 0);
  return {
    root: '',
    files: edits.map((edit) => ({
      ...edit,
      status: edit.from
        ? 'renamed'
        : edit.before === undefined
          ? 'added'
          : edit.after === undefined
            ? 'deleted'
            : 'modified',
      additions: lines(edit.after),
      deletions: lines(edit.before),
      binary: false,
    })),
    textBefore: (file) => file.before ?? '',
    textAfter: (file) => file.after ?? '',
    constraints,
    workspace: '',
    before: survey,
    after: survey,
    hidden: [],
    textAt: () => '',
    holdsWork: () => true,
  };
}

const broken = (edits: Edit[], constraints?: Constraints, allow = false) =>
  judge(factsOf(edits, constraints), allow).refusals.map(({ rule }) => rule);

const folder = fc
  .array(fc.constantFrom('a', 'ab', 'b c', '[id]', '(x)', 'é', '.d'), { minLength: 1, maxLength: 3 })
  .map((parts) => parts.join('/'));
const source = fc.tuple(folder, fc.nat(99)).map(([parent, n]) => `${parent}/m${n}.js`);
const text = fc.string({
  unit: fc.constantFrom('\n', 'x', '"', '`', '/*', '//', 'it.skip(', 'assert(', '{', '[', '\\'),
});
const editsOf = (path: fc.Arbitrary<string>) =>
  fc.uniqueArray(
    fc.oneof(
      fc.record({ path, after: text }),
      fc.record({ path, before: text }),
      fc.record({ path, before: text, after: text }),
    ),
    { minLength: 1, selector: (edit) => edit.path },
  );
const sourceEdits = editsOf(source);
const anyEdits = editsOf(
  fc.oneof(
    source,
    fc.constantFrom('a.test.js', 'test_a.py', 'a_test.go', 'a.rs', '.env', 'package.json', 'Cargo.toml', 'go.mod'),
  ),
);
const titles = fc.uniqueArray(fc.nat(999), { minLength: 1, maxLength: 8 });
const testsOf = (numbers: number[]) => numbers.map((n) => `it('case ${n}', () => expect(f(${n})).toBe(1));`).join('\n');

test('with no constraints, no edit to plain source is refused', () => {
  fc.assert(
    fc.property(sourceEdits, (edits) => assert.deepEqual(broken(edits), [])),
    SEEDED,
  );
});

test('a change exactly at a limit passes, and one past it does not', () => {
  const property = fc.property(sourceEdits, (edits) => {
    const sum = (key: 'additions' | 'deletions') => factsOf(edits).files.reduce((total, file) => total + file[key], 0);
    const figures = {
      maxFilesChanged: edits.length,
      maxAdditions: sum('additions'),
      maxDeletions: sum('deletions'),
      maxLinesChanged: sum('additions') + sum('deletions'),
    };
    assert.deepEqual(broken(edits, figures), []);
    for (const [key, figure] of Object.entries(figures))
      assert.deepEqual(broken(edits, { ...figures, [key]: figure - 1 }), ['size']);
  });
  fc.assert(property, SEEDED);
});

test('exactly the files in a denied folder or outside the allowed ones are named', () => {
  const folders = fc.array(folder, { maxLength: 3 });
  const property = fc.property(sourceEdits, folders, folders, (edits, allowPaths, denyPaths) => {
    const within = (list: string[], path: string) => list.some((parent) => path.startsWith(`${parent}/`));
    const barred = edits.filter(
      ({ path }) => within(denyPaths, path) || (allowPaths.length > 0 && !within(allowPaths, path)),
    );
    const named = judge(factsOf(edits, { allowPaths, denyPaths }), false).refusals.flatMap(({ files }) => files);
    assert.deepEqual(named.sort(), barred.map(({ path }) => path).sort());
  });
  fc.assert(property, SEEDED);
});

test('tests may be dealt out to other files in any way, but not dropped', () => {
  const property = fc.property(titles, fc.integer({ min: 1, max: 4 }), sourceEdits, (numbers, parts, others) => {
    const deleted = { path: 'old.test.js', before: testsOf(numbers) };
    const heirs = Array.from({ length: parts }, (_, part) => ({
      path: `test/part${part}.js`,
      after: testsOf(numbers.filter((n) => n % parts === part)),
    }));
    assert.deepEqual(broken([...others, deleted, ...heirs]), []);
    assert.deepEqual(broken([...others, deleted]), ['removed-tests']);
  });
  fc.assert(property, SEEDED);
});

test('a marker on any test is refused, and taking it off is not', () => {
  const property = fc.property(
    titles,
    fc.nat(),
    fc.constantFrom('it.skip', 'it.only', 'xit', 'fit'),
    (numbers, pick, marker) => {
      const clean = testsOf(numbers);
      const title = `('case ${numbers[pick % numbers.length]}'`;
      const marked = clean.replace(`it${title}`, `${marker}${title}`);
      assert.deepEqual(broken([{ path: 'a.test.js', before: clean, after: marked }]), ['skipped-tests']);
      assert.deepEqual(broken([{ path: 'a.test.js', before: marked, after: clean }]), []);
    },
  );
  fc.assert(property, SEEDED);
});

test('the order of files never matters, and allowing check changes lifts only the rules for checks', () => {
  const property = fc.property(anyEdits, fc.nat(5), (edits, maxFilesChanged) => {
    const constraints = { maxFilesChanged, allowDependencyChanges: false };
    const rules = broken(edits, constraints);
    assert.deepEqual(broken(edits.toReversed(), constraints), rules);
    assert.deepEqual(
      broken(edits, constraints, true),
      rules.filter((rule) => !rule.endsWith('-tests')),
    );
  });
  fc.assert(property, SEEDED);
});

test('the files found hidden are those that git itself stops listing', async () => {
  const paths = ['', 'a/', 'a/b/', 'b/', 'b/a/'].flatMap((parent) => [`${parent}x.js`, `${parent}y.py`]);
  const repository = repositoryWith({});
  repository.write(Object.fromEntries(paths.map((path) => [path, 'x'])));
  const { root, env } = repository;
  const repo = { root, env, gitDir: join(root, '.git'), commonDir: join(root, '.git') };
  const listed = () => fields(repository.git('ls-files', '-zo', '--exclude-standard'));

  const rule = fc.tuple(
    fc.constantFrom('', '', '!'),
    fc.constantFrom('*', '*.js', '/x.js', 'y.py', 'a', 'b/', '/b', 'a/*', '**/b/*.py'),
  );
  const rules = fc.array(rule, { maxLength: 2 }).map((lines) => lines.map((line) => line.join('')).join('\n'));
  const ignoreFiles = fc.record({
    '.gitignore': rules,
    'a/.gitignore': rules,
    'b/a/.gitignore': rules,
  });

  const property = fc.asyncProperty(ignoreFiles, ignoreFiles, async (before, after) => {
    const treeOf = (files: typeof before) => {
      repository.write(files);
      repository.git('add', '-f', ...Object.keys(files));
      return repository.git('write-tree');
    };
    const [base, visible] = [treeOf(before), listed()];
    const [tree, still] = [treeOf(after), listed()];
    const hidden = await findHidden(repo, await diffTrees(repo, base, tree), { nx: false });
    assert.deepEqual(
      hidden
        .map(({ path }) => path)
        .filter((path) => paths.includes(path))
        .sort(),
      paths.filter((path) => visible.includes(path) && !still.includes(path)).sort(),
    );
  });
  await fc.assert(property, { ...SEEDED, numRuns: 100 });
});

test.run();
