import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { delimiter } from 'node:path';
import { test } from 'uvu';
import { systemHas } from '../../tools/test/needs.js';
import { coder, DENO_FOLDER, exits, plainFolder, planOf, testOnBoth } from './runtimes.js';

const hasPytest = spawnSync('python3', ['-c', 'import pytest'], { env: plainFolder().env }).status === 0;

if (systemHas('pytest', hasPytest, 'a Python project'))
  testOnBoth(
    'a Python project with no repository finishes a plan, checked by the pytest that Ralph finds',
    async (ralph) => {
      const place = plainFolder({
        'PRD.md': planOf('Double a number'),
        'pyproject.toml': '[project]\nname = "sums"\n\n[tool.pytest.ini_options]\npythonpath = ["."]\n',
        'sums.py': 'def add(a, b):\n    return a + b\n',
        'tests/test_add.py': 'from sums import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n',
      });
      const test = 'from double import double\n\n\ndef test_double():\n    assert double(3) == 6\n';
      const agent = coder(
        { write: { 'double.py': 'def double(n):\n    return n * n\n', 'tests/test_double.py': test } },
        { write: { 'double.py': 'def double(n):\n    return n + n\n' } },
      );
      const { stdout, stderr } = await exits(0, ralph(place, ['run', ...agent.flags]));
      assert.match(stderr, /pytest/);
      assert.match(stdout, /<RALPH_DONE>$/);
      assert.match(agent.calls()[1].prompt, /assert 9 == 6/);
      assert.match(
        place.git('log', '--format=%s', '--', 'double.py'),
        /^Ralph iter 2: completed phase 1 - Double a number$/,
      );
      assert.equal(place.git('status', '--porcelain'), '');
      assert.doesNotMatch(place.git('ls-files'), /cache/);
    },
  );

testOnBoth('a Deno project finishes a plan, checked by its own task', async (ralph) => {
  const place = plainFolder({
    'PRD.md': planOf('Double a number'),
    'deno.json': { tasks: { test: 'deno test --no-check --permit-no-files' } },
  });
  const test = `import { double } from './double.ts';\nDeno.test('doubles', () => { if (double(3) !== 6) throw new Error('got ' + double(3)); });\n`;
  const agent = coder(
    { write: { 'double.ts': 'export const double = (n: number) => n * n;\n', 'double_test.ts': test } },
    { write: { 'double.ts': 'export const double = (n: number) => n + n;\n' } },
  );
  const env = { PATH: DENO_FOLDER + delimiter + place.env.PATH };
  const { stdout, stderr } = await exits(0, ralph(place, ['run', ...agent.flags], { env }));
  assert.match(stderr, /deno task test/);
  assert.match(stdout, /<RALPH_DONE>$/);
  assert.match(agent.calls()[1].prompt, /got 9/);
  assert.equal(place.git('status', '--porcelain'), '');
});

test.run();
