import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { repositoryWith } from '../../../../tools/fixtures/repository.js';
import { nxFolders } from './nx-folders.js';

const HOME = folderWith({ '.nx/kept': '' });

test('a folder that is no Nx workspace needs none', () => {
  assert.equal(nxFolders({ cwd: folderWith(), env: { HOME } }), []);
});

test("the user's folders count, and those that nx.json names do not", () => {
  const [mine, theirs] = [folderWith(), folderWith()];
  const cwd = folderWith({ 'nx.json': { cacheDirectory: theirs }, '.nx/workspace-data/kept': '' });
  assert.equal(nxFolders({ cwd, env: { HOME } }), [join(HOME, '.nx')]);
  assert.equal(nxFolders({ cwd, env: { HOME: folderWith(), NX_CACHE_DIRECTORY: mine } }), [mine]);
});

test("a worktree needs the main checkout's cache and database, and nothing else of it", () => {
  const main = repositoryWith({ 'nx.json': {} });
  const cwd = folderWith();
  main.git('worktree', 'add', '--detach', cwd);
  main.write({ '.nx/cache/kept': '', '.nx/workspace-data/kept': '' });
  assert.equal(nxFolders({ cwd, env: main.env }), [
    join(main.root, '.nx/cache'),
    join(main.root, '.nx/workspace-data'),
  ]);
});

test.run();
