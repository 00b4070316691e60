import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { CLAIM } from '../tools/fixtures/agent.js';
import { folderWith } from '../tools/fixtures/folder.js';
import { repositoryWith } from '../tools/fixtures/repository.js';
import { launch } from './support/browser.js';
import { ralph } from './support/ralph.js';
import { until } from './support/until.js';

const gates = folderWith();
const repo = repositoryWith({ 'PRD.md': '- [ ] [P] Add the cart\n- [ ] [P] Add the tax\n', '.gitignore': '.env\n' });
repo.write({ '.env': 'SHOP_TOKEN=swordfish-42\n' });
const waitFor = (gate) => `until [ -e '${join(gates, gate)}' ]; do sleep 0.1; done`;
const agent = [
  'seq 60; echo "I read <b>the plan</b>, with swordfish-42."',
  `echo "export const key = 'swordfish-42';" > "part$$.js"`,
  waitFor('more'),
  'echo "Now the rest."',
  waitFor('end'),
  `echo "export {};" > "part$$.js"; echo "${CLAIM}"`,
].join('; ');

const watching = ralph(repo, ['watch']);
let printed = '';
watching.stdout?.on('data', (text) => (printed += text));
await until(() => printed.includes('\n'));
const url = /http:\S+/.exec(printed)?.[0] ?? '';

test.after(async () => {
  for (const gate of ['more', 'end', 'prompt']) writeFileSync(join(gates, gate), '');
  watching.kill('SIGINT');
  await watching;
});

test('it answers only reads of the address that it printed', async () => {
  assert.match(url, /^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\/$/);
  const { origin, port } = new URL(url);
  const statusOf = async (address, method = 'GET') => (await fetch(address, { method })).status;
  const wrong = [`${origin}/`, `${origin}/live`, `${origin}/${'0'.repeat(32)}/live`, `${url}PRD.md`];
  assert.deepEqual(await Promise.all(wrong.map((address) => statusOf(address))), [404, 404, 404, 404]);
  assert.deepEqual([await statusOf(`${url}live`, 'POST'), await statusOf(`${url}live`)], [404, 200]);
  assert.match(String((await ralph(repo, ['watch', `--port=${port}`])).stderr), /Cannot listen on port[^]*--port/);
});

test("the page follows two lanes to the end, redacted, and keeps the reader's place", async () => {
  const browser = await launch();
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
    const faults: string[] = [];
    page.setDefaultTimeout(120_000);
    page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
    page.on('pageerror', (error) => faults.push(String(error)));
    await page.goto(url);
    await page.getByText('No loop is running').waitFor();

    const flags = ['--roles=coder', '--concurrency=2', '--verify-cmd=true', '--proof=off', `--agent-command=${agent}`];
    const running = ralph(repo, ['run', ...flags]);
    const [cart, tax] = ['cart', 'tax'].map((name) => page.getByRole('article', { name: `Add the ${name}` }));
    for (const lane of [cart, tax]) {
      await lane.getByText('I read <b>the plan</b>, with [redacted].').waitFor();
      await lane.getByText("+export const key = '[redacted]';").waitFor();
    }
    const status = String((await ralph(repo, ['status'])).stdout);
    // Either lane may be the first to begin.
    assert.deepEqual(status.match(/(?<=iteration )\d(?= · coder · in \S+$)/gm)?.sort(), ['1', '2'], status);
    await page.setViewportSize({ width: 375, height: 740 });
    assert.equal(await page.evaluate('document.documentElement.scrollWidth - innerWidth'), 0);

    await cart.locator('pre').evaluate((words) => words.scrollTo(0, 40));
    await cart.locator('summary').click();
    writeFileSync(join(gates, 'more'), '');
    for (const lane of [cart, tax]) await lane.getByText('Now the rest.').waitFor();
    assert.equal(await cart.locator('pre').evaluate((words) => words.scrollTop), 40);
    assert.equal(await cart.locator('details[open]').count(), 0);

    writeFileSync(join(gates, 'end'), '');
    const { exitCode, all } = await running;
    assert.equal(exitCode, 0, String(all));
    await page.getByRole('heading', { name: /2 of 2 phases done/ }).waitFor();
    assert.deepEqual(faults, []);
  } finally {
    await browser.close();
  }
});

test("a prompt's run shows too", async () => {
  const command = `echo "On the note."; ${waitFor('prompt')}; echo "${CLAIM}"`;
  const running = ralph(repo, ['run', 'Add a note', `--agent-command=${command}`]);
  const lanesNow = async () => (await (await fetch(`${url}live`)).json()).loops.flatMap(({ lanes }) => lanes);
  await until(async () => (await lanesNow())[0]?.words.includes('On the note.'));
  assert.deepEqual((await lanesNow())[0].roles, ['coder']);
  writeFileSync(join(gates, 'prompt'), '');
  assert.equal((await running).exitCode, 0);
});

test.run();
