import assert from 'node:assert/strict';
import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { test } from 'uvu';
import { APPROVE, CLAIM, REJECT, scriptedAgent } from '../tools/fixtures/agent.js';
import { folderWith } from '../tools/fixtures/folder.js';
import { writeHistory } from '../tools/fixtures/history.js';
import { CHECK, plannedRepository, planOf } from '../tools/fixtures/loop.js';
import { repositoryAt, repositoryWith, type Repository } from '../tools/fixtures/repository.js';
import { launch, visit } from './support/browser.js';
import { workspaceWith } from './support/nx.js';
import { ralph } from './support/ralph.js';

const markup = (name: string) => `</script><script>alert('${name}')</script><img src=${name}.png>`;
const textOf = (page: Page, selector: string) => page.locator(selector).first().innerText();
const overflowOf = (page: Page) => page.evaluate('document.documentElement.scrollWidth - innerWidth');

async function iterationShown(page: Page, number: number) {
  await page.getByRole('article', { name: `Iteration ${number}`, exact: true }).waitFor();
  return textOf(page, '.iteration');
}

async function reportOf(repository: Repository) {
  const file = join(folderWith(), 'report.html');
  const { exitCode, all } = await ralph(repository, ['report', '--output', file]);
  assert.equal(exitCode, 0, String(all));
  return file;
}

let browser: Browser;
const night = plannedRepository([`Cart ${markup('title')}`, 'Tax'], {
  'constraints.json': { iteration: { maxFilesChanged: 2 } },
});

test.before(async () => {
  const agent = scriptedAgent({
    coder: [
      { write: { a: '', b: '', c: '' } },
      { write: { b: null, c: null } },
      { write: { a: 'better\n' }, say: `${CLAIM}\n<summary>${markup('summary')}</summary>` },
      { write: { broken: `${markup('output')} ${'x'.repeat(300)}` } },
    ],
    reviewer: [{ say: `${markup('verdict')}\n${REJECT}` }, { say: APPROVE }],
  });
  const flags = ['--agent-command', agent.command, '--verify-cmd', CHECK, '--roles=coder,reviewer', '--max-failures=3'];
  [browser] = await Promise.all([launch(), ralph(night, ['run', ...flags])]);
});
test.after(() => browser?.close());

test('the page tells the night, by keyboard alone, with all markup as text and no request', async () => {
  const { page, faults } = await visit(browser, await reportOf(night));
  assert.equal(await textOf(page, 'h1'), '1 of 2 phases done. The plan needs you.');
  assert.match(await textOf(page, '.tiles'), /in 1 commit[^]*5 attempts[^]*of 6 iterations/);
  assert.match(await textOf(page, '.next'), /3 attempts in a row[^]*ralph attempts show \w{7}[^]*ralph resume/);
  assert.ok((await textOf(page, '.phases')).includes(markup('title')));
  assert.ok((await iterationShown(page, 6)).includes(`BROKEN: ${markup('output')}`));

  for (let presses = 0; (await page.locator('.bars input:focus').count()) === 0; presses++) {
    assert.ok(presses < 60, 'Tab never reaches the timeline');
    await page.keyboard.press('Tab');
  }
  const texts: string[] = [];
  for (let number = 5; number > 0; number--) {
    await page.keyboard.press('ArrowLeft');
    texts[number] = await iterationShown(page, number);
  }
  assert.match(texts[1], /3 files[^]*maxFilesChanged/);
  assert.ok(texts[2].includes('reviewer: rejected') && texts[2].includes(markup('verdict')));
  assert.ok(texts[3].includes(markup('summary')));
  assert.match(texts[3], /reviewer: approved[^]*1 file \+1 −0[^]*Committed as\s\w{7}/);

  await page.reload();
  await iterationShown(page, 1);
  await page.getByRole('button', { name: 'Later failure' }).press('Enter');
  await iterationShown(page, 2);

  await page.setViewportSize({ width: 320, height: 640 });
  await page.getByRole('button', { name: 'See what went wrong' }).press('Enter');
  await iterationShown(page, 6);
  assert.equal(await overflowOf(page), 0);
  assert.deepEqual(faults, []);
});

