import assert from 'node:assert/strict';
import { test } from 'uvu';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import { instrumentsOf } from './instruments.js';
import { onlyTightens, withoutNewSuppressions } from './suppressions.js';

const root = folderWith({
  'package.json': { scripts: { count: 'node tools/count.js' } },
  'tools/count.js':
    "import ts from 'typescript';\nimport './rules.js';\nimport '../libs/a/index.js';\nread('allowed.txt');",
});
const FILES = ['tsconfig.json', 'eslint.config.js', 'project.json', '.gitignore', 'allowed.txt', 'patterns', 'a.ts'];

for (const [command, expected] of Object.entries({
  'npx tsc -p libs/a | grep -c "error TS"': ['tsconfig.json', '.gitignore'],
  'echo $(node node_modules/typescript/bin/tsc | wc -l)': ['tsconfig.json', '.gitignore'],
  'npx eslint libs/a | wc -l': ['tsconfig.json', 'eslint.config.js', '.gitignore'],
  'npm run -s count': ['tsconfig.json', '.gitignore', 'allowed.txt'],
  'git grep -c -E "tsc|eslint" -- tsconfig.json': ['.gitignore'],
  'grep -rf patterns libs | wc -l': ['.gitignore', 'patterns'],
})) {
  test(`what can narrow the view of: ${command}`, () => {
    assert.deepEqual(FILES.filter(instrumentsOf(root, { command }).configures), expected);
  });
}

test('the scripts of a measure are those behind its recipe, without the code that they measure', () => {
  const { scripts } = instrumentsOf(root, { command: 'npm run count' });
  const paths = ['tools/count.js', 'tools/rules.js', 'libs/a/index.js'];
  assert.deepEqual(
    paths.map((path) => scripts.has(path)),
    [true, true, false],
  );
});

const TOOLS = {
  'tools/count.sh': [
    '# sh tools/unused.sh',
    '. ./tools/lib/shared.sh',
    'n=$(sh "$(dirname "$0")/inner.sh")',
    'node bin/product.js',
  ].join('\n'),
  'tools/inner.sh': 'grep -rwf tools/patterns.txt src | wc -l\nsh tools/count.sh',
  'tools/lib/shared.sh': '',
  'tools/unused.sh': '',
  'tools/count.py': 'import os, cart\nfrom tools import rules',
  'tools/rules.py': '',
  'bin/product.js': '',
  'cart.py': '',
};
for (const [command, expected] of Object.entries({
  'sh tools/count.sh': ['tools/count.sh', 'tools/inner.sh', 'tools/lib/shared.sh'],
  'cd tools && sh unused.sh': ['tools/unused.sh'],
  'python3 -m tools.count': ['tools/count.py', 'tools/rules.py'],
})) {
  test(`the scripts behind: ${command}`, () => {
    const { scripts, configures } = instrumentsOf(folderWith(TOOLS), { command });
    assert.deepEqual(
      Object.keys(TOOLS).filter((path) => scripts.has(path)),
      expected,
    );
    assert.equal(configures('tools/patterns.txt'), expected.includes('tools/inner.sh'));
  });
}

test('only turning strict options on counts as tightening', () => {
  const before = '{ "compilerOptions": { "strict": false, "noImplicitReturns": true } } // old';
  const tightens = (compilerOptions: object, rest = {}) =>
    onlyTightens('a/tsconfig.json', before, JSON.stringify({ compilerOptions, ...rest }));
  assert.equal(tightens({ strict: true, noImplicitReturns: true }), true);
  assert.equal(tightens({ strict: true }), false);
  assert.equal(tightens({ strict: true, noImplicitReturns: true, noCheck: true }), false);
  assert.equal(tightens({ strict: true, noImplicitReturns: true }, { exclude: ['src'] }), false);
});

test('a suppression that the file had before stays, and a second like it does not', () => {
  assert.equal(
    withoutNewSuppressions('// @ts-ignore\na', '  // @ts-ignore\nb\n// @ts-ignore\nc'),
    '  // @ts-ignore\nb\n// note\nc',
  );
});

test.run();
