import assert from 'node:assert/strict';
import { chmodSync, existsSync, linkSync, readFileSync, realpathSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { utimesSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { test } from 'uvu';
import { until } from '../../../../../e2e/support/until.js';
import { folderWith, writeFiles } from '../../../../../tools/fixtures/folder.js';
import { environmentIn } from '../environment.js';
import { mirror } from './mirror.js';

const read = (...path: string[]) => readFileSync(join(...path), 'utf8');

test('links and shims that led into the checkout lead into the worktree, and the others where they did', async () => {
  const [from, elsewhere] = [folderWith({ 'lib/x': '' }), folderWith()];
  const to = join(folderWith({ 'deeper/é $&/lib/x': '' }), 'deeper/é $&');
  const shim = (root) => `#!/bin/sh\nexport NODE_PATH="${root}/node_modules:${from}2/x:/usr${from}/x"\n`;
  writeFiles(from, { 'node_modules/.bin/tool': shim(from), 'node_modules/.cache/x': '', 'node_modules/a/text': from });
  const links = {
    relative: '../lib',
    absolute: join(from, 'lib'),
    outside: relative(join(from, 'node_modules'), elsewhere),
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(from, 'node_modules', name));

  await mirror({ from, to }, 'node_modules/');
  assert.deepEqual(
    Object.keys(links).map((name) => realpathSync(join(to, 'node_modules', name))),
    [join(to, 'lib'), join(to, 'lib'), elsewhere],
  );
  assert.equal(read(to, 'node_modules/.bin/tool'), shim(to));
  assert.equal(statSync(join(to, 'node_modules/.bin/tool')).mode & 0o100, 0o100);
  assert.deepEqual([read(to, 'node_modules/a/text'), existsSync(join(to, 'node_modules/.cache'))], [from, false]);
});

test('a second pass writes only what has changed on either side, and never through a hard link', async () => {
  const names = ['same', 'upgraded', 'tampered', 'chmodded', 'removed', 'linked', 'kind'];
  const from = folderWith(Object.fromEntries(names.map((name) => [`p/${name}`, '1'])));
  const [to, store] = [folderWith(), folderWith({ file: 'store' })];
  // Some package managers give every file the same date.
  const backdate = () => utimesSync(join(from, 'p/upgraded'), 1000, 1000);
  backdate();
  await mirror({ from, to }, 'p');
  const { ctimeMs } = statSync(join(to, 'p/same'));
  await until(() => Date.now() > ctimeMs + 20);

  writeFiles(from, { 'p/upgraded': '2', 'p/removed': null, 'p/kind': null, 'p/kind/inner': '1' });
  backdate();
  writeFiles(to, { 'p/tampered': '9', 'p/extra/file': '' });
  chmodSync(join(to, 'p/chmodded'), 0o600);
  rmSync(join(to, 'p/linked'));
  linkSync(join(store, 'file'), join(to, 'p/linked'));
  await mirror({ from, to }, 'p');

  assert.equal(statSync(join(to, 'p/same')).ctimeMs, ctimeMs);
  const contents = ['upgraded', 'tampered', 'linked', 'kind/inner'].map((name) => read(to, 'p', name));
  assert.deepEqual([contents, read(store, 'file')], [['2', '1', '1', '1'], 'store']);
  assert.equal(statSync(join(to, 'p/chmodded')).mode, statSync(join(from, 'p/chmodded')).mode);
  assert.deepEqual([existsSync(join(to, 'p/removed')), existsSync(join(to, 'p/extra'))], [false, false]);
  writeFileSync(join(to, 'p/same'), 'edited');
  assert.equal(read(from, 'p/same'), '1');
});

test("PATH and NODE_PATH lead to the worktree's packages, and to the checkout only for what a worktree lacks", () => {
  const [from, to] = [folderWith(), folderWith({ 'bin/tool': '' })];
  const PATH = `${from}/node_modules/.bin:${from}/bin:${from}/.venv/bin:/usr/bin:.`;
  const env = environmentIn({ from, to }, { PATH, NODE_PATH: `${from}/node_modules/.pnpm/node_modules`, OTHER: from });
  assert.equal(env.PATH, `${to}/node_modules/.bin:${to}/bin:${from}/.venv/bin:/usr/bin:.`);
  assert.deepEqual([env.NODE_PATH, env.OTHER], [`${to}/node_modules/.pnpm/node_modules`, from]);
});

test.run();
