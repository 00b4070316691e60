import { FsTree } from 'nx/src/generators/tree';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import skill from './generator.js';

const CLAUDE = '.claude/skills/ralph/SKILL.md';
const SHARED = '.agents/skills/ralph/SKILL.md';

test('the skill names its triggers, and stands down inside a loop', () => {
  const tree = new FsTree(folderWith(), false);
  skill(tree, {});
  const text = tree.read(CLAUDE, 'utf-8') ?? '';
  const description = /^---\nname: ralph\ndescription: (.{1,1024})\n---\n/.exec(text)?.[1] ?? '';
  for (const words of ['$ralph', "don't stop", 'must complete', 'finish this', 'until done', 'cancel', 'RALPH_ROLE']) {
    assert.match(description, words);
  }
  assert.not.match(description, /: | #/, 'the description is a plain YAML scalar');
  assert.not.match(text, 'npx');
  assert.is(tree.read(SHARED, 'utf-8'), text);
});

test('an edited skill is replaced only by force', () => {
  const tree = new FsTree(folderWith({ [CLAUDE]: 'mine' }), false);
  skill(tree, {});
  assert.is(tree.read(CLAUDE, 'utf-8'), 'mine');
  skill(tree, { force: true });
  assert.is(tree.read(CLAUDE, 'utf-8'), tree.read(SHARED, 'utf-8'));
});

test.run();
