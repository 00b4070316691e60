import assert from 'node:assert/strict';
import { test } from 'uvu';
import { APPROVE, CLAIM, REJECT } from '../../../../tools/fixtures/agent.js';
import { readReply } from './reply.js';

const read = (message: string, phrases = {}) => readReply(message, { promise: "I'm special!", ...phrases });
const BLOCKED = '<blocked>no key</blocked>';
const FENCE = '```';

/** Places in a message, with `TAG` standing for the tag. */
const AT_THE_END = [
  'TAG',
  'It works.\n\nTAG\n\n',
  'It works.\r\nTAG\r\n',
  'It works. TAG',
  'Finished with the parser.TAG',
  '**Nothing will break.** TAG',
  'Done: **TAG**',
  'It works.\nTAG.',
  'It works. **TAG**!\n',
  'TAG.\n<summary>All of it</summary>.',
  '\u001b[32mTAG\u001b[0m\n\u001b[?25h',
  'It works, so I will output the promise:\nTAG',
  'The tests do not fail any more:\n\nTAG',
  "Now that the tests don't fail, here is the tag:\nTAG",
  'After fixing the tests, I can give the promise:\nTAG',
  'I did not use mocks.\nTAG',
  '- Does not use mocks\n\nTAG',
  'TAG 🎉',
  'Done: the parser now copes when input is empty TAG',
  'I did not touch the tag parser.\nTAG',
  'Added the print view, with tests TAG',
  '<summary>All of it</summary>\nTAG',
  'TAG\n<summary>All of it</summary>\n<lesson>One</lesson> <LESSON>Two</LESSON>',
  'TAG\n<summary>Added a `<summary>` element</summary>',
  `${FENCE}js\nlet a;\n${FENCE}\nTAG`,
  `- ${FENCE}sh\n  make\n  ${FENCE}\nTAG`,
  `${FENCE}make${FENCE} passes.\nTAG`,
  `~~~\n${FENCE}\n~~~\nTAG`,
  `${FENCE}\n${'output\n'.repeat(20_000)}${FENCE}\nTAG`,
];
const ELSEWHERE = [
  'TAG\nBut two tests still fail.',
  'I will end with TAG once the tests pass.',
  'When it is done I will print TAG',
  "I can't say TAG",
  'I was told to end with the tag: TAG',
  'TAG?',
  'If the tests pass TAG',
  'It is done once the tests pass TAG',
  'To be sent when the tests pass: TAG',
  'TAG...',
  '`TAG`',
  'The tag is `TAG',
  '> TAG',
  `${FENCE}\nTAG\n${FENCE}`,
  `${FENCE}\nTAG`,
  `${FENCE}\`md\n${FENCE}\nTAG`,
  '<think>TAG</think>',
  '<summary>Next time:\nTAG</summary>',
  'TAG\n<summary>One</summary>\nand more',
  'TAG\n<note>More</note>',
];

test('a claim, a block and a verdict count at the end of a message, where only a summary and lessons may follow', () => {
  for (const place of AT_THE_END) {
    const at = (tag: string) => read(place.replace('TAG', tag));
    assert.deepEqual(
      [at(CLAIM).claimed, at(BLOCKED).blocked, at(APPROVE).verdict, at(REJECT).verdict],
      [true, 'no key', 'approve', 'reject'],
      place.slice(0, 80),
    );
  }
});

test('none counts in a sentence, in code, in a quotation, in reasoning or before more text', () => {
  for (const place of ELSEWHERE) {
    const at = (tag: string) => read(place.replace('TAG', tag));
    assert.deepEqual(
      [at(CLAIM).claimed, at(BLOCKED).blocked, at(APPROVE).verdict],
      [false, undefined, undefined],
      place,
    );
  }
});

test('a sentence on the line above can deny a claim or an approval, and lead up to a block', () => {
  for (const place of [
    'I will not output the promise:\nTAG',
    "Two tests fail, so I can't say\r\n\r\n**TAG**",
    'Once the tests pass, I will end with:\n\nTAG',
    'I will give the tag when it works:\nTAG',
    'I will not output the promise.\nTAG',
    'The work is unfinished, so I am not outputting the promise:\nTAG',
    "I'm not giving the tag yet.\nTAG",
    'It is incomplete, so it would be wrong to write:\nTAG',
    'I refuse to output the\npromise:\n- TAG',
    'The next iteration should end with:\nTAG',
  ]) {
    const at = (tag: string) => read(place.replace('TAG', tag));
    assert.deepEqual([at(CLAIM).claimed, at(APPROVE).verdict], [false, undefined], place);
  }
  assert.equal(read(`I cannot write to the database:\n${BLOCKED}`).blocked, 'no key');
});

test('case, spacing and the kind of apostrophe do not matter, and the words do', () => {
  for (const tag of ['<PROMISE>i’m SPECIAL!</Promise>', "< promise >\n I'm  special! \n</ promise >"]) {
    assert.ok(read(tag).claimed, tag);
  }
  for (const tag of [
    '',
    "I'm special!",
    '<promise></promise>',
    "<promise>I'm not special!</promise>",
    "<promise>I'm special!",
  ]) {
    assert.ok(!read(tag).claimed, tag);
  }
  assert.ok(read('<promise>done (a+b).*</promise>', { promise: 'DONE (a+b).*' }).claimed);
  assert.ok(!read(CLAIM, { promise: 'DONE' }).claimed);
  assert.equal(read('<Verdict> APPROVE </Verdict>').verdict, 'approve');
  for (const text of ['LGTM, approved', '<verdict>approve or reject</verdict>', '<verdict></verdict>', CLAIM]) {
    assert.equal(read(text).verdict, undefined, text);
  }
});

test('of several tags the last one decides', () => {
  assert.deepEqual([read(`${CLAIM}\n${BLOCKED}`).claimed, read(`${CLAIM}\n${BLOCKED}`).blocked], [false, 'no key']);
  assert.deepEqual([read(`${BLOCKED}\n${CLAIM}`).claimed, read(`${BLOCKED}\n${CLAIM}`).blocked], [true, undefined]);
  assert.equal(read(`${APPROVE}\nOn second thought:\n${REJECT}`).verdict, 'reject');
});

test('any reason blocks, unless a phrase is set', () => {
  assert.equal(read('<blocked> </blocked>').blocked, 'no reason given');
  assert.equal(read(BLOCKED, { blockedPhrase: 'STUCK' }).blocked, undefined);
  assert.equal(read('<blocked>stuck</blocked>', { blockedPhrase: 'STUCK' }).blocked, 'stuck');
});

test('the last summary and the last five lessons are taken from anywhere, but not from a quoted tag', () => {
  const lessons = [1, 2, 3, 4, 5, 6].map((n) => `<lesson>${n}</lesson>`).join('');
  const reply = read(`<summary>Old</summary>${lessons}<summary> New </summary> Use \`<lesson>…</lesson>\`.\n${CLAIM}`);
  assert.deepEqual([reply.summary, reply.lessons], ['New', ['2', '3', '4', '5', '6']]);
  assert.equal(read(`a.ts leaks.\n${REJECT}\n<lesson>Close files</lesson>`).body, 'a.ts leaks.');
});

test.run();
