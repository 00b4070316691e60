import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'uvu';

test('without /proc, as on macOS, a process is still told from an earlier one with its id', () => {
  const script = `const { birthOf, isAlive } = await import('${new URL('list.ts', import.meta.url).href}');
    Object.defineProperty(process, 'platform', { value: 'darwin' });
    const birth = birthOf(process.ppid);
    console.log(isAlive(process.ppid, birth), isAlive(process.ppid, birth.replace(/\\d{4}$/, '1999')));`;
  const args = ['--import', 'tsx', '--input-type=module', '-e', script];
  const { stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  assert.equal(stdout, 'true false\n', stderr);
});

test.run();
