import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join, posix } from 'node:path';
import { test } from 'uvu';
import { folderWith } from '../tools/fixtures/folder.js';
import { TARBALL } from '../tools/pack.js';

const folder = folderWith();
execFileSync('tar', ['-xzf', TARBALL, '-C', folder, '--strip-components=1']);
const files = readdirSync(folder, { recursive: true, withFileTypes: true })
  .filter((entry) => entry.isFile())
  .map((entry) => posix.relative(folder, join(entry.parentPath, entry.name)));
const read = (file: string) => readFileSync(join(folder, file), 'utf8');
const manifest = JSON.parse(read('package.json'));

test('the tarball holds only what its manifest leads to', () => {
  const reached = new Set(['package.json']);
  for (const file of reached) {
    for (const [, path] of read(file).matchAll(/['"]([\w./-]+\.(?:js|json|md|ts|yml))['"]/g)) {
      const target = posix.join(posix.dirname(file), file.endsWith('.d.ts') ? path.replace(/\.js$/, '.d.ts') : path);
      if (files.includes(target)) reached.add(target);
    }
    // The sandbox starts its keeper as a program.
    if (read(file).includes('new URL(`keeper')) reached.add(`${posix.dirname(file)}/keeper.js`);
    // The library inside it finds its programs by itself.
    if (file.endsWith('/keeper.js'))
      files.filter((each) => each.startsWith('dist/vendor/')).forEach((each) => reached.add(each));
    // A generator names its folder of templates.
    const templates = read(file).includes('new URL("files"') && `${posix.dirname(file)}/files/`;
    for (const each of files) if (templates && each.startsWith(templates)) reached.add(each);
  }
  assert.deepEqual(
    files.filter((file) => !reached.has(file) && !['LICENSE', 'README.md'].includes(file)),
    [],
  );
  assert.deepEqual(
    files.filter((file) => /\.test\.|fixtures|\.map$|(?<!\.d)\.tsx?$/.test(file)),
    [],
  );
});

test('every declaration that the types import is there', () => {
  const wanted = files
    .filter((file) => file.endsWith('.d.ts'))
    .flatMap((file) =>
      [...read(file).matchAll(/['"](\.[^'"]+)\.js['"]/g)].map(([, path]) =>
        posix.join(posix.dirname(file), `${path}.d.ts`),
      ),
    );
  assert.ok(wanted.length > 10);
  assert.deepEqual(
    wanted.filter((file) => !files.includes(file)),
    [],
  );
});

test('the code imports every dependency, and no other package', () => {
  const imported = files
    .filter((file) => file.endsWith('.js'))
    .flatMap((file) => [
      ...read(file).matchAll(
        /(?:^(?:import .*|\}) from |\bimport\(|\brequire\d*\(|url\)\()"((?:@[\w-]+\/)?\w[\w:-]*)[^"]*"/gm,
      ),
    ])
    .map(([, name]) => name)
    .filter((name) => !isBuiltin(name));
  assert.deepEqual([...new Set(imported)].sort(), Object.keys(manifest.dependencies).sort());
});

test('nx migrate finds the migrations', () => {
  const { generators, packageJsonUpdates } = JSON.parse(read(manifest['nx-migrations'].migrations));
  assert.deepEqual([typeof generators, typeof packageJsonUpdates], ['object', 'object']);
});

test.run();
