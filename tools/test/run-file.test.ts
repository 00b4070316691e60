import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'uvu';
import { folderWith } from '../fixtures/folder.js';
import { runFile } from './run-file.js';

const fileWith = (body) =>
  join(folderWith({ 'a.mjs': `import { test } from '${import.meta.resolve('uvu')}';\n${body}` }), 'a.mjs');

test('counts passes and failures', async () => {
  const result = await runFile(fileWith(`test('a', () => {}); test('b', () => { throw Error() }); test.run();`));
  assert.deepEqual([result.passed, result.failed], [1, 1]);
});

test('fails a file that forgets run()', async () => {
  assert.ok((await runFile(fileWith(`test('a', () => {});`))).output.includes('never calls run()'));
});

test('fails a test that hangs', async () => {
  const result = await runFile(fileWith(`test('a', () => new Promise(() => setInterval(Date, 99))); test.run();`), 500);
  assert.equal(result.failed, 1);
});

test.run();
