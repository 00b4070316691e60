import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { RalphError } from '../../errors.js';
import { encode } from '../../text/encoding.js';
import { parseConstraints } from './constraints.js';

const parse = (content: unknown) =>
  parseConstraints(Buffer.from(typeof content === 'string' ? content : JSON.stringify(content)), 'constraints.json');

test('reads the nested dialect', () => {
  const iteration = { maxFilesChanged: 12, maxLinesChanged: 400 };
  const scope = { allowPaths: ['src'], denyPaths: ['**/*.pem'], allowProjects: ['tag:ui'], denyProjects: [] };
  const dependencies = { allowDependencyChanges: false };
  assert.deepEqual(parse({ $schema: 'x', version: 1, iteration, scope, dependencies }), {
    constraints: { ...iteration, ...scope, ...dependencies },
    warnings: [],
  });
});

test('reads the flat dialect', () => {
  const limits = { maxFilesChanged: 1, maxAdditions: 2, maxDeletions: 0, allowBinary: false, maxFailureRetries: 3 };
  assert.deepEqual(parse({ ...limits, forbiddenPaths: ['infra'], maxLinesChanged: null }), {
    constraints: { ...limits, denyPaths: ['infra'] },
    warnings: [],
  });
});

test('in a mix of both, the stricter limit holds and lists are joined', () => {
  const mixed = {
    maxFilesChanged: 3,
    forbiddenPaths: ['a'],
    iteration: { maxFilesChanged: 9 },
    scope: { denyPaths: ['b'] },
  };
  assert.deepEqual(parse(mixed).constraints, { maxFilesChanged: 3, denyPaths: ['a', 'b'] });
});

test('takes paths as people type them', () => {
  const { constraints } = parse({ allowPaths: ['./src/', '/docs', 'libs\\ui\\', ' a b ', '.', 'e\u0301'] });
  assert.deepEqual(constraints.allowPaths, ['src', 'docs', 'libs/ui', 'a b', '**', '\u00e9']);
});

test('takes comments, trailing commas, CRLF and the encodings of Windows', () => {
  const text = '// limits\r\n{ "iteration": { "maxFilesChanged": 2, /* few */ }, }\r\n';
  for (const bom of ['utf-8', 'utf-16le', 'utf-16be'] as const) {
    assert.deepEqual(parseConstraints(encode({ text, bom }), 'c').constraints, { maxFilesChanged: 2 });
  }
});

test('reports each key that has no effect, and a glob that reaches less far than it seems', () => {
  assert.deepEqual(parse({ max_files: 1, scope: { allowedPaths: [], toString: 1, denyPaths: ['*.pem'] } }).warnings, [
    'constraints.json: unknown key "max_files" has no effect. Did you mean "maxFilesChanged"?',
    'constraints.json: unknown key "scope.allowedPaths" has no effect. Did you mean "allowPaths"?',
    'constraints.json: unknown key "scope.toString" has no effect.',
    'constraints.json: "*.pem" matches only at the repository\'s root. For any depth, write "**/*.pem".',
  ]);
});

for (const [content, cause] of [
  [{ iteration: { maxFilesChanged: '12' } }, /iteration\.maxFilesChanged cannot be "12"/],
  [{ maxLinesChanged: -1 }, /maxLinesChanged cannot be -1/],
  [{ allowBinary: 'false' }, /allowBinary cannot be "false"/],
  [{ forbiddenPaths: 'infra' }, /forbiddenPaths cannot be "infra"/],
  [{ allowPaths: ['src', '!src/old'] }, /allowPaths cannot be/],
  [{ allowPaths: [''] }, /allowPaths cannot be/],
  [{ scope: [] }, /scope cannot be \[\]/],
  [{ version: 2 }, /version cannot be 2/],
  [[], /the file cannot be \[\]/],
  ['{\n"denyPaths": ["a"],\n"denyPaths": ["b"] }', /constraints\.json:3: "denyPaths" is set twice/],
  ['{\n"maxFilesChanged" 1 }', /constraints\.json:2: invalid JSON/],
  ['```json\n{\n\u00a0 "allowBinary": True }\n```', /constraints\.json:3: invalid JSON: the bare word True/],
  ['['.repeat(100_000), /nested more than 20 deep/],
  [' '.repeat(1_100_000), /larger than 1 MB/],
] as const) {
  test(`refuses with ${cause.source}`, () => assert.throws(() => parse(content), cause));
}

test('any input gives constraints or an error for the user, never a crash', () => {
  const keys = fc.constantFrom('version', 'scope', 'iteration', 'denyPaths', 'maxAdditions', 'allowBinary');
  const property = fc.property(fc.oneof(fc.string(), fc.json(), fc.dictionary(keys, fc.jsonValue())), (content) => {
    try {
      assert.equal(typeof parse(content).constraints, 'object');
    } catch (error) {
      assert.ok(error instanceof RalphError);
    }
  });
  fc.assert(property, { seed: 3, numRuns: 1000 });
});

test.run();
