import assert from 'node:assert/strict';
import { FsTree } from 'nx/src/generators/tree';
import { test } from 'uvu';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import { COMMANDS } from '../../../../cli/src/commands.js';
import { parsePlan } from '../../../../runtime/src/plan/read.js';
import skill from './generator.js';

const CLAUDE = '.claude/skills/ralph/SKILL.md';
const SHARED = '.agents/skills/ralph/SKILL.md';

test('the skill names its triggers, and stands down inside a loop', () => {
  const tree = new FsTree(folderWith(), false);
  skill(tree, {});
  const text = tree.read(CLAUDE, 'utf-8') ?? '';
  const description = /^---\nname: ralph\ndescription: (.{1,1024})\n---\n/.exec(text)?.[1] ?? '';
  for (const words of ['$ralph', "don't stop", 'must complete', 'finish this', 'until done', 'cancel', 'RALPH_ROLE']) {
    assert.ok(description.includes(words), words);
  }
  assert.doesNotMatch(description, /: | #/, 'the description is a plain YAML scalar');
  assert.ok(!text.includes('npx'), text);
  assert.equal(tree.read(SHARED, 'utf-8'), text);
});

test("the skill's plan has one phase, its commands exist, and it points at the lessons", () => {
  const tree = new FsTree(folderWith(), false);
  skill(tree, {});
  const text = tree.read(CLAUDE, 'utf-8') ?? '';
  const { phases, checklist } = parsePlan(Buffer.from(/```markdown\n([^]*?)```/.exec(text)?.[1] ?? ''), 'PRD.md');
  assert.deepEqual([phases.length, phases[0].criteria.length, checklist.length], [1, 1, 1]);
  const commands = [...text.matchAll(/bin\/ralph (\w+)/g)].map(([, name]) => name);
  assert.ok(commands.includes('run') && commands.includes('cancel'));
  for (const name of commands) assert.ok(name in COMMANDS, name);
  assert.ok(text.includes('progress.txt'), text);
});

test('an edited skill is replaced only by force', () => {
  const tree = new FsTree(folderWith({ [CLAUDE]: 'mine' }), false);
  skill(tree, {});
  assert.equal(tree.read(CLAUDE, 'utf-8'), 'mine');
  skill(tree, { force: true });
  assert.equal(tree.read(CLAUDE, 'utf-8'), tree.read(SHARED, 'utf-8'));
});

test('--hook adds the stop hook once, beside the settings and hooks that are there', () => {
  const mine = { hooks: [{ type: 'command', command: 'mine' }] };
  const tree = new FsTree(folderWith({ '.claude/settings.json': { model: 'big', hooks: { Stop: [mine] } } }), false);
  for (let time = 0; time < 2; time++) skill(tree, { hook: true });
  const read = (file: string) => JSON.parse(tree.read(file, 'utf-8') ?? '');
  const ours = { hooks: [{ type: 'command', command: 'ralph check --hook', timeout: 1800 }] };
  assert.deepEqual(read('.claude/settings.json'), { model: 'big', hooks: { Stop: [mine, ours] } });
  assert.deepEqual(read('.codex/hooks.json'), { hooks: { Stop: [ours] } });
});

test.run();
