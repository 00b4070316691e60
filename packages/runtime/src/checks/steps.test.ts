import assert from 'node:assert/strict';
import { test } from 'uvu';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { Recipes } from './recipes.js';
import { programLine, scriptsRunBy, stepsOf } from './steps.js';

const scriptsCalledBy = (command: string, how?: object) => stepsOf(command).flatMap((step) => scriptsRunBy(step, how));

test('finds the scripts that a command runs, and not the files that it only reads', () => {
  for (const [command, scripts] of [
    ['sh scripts/check.sh && ./verify', ['scripts/check.sh', 'verify']],
    ['CI=1 npx tsx "tools/smoke.ts" data/check.json', ['tools/smoke.ts']],
    ['node --import tsx --require=./ci/setup.cjs run-tests.js', ['ci/setup.cjs', 'run-tests.js']],
    ['uv run python check.py | tee out', ['check.py']],
    ['grep -q done scripts/check.sh', []],
    ['node src/check.js', []],
    ['node cart.js --total', []],
    ['python -m pytest tests/test_a.py', []],
  ] as const)
    assert.deepEqual(scriptsCalledBy(command), scripts, command);
  assert.deepEqual(scriptsCalledBy('node all.js', { isTest: true }), ['all.js']);
});

test('quotes, comments and substitutions are read as a shell reads them', () => {
  for (const [command, lines] of [
    ['echo "a && jest --watch" # ; vitest', ['echo a && jest --watch']],
    ['CI="a b" npx jest -t "a|b"', ['jest -t a|b']],
    ['make -j$(nproc) test', ['nproc', 'make -j$ test']],
    ['echo "$(sh count.sh)" `date`', ['date', 'sh count.sh', 'echo $(sh count.sh) $']],
    ['f() { python3 -m pytest; }', ['f', 'pytest']],
    ['node tools\\check.js ${', ['node tools/check.js $']],
  ] as const)
    assert.deepEqual(stepsOf(command).map(programLine), lines, command);
});

test('finds a script behind a computed folder, an inner shell or a Windows path', () => {
  for (const [command, script] of [
    ['cd "$(git rev-parse --show-toplevel)" && sh ci/check.sh', 'ci/check.sh'],
    ['cd $ROOT && sh ci/check.sh', 'ci/check.sh'],
    ['pnpm -C "$PWD" exec sh ci/check.sh', 'ci/check.sh'],
    ["bash -euo pipefail -c 'npm ci && node check.js'", 'check.js'],
    ['timeout 60 sh -c "cd api && node check.js"', 'api/check.js'],
    ['cmd /d /c "npm ci && node check.js"', 'check.js'],
    ['sh check.sh -c fast', 'check.sh'],
    ['cd apps\\web && node ..\\..\\.ci\\check.js', '.ci/check.js'],
  ] as const)
    assert.deepEqual(scriptsCalledBy(command), [script], command);
});

test('finds a script in a command or in code that another program is given', () => {
  for (const [command, script] of [
    ['concurrently -n a,b "node scripts/a.js" "npm:test:*"', 'scripts/a.js'],
    ['npx concurrently "./check.sh" tsc', 'check.sh'],
    ['start-server-and-test start 3000 "cd api && sh check.sh"', 'api/check.sh'],
    ['nodemon --exec="node check.js"', 'check.js'],
    [`node -e "require('./scripts/x')"`, 'scripts/x.js'],
    [`node --eval="import('./scripts/x.mjs').then((x) => x.run())"`, 'scripts/x.mjs'],
    [`node -e "require('./check.js')"`, 'check.js'],
    ['python -c "from tools import check; check.main()"', 'tools/check.py'],
  ] as const)
    assert.ok(scriptsCalledBy(command).includes(script), command);
});

test('a file that a quoted text only reads, serves or tests is no script', () => {
  for (const command of [
    'grep -q "node scripts/a.js" README.md',
    'concurrently "node server.js" "playwright test"',
    `node -e "assert(require('./validate.js').isEmail('a@b.c'))"`,
    `node -e "fs.readFileSync('./scripts/a.js')"`,
    'python -c "import cart; assert cart.total([]) == 0"',
  ])
    assert.deepEqual(scriptsCalledBy(command, { isTest: true }), [], command);
});

test('the scripts behind a command are found in the folder that it goes to', () => {
  const root = folderWith({
    Makefile: 'test:\n\t@$(MAKE) -C api check\n',
    'api/Makefile': 'check:\n\t-npm test\n',
    'api/package.json': { scripts: { test: 'sh check.sh' } },
  });
  assert.deepEqual(
    new Recipes(root).steps('make test').flatMap((step) => scriptsRunBy(step)),
    ['api/check.sh'],
  );
});

test('a package script that is named in quotes is followed', () => {
  const root = folderWith({ 'package.json': { scripts: { 'test:api': 'sh check.sh' } } });
  for (const command of ['concurrently "npm:test:*"', 'npm-run-all "test:* -- --ci"'])
    assert.deepEqual(
      new Recipes(root).steps(command).flatMap((step) => scriptsRunBy(step)),
      ['check.sh'],
    );
});

test.run();
