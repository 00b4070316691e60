import assert from 'node:assert/strict';
import { readJson } from '@nx/devkit';
import { flushChanges, FsTree } from 'nx/src/generators/tree';
import { test } from 'uvu';
import { folderWith, type Files } from '../../../../../tools/fixtures/folder.js';
import type { Project } from '../init/project.js';
import { setUp } from '../init/generator.js';
import { tearDown } from './generator.js';

const ALL = '{projectRoot}/**/*';
const APP: Project = { name: 'app', root: 'app', targets: { test: { cache: true }, build: { cache: true } } };

/** Returns the tree after `init` and `remove`. */
async function thereAndBack(files: Files, prd?: string) {
  const root = folderWith({ 'package.json': {}, ...files });
  const before = new FsTree(root, false);
  await setUp(before, { project: 'app', prd }, [APP]);
  flushChanges(root, before.listChanges());
  const tree = new FsTree(root, false);
  tearDown(tree, 'nx-ralph', [APP]);
  return tree;
}

test('it undoes init to the byte, comments included', async () => {
  const files = {
    'nx.json': `{
  // Ours
  "plugins": [
    "@nx/js" // first
  ],
  "namedInputs": {
    "default": ["${ALL}", "sharedGlobals"],
    "sharedGlobals": []
  },
  "targetDefaults": {
    "test": {
      "cache": true
    }
  }
}
`,
    'app/project.json': '{\n\t"targets": {\n\t\t"build": {\n\t\t\t"cache": true\n\t\t}\n\t}\n}\n',
  };
  const tree = await thereAndBack(files);
  for (const [path, text] of Object.entries(files)) assert.equal(tree.read(path, 'utf-8'), text);
  assert.deepEqual(tree.children('app'), ['project.json']);
});

test('a bare workspace is bare again, and a plan that someone wrote stays', async () => {
  const tree = await thereAndBack({ 'nx.json': {}, 'app/project.json': { name: 'app' } }, '- [ ] Add a cart');
  assert.deepEqual([readJson(tree, 'nx.json'), readJson(tree, 'app/project.json')], [{}, { name: 'app' }]);
  assert.ok(tree.exists('app/PRD.md') && tree.exists('app/progress.json'));
});

test('what was set up by hand goes too, and what only looks like it stays', () => {
  const targets = {
    night: { executor: 'ralph:loop' },
    ralph: { options: { agent: 'codex' } },
    'ralph-report': { command: 'node mine.js' },
    test: { inputs: [{ input: 'notRalph', projects: 'a' }, 'default', '^notRalph'], options: { inputs: ['notRalph'] } },
  };
  const nxJson = { plugins: [{ plugin: 'ralph', options: {} }, 'other'], targetDefaults: { 'ralph:loop': {} } };
  const tree = new FsTree(folderWith({ 'nx.json': nxJson, 'app/package.json': { nx: { targets } } }), false);
  tearDown(tree, 'ralph', [APP]);
  assert.deepEqual(readJson(tree, 'nx.json'), { plugins: ['other'] });
  assert.deepEqual(readJson(tree, 'app/package.json').nx.targets, {
    'ralph-report': { command: 'node mine.js' },
    test: { inputs: ['default'], options: { inputs: ['notRalph'] } },
  });
});

test.run();
