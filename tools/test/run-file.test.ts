import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { folderWith } from '../fixtures/folder.js';
import { runFile } from './run-file.js';

const fileWith = (body) =>
  join(folderWith({ 'a.mjs': `import { test } from '${import.meta.resolve('uvu')}';\n${body}` }), 'a.mjs');

test('counts passes and failures', async () => {
  const result = await runFile(fileWith(`test('a', () => {}); test('b', () => { throw Error() }); test.run();`));
  assert.equal([result.passed, result.failed], [1, 1]);
});

test('fails a file that forgets run()', async () => {
  assert.match((await runFile(fileWith(`test('a', () => {});`))).output, 'never calls run()');
});

test('fails a test that hangs', async () => {
  const result = await runFile(fileWith(`test('a', () => new Promise(() => setInterval(Date, 99))); test.run();`), 500);
  assert.is(result.failed, 1);
});

test.run();
