import assert from 'node:assert/strict';
import { test } from 'uvu';
import { CLAIM, scriptedAgent } from '../../../../tools/fixtures/agent.js';
import { plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';
import { recordWith } from '../../../../tools/fixtures/record.js';
import type { IterationRecord } from '../events.js';
import { toStored } from '../record/stored-iteration.js';
import { messageOf, subjectOf, workMessages, type MessageStyle } from './messages.js';

const USUAL: MessageStyle = { plan: 'PRD.md', redact: (text) => text.replaceAll('hunter2', '[redacted]') };
const CONVENTIONAL = { ...USUAL, statePrefix: 'chore(ralph)' };
const hook = (pattern: string) => ({
  '.git/hooks/commit-msg': `#!/bin/sh\nhead -1 "$1" | grep -Eq '${pattern}' || { echo "type may not be empty"; exit 1; }\n`,
});

function messagesFor(
  title: string,
  style: MessageStyle,
  fields: Partial<IterationRecord> = {},
  criteria = ['it adds up'],
) {
  const phase = { id: 'phase_1', key: title, title, position: 1, total: 1 };
  const record = toStored(recordWith({ result: 'completed', phase, ...fields }));
  return workMessages({ kind: 'work', iteration: 1, what: 'completed it', phase, criteria }, style, [record]);
}

test("a work commit's body holds the summary, the criteria and the evidence", () => {
  const [message, bare] = messagesFor('Cart', USUAL, { summary: 'Added a\ncart:\n- a total\n- a count' });
  assert.equal(
    message.slice(0, message.indexOf('Ralph-Phase:')),
    'Ralph iter 1: completed it\n\nAdded a cart:\n- a total\n- a count\n\nCriteria:\n- it adds up\n\n' +
      'Evidence:\n- 1 check passed: app:test\n\nRalph-Plan: PRD.md\n',
  );
  assert.match(bare, /^Ralph iter 1: completed it\n\nRalph-Plan/);
});

test("the coder's words stay words in a commit", () => {
  const lines = ['Fixes #12 [skip ci]', 'BREAKING CHANGE: all', 'Co-authored-by: A <a@b>', '# ----- >8 -----', '---'];
  const summary = [...lines, `${'long/'.repeat(60)} ${'word '.repeat(60)}`].join('\n\n');
  const [message] = messagesFor('Cart', CONVENTIONAL, { summary, subject: 'fix: closes #3' }, ['uses hunter2']);
  assert.doesNotMatch(message, /(fixes|closes) #|\[skip ci\]|BREAKING CHANGE:|^Co-authored-by|^#|^---|hunter2/im);
  assert.ok(message.split('\n').every((line) => line.length <= 72));
  assert.equal(message.match(/word/g)?.length, 60);
});

test('without a valid subject from the coder, one is made of the title', () => {
  const subject = (...args: Parameters<typeof messagesFor>) => subjectOf(messagesFor(...args)[0]);
  assert.equal(subject('Cart', CONVENTIONAL, { subject: 'perf(cart): cache it' }), 'perf(cart): cache it');
  assert.equal(subject('Add a cart.', CONVENTIONAL, { subject: 'Did things' }), 'feat: add a cart');
  assert.equal(subject('Fix the total', { ...CONVENTIONAL, project: 'shop' }), 'fix(shop): fix the total');
  assert.equal(subject('API keys', CONVENTIONAL), 'feat: work on API keys');
  assert.equal(subject('docs: explain it', CONVENTIONAL), 'docs: explain it');
  assert.equal(subject('Cart', CONVENTIONAL, { result: 'refused', subject: 'feat: a' }), 'chore: progress on cart');
  assert.equal(subject('Long '.repeat(40), CONVENTIONAL).length, 72);
});

test('a commit of state is never a feature, whatever the format', () => {
  const message = messageOf({ kind: 'stop', iteration: 2, what: 'stopped' }, { ...CONVENTIONAL, format: 'feat: %d' });
  assert.equal(subjectOf(message), 'chore(ralph): stopped');
});

test('a hook that wants conventional commits gets them, and a subject that it refuses costs no attempt', async () => {
  const repo = plannedRepository(['Add a cart', 'Add tax']);
  repo.write({ ...hook('^(feat|chore): '), 'AGENTS.md': 'Be brief.\n' });
  const agent = scriptedAgent([
    { write: { cart: '' }, say: `${CLAIM}\n<commit>feat: sell things</commit>` },
    { write: { tax: '' }, say: `<commit>feat(tax): charge it</commit>\n${CLAIM}` },
  ]);
  const { outcome, notices, iterations } = await runIn(repo, agent);
  assert.deepEqual([outcome, iterations], ['done', 2]);
  assert.match(notices, /hook refuses "Ralph iter 1: .*", so Ralph writes conventional commits/);
  assert.match(agent.calls()[0].prompt, /<commit>/);
  assert.deepEqual(repo.subjects().slice(1), [
    'chore: update the plan',
    'feat: sell things',
    'feat: add tax',
    'chore: closed the plan',
  ]);
});

test('a hook that accepts nothing of the kind is found before any agent call, and the remedy works', async () => {
  const repo = plannedRepository(['One']);
  repo.write(hook('^SHOP-1 '));
  const agent = scriptedAgent([{ write: { a: '' } }]);
  const { message, remedy = '' } = await runIn(repo, agent);
  assert.match(`${message} ${remedy}`, /type may not be empty.*--auto-commit-message/);
  assert.deepEqual([agent.calls(), repo.subjects()], [[], ['start']]);
  assert.equal((await runIn(repo, agent, { autoCommitMessage: 'SHOP-1 {title}' })).outcome, 'done');
});

test.run();
