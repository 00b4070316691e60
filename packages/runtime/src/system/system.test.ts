import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { test } from 'uvu';
import { removeStaleLocks } from '../git/locks.js';
import { endProcesses } from '../process/end.js';
import { which } from '../process/which.js';
import { holderOf, tryLock } from '../record/local/lock.js';
import { isInside, relativePath } from '../text/files.js';
import { system } from './current.js';
import { LINUX } from './linux.js';
import { MACOS } from './macos.js';

// Nothing here needs git or a POSIX shell, so it runs on every system.
const folder = mkdtempSync(join(tmpdir(), 'ralph system '));
test.after(() => rmSync(folder, { recursive: true, force: true }));

async function startChild() {
  const options = { stdio: 'ignore', detached: !system.endTree } as const;
  const child = spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], options);
  await once(child, 'spawn');
  const end = () => Promise.all([once(child, 'exit'), endProcesses({ leader: child.pid, leaderRuns: true })]);
  return { pid: child.pid!, end };
}

for (const [name, each] of Object.entries({
  'this system': system,
  ...(system === LINUX && { 'without /proc': MACOS }),
})) {
  test(`${name}: a process is listed and alive until it is ended`, async () => {
    const { pid, end } = await startChild();
    const listed = (await each.listProcesses('PATH'))?.find((other) => other.pid === pid)?.command();
    const wasAlive = each.isAlive(pid, each.birthOf(pid));
    await end();
    assert.deepEqual([listed?.includes(basename(process.execPath)), wasAlive, each.isAlive(pid)], [true, true, false]);
  });

  test(`${name}: a process is told from an earlier one with its id, and has an age`, () => {
    const birth = each.birthOf(process.pid) ?? assert.fail('no birth');
    assert.equal(each.isAlive(process.pid, `${birth}0`), false);
    assert.ok(Math.abs(each.ageOf(process.pid)! - process.uptime() * 1000) < 600_000);
    assert.equal(each.ageOf(2 ** 30), undefined);
  });
}

test('a lock is held while its process lives, and is then taken over', async () => {
  const [path, { pid, end }] = [join(folder, 'lock'), await startChild()];
  writeFileSync(path, JSON.stringify({ version: 1, token: 'a', pid, birth: system.birthOf(pid) }));
  const holder = holderOf(path);
  await end();
  const lock = tryLock(path, { loop: 'PRD.md', tag: 'b' });
  assert.deepEqual([holder?.pid, 'release' in lock && lock.inheritedFrom?.pid], [pid, pid]);
});

test("git's lock goes only where it is certain that no git holds it", async () => {
  const lock = join(folder, 'index.lock');
  const { listProcesses } = system;
  const survives = async (commands: string[] | undefined) => {
    writeFileSync(lock, '');
    utimesSync(lock, 1, 1);
    system.listProcesses = async () => commands?.map((command) => ({ pid: 1, command: () => command }));
    await removeStaleLocks(folder, [lock]).finally(() => (system.listProcesses = listProcesses));
    return existsSync(lock);
  };
  for (const commands of [undefined, ['git.exe'], ['/Applications/Git Tool.app/git -C /my shop commit']])
    assert.ok(await survives(commands), String(commands));
  assert.ok(!(await survives(['git log', 'node.exe'])));
});

test('a program is found on PATH, and paths within a folder have forward slashes', () => {
  const found = which('node', { PATH: dirname(process.execPath) });
  assert.equal(found?.toLowerCase(), process.execPath.toLowerCase());
  const inner = join(folder, 'a', 'b');
  assert.deepEqual(
    [relativePath(folder, inner), isInside(folder, inner), isInside(inner, folder)],
    ['a/b', true, false],
  );
});

test.run();
