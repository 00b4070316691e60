import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { despiteScanners, replaceFile } from './files.js';
import { LINUX } from '../system/linux.js';
import { WINDOWS } from '../system/windows.js';

test('a file is replaced through its link, and keeps its mode', () => {
  const folder = folderWith({ real: '#!/bin/sh\n' });
  symlinkSync('real', join(folder, 'link'));

  replaceFile(join(folder, 'link'), 'new');

  assert.ok(lstatSync(join(folder, 'link')).isSymbolicLink());
  assert.equal(readFileSync(join(folder, 'real'), 'utf8'), 'new');
  assert.equal(statSync(join(folder, 'real')).mode & 0o777, 0o755);
});

test('a write that only partly fits fails, and leaves the old file and nothing else', () => {
  const folder = folderWith({ plan: 'old' });
  const script = `const { replaceFile } = await import('${new URL('files.ts', import.meta.url).href}');
    replaceFile(process.argv[1], Buffer.alloc(5_000_000));`;
  const node = [process.execPath, '--import', 'tsx', '--input-type=module', '-e', script, join(folder, 'plan')];

  const { stderr } = spawnSync('sh', ['-c', 'ulimit -f 2000; exec "$@"', 'sh', ...node], { encoding: 'utf8' });

  assert.equal(statSync(join(folder, 'plan')).size, 3);
  assert.ok(stderr.includes('EFBIG'), stderr);
  assert.deepEqual(readdirSync(folder), ['plan']);
});

test('on Windows alone, replacing a file that is held open is tried again', () => {
  let tries = 0;
  const replace = () => {
    if (++tries < 3) throw Object.assign(new Error('held'), { code: 'EPERM' });
  };
  assert.throws(() => despiteScanners(replace, LINUX), /held/);
  despiteScanners(replace, WINDOWS);
  assert.equal(tries, 3);
});

test.run();
