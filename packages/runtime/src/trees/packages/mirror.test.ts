import assert from 'node:assert/strict';
import { chmodSync, existsSync, linkSync, readFileSync, realpathSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { utimesSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { test } from 'uvu';
import { until } from '../../../../../e2e/support/until.js';
import { folderWith, writeFiles } from '../../../../../tools/fixtures/folder.js';
import { repositoryWith } from '../../../../../tools/fixtures/repository.js';
import { findRepo } from '../../git/repo.js';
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

test('folders in the environment lead into the tree, and to the checkout only for ignored programs that it lacks', async () => {
  const { root: from, write, env } = repositoryWith({ '.gitignore': 'node_modules\n.venv\n.tools\n', 'bin/tool': '' });
  write({ '.venv/pyvenv.cfg': '', '.venv/bin/python': '', '.tools/bin/go': '', 'node_modules/.bin/nx': '' });
  const to = folderWith();
  const PATH = `${from}/node_modules/.bin:${from}/bin:${from}/.venv/bin:${from}/.tools/bin:/usr/bin:.`;
  const given = { PATH, NODE_PATH: `${from}/node_modules`, PYTHONPATH: `${from}/src:/opt`, OTHER: from };
  const moved = await environmentIn(findRepo(from, env), to, given, { workspace: '' });
  assert.equal(
    moved.PATH,
    `${to}/node_modules/.bin:${to}/bin:${to}/.venv/bin:${to}/.tools/bin:${from}/.tools/bin:/usr/bin:.`,
  );
  assert.deepEqual([moved.NODE_PATH, moved.PYTHONPATH, moved.OTHER], [`${to}/node_modules`, `${to}/src:/opt`, from]);
});

test.run();
