import assert from 'node:assert/strict';
import { test } from 'uvu';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { belongsToAnyLoop } from './own-files.js';

test("an unbegun plan that a project names is Ralph's, wherever it lies", () => {
  const root = folderWith({
    'nx.json': {},
    'libs/cart/project.json': { targets: { ralph: { options: { plan: 'docs/cart.md' } } } },
    'docs/cart.md': '- [ ] Work\n',
    'docs/guide.md': '- [ ] Read\n',
  });
  const paths = ['docs/cart.md', 'docs/cart.ralph_log.md', 'docs/guide.md'];
  assert.deepEqual(
    paths.map((path) => belongsToAnyLoop(root, path)),
    [true, true, false],
  );
});

test.run();
