import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { test } from 'uvu';
import { plannedRepository, runIn } from '../../tools/fixtures/loop.js';
import { agentThatRuns, hasSandbox } from '../../tools/fixtures/sandbox.js';
import { findChromium } from '../../tools/test/chromium.js';

const CHECK = `
const { chromium } = require(${JSON.stringify(createRequire(import.meta.url).resolve('playwright-core'))});
const { existsSync, readFileSync } = require('node:fs');
if (!existsSync('page.html')) process.exit(1);
const server = require('node:http').createServer((_, response) => response.end(readFileSync('page.html')));
server.listen(0, '127.0.0.1', async () => {
  const browser = await chromium.launch({ executablePath: ${JSON.stringify(findChromium())}, timeout: 0 });
  const page = await browser.newPage();
  await page.goto('http://127.0.0.1:' + server.address().port, { timeout: 0 });
  const title = await page.title();
  await browser.close();
  process.exit(title === '42' ? 0 : 1);
});`;

if (hasSandbox()) {
  test('a check inside drives Chromium against a server of its own', async () => {
    const repository = plannedRepository(['Add the page', 'Later'], { 'check.cjs': CHECK });
    const agentCommand = agentThatRuns(`echo '<html><script>document.title = 6 * 7</script>' > page.html`);
    const options = { sandbox: true, agentCommand, verifyCmd: ['node check.cjs'], maxPhases: 1, maxIterations: 1 };
    const { phasesFinished, notices, events } = await runIn(repository, undefined, options);
    assert.equal(phasesFinished, 1, JSON.stringify(events.find(({ type }) => type === 'iteration_end')));
    assert.doesNotMatch(notices, /did not let/);
  });
}

test.run();
