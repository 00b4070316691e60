import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'uvu';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import { readDrafts } from './rounds.js';
import { homesIn } from './homes.js';

const root = folderWith();
const project = (name: string, dependencies: string[] = []) =>
  [name, { name, root: `libs/${name}`, tags: [], dependencies, targets: {} }] as const;
const graph = new Map([project('cart', ['money']), project('money')]);
const read = (message: string, { cwd = root, ...more } = {}) =>
  readDrafts(message, homesIn({ workspace: { cwd, root }, home: root, graph, layers: [], ...more }, undefined));

const PLAN = '# Shop\n\n1. [ ] One: do it\n';
const FENCE = '```';
const block = (name: string, text = PLAN) => `<plan project="${name}">\n${text}</plan>\n`;

test('each plan goes to its project, new projects and libraries first', () => {
  const { drafts, faults } = read(
    `Here they are.\n${block('cart')}${block('libs/money')}And:\n${block('.')}Good luck!`,
  );
  assert.deepEqual([faults, drafts.map(({ path }) => path)], [[], ['PRD.md', 'libs/money/PRD.md', 'libs/cart/PRD.md']]);
  for (const { text } of drafts) assert.equal(text, PLAN);
});

test('a plan with no tags or no name is for the project around the user', () => {
  for (const message of [PLAN, `<plan>${PLAN}</plan>`, `Here:\n\n${FENCE}markdown\n${PLAN}${FENCE}\nDone.`]) {
    const { drafts } = read(message, { cwd: join(root, 'libs/cart/src') });
    assert.deepEqual(
      drafts.map(({ path, project, text }) => [path, project, text]),
      [['../PRD.md', 'cart', PLAN]],
    );
  }
});

test('a plan may hold code and speak of the tags, and loses its escape sequences', () => {
  const text = `${PLAN}   - reads \`<plan>\` and \`</plan>\` alike\n\n${FENCE}\nmake\n${FENCE}\n`;
  assert.equal(read(block('cart', `\u001b[31m${text}`).replaceAll('\n', '\r\n')).drafts[0]?.text, text);
});

test('what a run could not use is a fault that names its cause', () => {
  const cases: [string, RegExp][] = [
    ['I would add a cart.', /no phases/],
    [block('../elsewhere'), /^There is no project "..\/elsewhere"/],
    [block('cart') + block('cart'), /more than one plan for libs\/cart/],
    [`<plan project="cart">\n${PLAN}`, /cut off/],
    [block('cart', `${PLAN}   - depends on: 7\n`), /^libs\/cart\/PRD\.md:\d+: .*7/],
    [block('cart', `${PLAN}2. [x] Two\n`), /PRD\.md:4: this phase is ticked/],
    [block('cart', '# Shop\n\n- [ ]* Maybe\n'), /every phase is optional/],
  ];
  for (const [message, fault] of cases) assert.match(read(message).faults.join(), fault);
  assert.match(read(block('money'), { project: graph.get('cart') }).faults.join(), /No plan is wanted for "money"/);
});

test.run();
