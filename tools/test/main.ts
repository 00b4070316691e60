/**
 * Runs test files side by side, each in a process of its own.
 *
 *     npm test                    everything
 *     npm test -- --quick         about a minute: no Nx, no download, and one file of whole runs
 *     npm test -- guard e2e/cli   the files whose path holds one of these words
 *     npm test -- --complete      fail, and don't just say so, where the system lacks Chromium, zsh, fish or pytest
 */
import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { packRalph } from '../pack.js';
import { findChromium } from './chromium.js';
import { compile } from './compile.js';
import { COMPLETE } from './needs.js';
import { runFile } from './run-file.js';

const { values, positionals } = parseArgs({
  options: { quick: { type: 'boolean' }, complete: { type: 'boolean' } },
  allowPositionals: true,
});

// The slow files go first, so that no core idles at the end.
const asked = ['e2e', 'packages', 'tools']
  .flatMap(testFilesIn)
  .filter((file) => !values.quick || isQuick(file))
  .filter((file) => positionals.length === 0 || positionals.some((word) => file.includes(word)));
const leftOut = values.complete || findChromium() ? [] : asked.filter((file) => file.endsWith('.browser.test.ts'));
const files = asked.filter((file) => !leftOut.includes(file));

const notRun = leftOut.map((file) => `NOT RUN ${file}: it needs Chromium or Chrome on PATH, or CHROME_BIN.`);
if (values.complete) process.env[COMPLETE] = '1';

if (files.some((file) => file.startsWith('e2e/'))) await packRalph();
// Otherwise the first few files would each download the programs at once.
if (files.some((file) => /^e2e\/(sandbox\/)?agents/.test(file)))
  (await import('../../e2e/support/programs.js')).installedPrograms();

const scriptOf = await compile(files);
const total = { passed: 0, failed: files.length === 0 ? 1 : 0 };
const queue = files.values();
await Promise.all(
  // One more than there are cores, since many tests spend a while waiting for a program.
  Array.from({ length: availableParallelism() + 1 }, async () => {
    for (const file of queue) {
      const { passed, failed, output, seconds } = await runFile(scriptOf(file));
      total.passed += passed;
      total.failed += failed;
      console.log(`${failed > 0 ? 'FAIL' : 'ok  '} ${file} (${passed} in ${seconds.toFixed(1)} s)`);
      if (failed > 0) console.log(output);
      notRun.push(...(output.match(/^NOT RUN .*/gm) ?? []));
    }
  }),
);

for (const line of notRun) console.log(line);
if (asked.length === 0) console.log('No test file matches.');
console.log(`${total.passed} passed, ${total.failed} failed`);
process.exitCode = total.failed > 0 ? 1 : 0;

/** Most of the time goes to the files that run the loop. One of them stands for all. */
function isQuick(file: string): boolean {
  if (file.startsWith('e2e/')) return false;
  return file.endsWith('/run/run.loop.test.ts') || !file.endsWith('.loop.test.ts');
}

function testFilesIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    if (entry.isDirectory()) return entry.name === 'node_modules' ? [] : testFilesIn(path);
    return path.endsWith('.test.ts') ? [path] : [];
  });
}