test('a fresh clone has its page too, dark where the system is, until the reader switches', async () => {
  const clone = repositoryAt(folderWith(), night.env);
  night.git('clone', '-q', '.', clone.root);
  const { page, faults } = await visit(browser, await reportOf(clone), { colorScheme: 'dark' });
  assert.match(await iterationShown(page, 6), /failed[^]*never committed/);
  assert.equal(await page.locator('.bars input').count(), 6);

  const red = async () =>
    Number(/\d+/.exec(await page.evaluate('getComputedStyle(document.body).backgroundColor'))?.[0]);
  assert.ok((await red()) < 50);
  await page.getByRole('button', { name: 'Light or dark' }).click();
  assert.ok((await red()) > 200);
  assert.deepEqual(faults, []);
});

test('a phase is reviewed in a clone, and Back, a reload and a shared address keep the place', async () => {
  const clone = repositoryAt(folderWith(), night.env);
  night.git('clone', '-q', '.', clone.root);
  const { page, faults } = await visit(browser, await reportOf(clone), { viewport: { width: 375, height: 700 } });
  const reviewOf = (title: string) => page.locator('#phase h3', { hasText: title }).waitFor();
  await reviewOf('1. Cart');
  assert.match(await textOf(page, '#phase'), /unproven[^]*reviewer approved[^]*1 file \+1 −0[^]*\+better/);
  assert.match(await textOf(page, '.phases tbody tr'), /\b[0-9a-f]{7}\b/, 'a phone keeps the commit');
  assert.equal(await overflowOf(page), 0);

  await page.getByRole('button', { name: 'Next phase' }).click();
  await reviewOf('2. Tax');
  const shared = await browser.newPage({ viewport: { width: 375, height: 700 } });
  await shared.goto(page.url());
  await shared.locator('#phase:focus h3', { hasText: '2. Tax' }).waitFor();
  await page.reload();
  await reviewOf('2. Tax');
  await page.goBack();
  await reviewOf('1. Cart');
  assert.deepEqual(faults, []);
});

test('one of 25 plans with long names is found, and the one that needs a look comes first', async () => {
  const name = (at: number) => `libs/customer-billing-and-invoicing-platform-integration-${at}/PRD.md`;
  const plans = Array.from({ length: 25 }, (_, at) => [
    name(at),
    `${planOf('Open')}${at === 20 ? '- [x] By hand\n' : ''}`,
  ]);
  const { page } = await visit(browser, await reportOf(repositoryWith(Object.fromEntries(plans))));
  assert.equal(await textOf(page, '.plan-list strong'), name(20));
  await page.getByRole('searchbox').fill('billing integration-17');
  await page.getByRole('searchbox').press('Enter');
  await page.reload();
  assert.deepEqual(await page.locator('.plan-list strong').allInnerTexts(), [name(17)]);
  assert.ok((await textOf(page, '#plan')).includes(name(17)));
  assert.ok(await page.locator('.plan-list strong').evaluate((each) => each.scrollWidth <= each.clientWidth));
});

test('the ralph-report target shows 1,000 iterations on a graph of 200 projects', async () => {
  const projects = Array.from({ length: 200 }, (_, at) => [
    `libs/p${at}/project.json`,
    { name: `p${at}`, implicitDependencies: [2 * at + 1, 2 * at + 2].filter((n) => n < 200).map((n) => `p${n}`) },
  ]);
  const workspace = workspaceWith({
    ...Object.fromEntries(projects),
    'libs/p1/PRD.md': planOf(...Array.from({ length: 201 }, (_, at) => `Step ${at + 1}`)),
    'libs/p3/PRD.md': planOf('Begin'),
  });
  writeHistory(workspace.root, 'libs/p1/PRD.md', 1000);
  const file = join(folderWith(), 'report.html');
  const { exitCode, all } = await workspace.nx(['run', 'p1:ralph-report', `--output=${file}`]);
  assert.equal(exitCode, 0, String(all));

  const { page, faults } = await visit(browser, file);
  assert.equal(await textOf(page, 'h1'), '200 of 201 phases done. The plan is ready to run.');
  assert.match(await textOf(page, '.next'), /npx nx run p1:ralph/);
  assert.match(await textOf(page, '.phases tbody tr'), /Step 190[^]*\d+k\s+\$\d\.\d\d/);
  assert.equal(await page.locator('.bars input').count(), 1000);
  await page.getByText('Earlier failure').click();
  await page.getByText('the total is wrong in iteration 999').waitFor();

  assert.deepEqual((await page.locator('.node').allInnerTexts()).map((text) => text.split(/\s/)[0]).sort(), [
    'p0',
    'p1',
    'p3',
    'p4',
  ]);
  await page.getByLabel('Show all 200 projects').check();
  await page.locator('.node').nth(199).waitFor();
  assert.equal(await overflowOf(page), 0);
  assert.deepEqual(faults, []);
});

test.run();
