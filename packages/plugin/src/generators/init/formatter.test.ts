import assert from 'node:assert/strict';
import { createTree } from '@nx/devkit/testing';
import { test } from 'uvu';
import { keepFromFormatter, returnToFormatter } from './formatter.js';

test("Ralph's files are added to the formatter's ignore file once, and taken out again", () => {
  for (const before of ['/dist\n', '/dist\r\n', null]) {
    const tree = createTree();
    for (const name of tree.children('')) tree.delete(name);
    tree.write('.prettierrc', '{}');
    if (before) tree.write('.prettierignore', before);
    keepFromFormatter(tree);
    keepFromFormatter(tree);
    assert.equal(tree.read('.prettierignore', 'utf-8').match(/^progress\.json\r?$/gm).length, 1);
    returnToFormatter(tree);
    assert.equal(tree.read('.prettierignore', 'utf-8'), before);
  }
});

test('a workspace without a formatter gets no ignore file', () => {
  const tree = createTree();
  for (const name of tree.children('')) tree.delete(name);
  keepFromFormatter(tree);
  assert.ok(!tree.exists('.prettierignore'));
});

test.run();
