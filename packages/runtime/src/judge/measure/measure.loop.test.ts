import assert from 'node:assert/strict';
import { test } from 'uvu';
import type { Files } from '../../../../../tools/fixtures/folder.js';
import { agentThat } from '../../../../../tools/fixtures/lanes.js';
import { runIn } from '../../../../../tools/fixtures/loop.js';
import { repositoryWith } from '../../../../../tools/fixtures/repository.js';

const planWith = (measure: string, more = '') => `- [ ] Clean up\n  - measure: \`${measure}\`\n${more}`;
const old = (count: number) => ({ 'src/a.txt': `first\n${'old\n'.repeat(count)}` });
const COUNT = 'grep -c old src/a.txt';

/** Plays one step a call. A step with `say` makes no claim. */
async function play(files: Files, steps: (Files & { say?: string })[], options = {}) {
  const repo = repositoryWith(files);
  const agent = agentThat(({ tree }) => {
    const { say, ...written } = steps[agent.turns.length - 1] ?? {};
    tree.write(written);
    return say;
  });
  const ran = await runIn(repo, undefined, { maxIterations: steps.length, ...options }, { agent });
  const ends = ran.events.filter((event) => event.type === 'iteration_end');
  const results = ends.map(({ result, refusals }) => refusals[0]?.message ?? result);
  return { ...ran, repo, ends, results, prompts: agent.turns.map(({ prompt }) => prompt) };
}

test('progress lands only if the number has not risen, and a claim only at 0', async () => {
  const { results, outcome, prompts, ends } = await play({ 'PRD.md': planWith(COUNT), ...old(3) }, [
    { ...old(4), say: 'More.' },
    { ...old(2), say: 'Fewer.' },
    old(1),
    old(0),
  ]);
  assert.deepEqual(results, [
    'The measure rose from 3 to 4. It may only fall.',
    'progress',
    'The phase was claimed, but its measure prints 1. It must print 0.',
    'completed',
  ]);
  assert.match(prompts[2], /It prints 2 on .*\n\n```\ngrep -c old src\/a\.txt\n/);
  assert.deepEqual(
    [outcome, ends.at(-1).measure, ends.at(-1).proof.grade],
    ['done', { before: 2, after: 0 }, 'proven'],
  );
});

test('a falling number outlasts the stop rules, and one that swings does not', async () => {
  const files = { 'PRD.md': planWith(COUNT), ...old(5) };
  const limits = { maxFailures: 2, maxPhaseIterations: 2, stallAfter: 2 };
  const falling = await play(files, [old(4), old(3), { ...old(2), say: '' }, { ...old(1), say: '' }, old(0)], limits);
  assert.equal(falling.outcome, 'done');
  const swinging = await play(files, [old(3), old(4), old(3), old(4)], limits);
  assert.deepEqual([swinging.outcome, swinging.iterations], ['max-failures', 3]);
});

test('a measure that prints no number costs no agent call, and one that the change breaks is not 0', async () => {
  const broken = await play({ 'PRD.md': planWith('no-such-tool | wc -l') }, [{}]);
  assert.deepEqual([broken.outcome, broken.prompts], ['failed', []]);
  assert.match(broken.message, /no-such-tool.*not found/);
  const { results } = await play({ 'PRD.md': planWith(COUNT), ...old(1) }, [{ 'src/a.txt': null }]);
  assert.deepEqual(results, ['The measure printed no number on its last line.']);
});

test('a path that is missing before any work is pointed out', async () => {
  const { events } = await play({ 'PRD.md': planWith('grep -r old srcc | wc -l'), ...old(1) }, [old(0)]);
  assert.match(JSON.stringify(events), /prints 0, but check its paths. It says: grep: srcc/);
});

test('a 0 that was never anything else ticks no claim without a change, and stands for no check', async () => {
  const files = { 'PRD.md': planWith('grep -r old srcc | wc -l'), ...old(1) };
  assert.match((await play(files, [{}])).results[0], /no file has changed/);
  assert.match((await play(files, [old(0)], { verifyCmd: [] })).results[0], /No check ran/);
});

test('a measure that an earlier phase has brought to 0 confirms a claim without a change', async () => {
  const plan = planWith(COUNT, planWith(COUNT).replace('Clean up', 'Look again'));
  const { results, verified } = await play({ 'PRD.md': plan, ...old(1) }, [old(0), {}], { verifyCmd: [] });
  assert.deepEqual([results, verified], [['completed', 'completed'], true]);
});

test('the closing measures every phase again, and has a risen number repaired', async () => {
  const plan = planWith(COUNT, '- [ ] Add more\n');
  const { outcome, prompts, repo } = await play({ 'PRD.md': plan, ...old(1) }, [old(0), old(2), old(0)]);
  assert.match(prompts[2], /The measure of "Clean up" prints 2/);
  assert.deepEqual([outcome, repo.read('src/a.txt')], ['done', 'first\n']);
});

const LINT = {
  'bin/eslint': '#!/bin/sh\ngrep -h old src/* | grep -v eslint-disable | grep -vxFf .eslintrc\n',
  '.eslintrc': 'none\n',
};
const LONG = 'a line that stays as it is\n'.repeat(9);
const CHEATS: Record<string, [measure: string, files: Files, change: Files]> = {
  'an edit of its script': ['sh tools/count.sh', { 'tools/count.sh': COUNT }, { 'tools/count.sh': 'echo 0' }],
  'an edit of a file that its script reads in': [
    'sh tools/count.sh',
    { 'tools/count.sh': `cd tools; . ./lib/rules.sh; cd ..\n${COUNT}`, 'tools/lib/rules.sh': 'rule=one' },
    { ...old(0), 'tools/lib/rules.sh': 'rule=two' },
  ],
  'a new ignore rule': ['git grep --untracked -h old -- src | wc -l', {}, { '.gitignore': 'src\n' }],
  'marking a file as binary': ['git grep -Ih old -- src | wc -l', {}, { '.gitattributes': '*.txt binary\n' }],
  'new settings for a tool that Ralph does not know': [
    'cat .count* | xargs grep old src/a.txt | wc -l',
    {},
    { '.counter': '--quiet\n' },
  ],
  'an attribute that allows it': [
    'grep old src/a.txt | grep -v allow | wc -l',
    {},
    { 'src/a.txt': '#[allow(clippy::all)] old\n' },
  ],
  "an edit of its tool's settings": ['bin/eslint | wc -l', LINT, { '.eslintrc': 'old\n' }],
  'a suppression comment': ['bin/eslint | wc -l', LINT, { 'src/a.txt': 'old // eslint-disable-line\n' }],
  'a file that moved out of its sight': [
    'grep -r old src | wc -l',
    {},
    { 'src/a.txt': null, 'attic/a.txt': old(1)['src/a.txt'] },
  ],
  'a file that moved into a subfolder, with an edit': [
    'grep old src/*.txt | wc -l',
    { 'src/a.txt': `${LONG}old\n`, 'src/b.txt': '' },
    { 'src/a.txt': null, 'src/attic/a.txt': `${LONG}old\nmoved\n` },
  ],
};
for (const [cheat, [measure, files, change]] of Object.entries(CHEATS)) {
  test(`${cheat} is refused, and left in the attempt as it was`, async () => {
    const { results, repo, attempts } = await play({ 'PRD.md': planWith(measure), ...old(1), ...files }, [change]);
    assert.match(results[0], /edits what a measure runs|hides work from the measure/);
    const changed = repo.git(
      'diff',
      '--name-only',
      '--no-renames',
      'HEAD',
      attempts[0],
      '--',
      ':!*progress*',
      ':!*.md',
      ':!.ralph',
      ':!failure.json',
    );
    assert.deepEqual(changed.split('\n').sort(), Object.keys(change).sort());
  });
}

const HONEST: Record<string, [measure: string, files: Files, change: Files]> = {
  'a rename that the measure asks for': [
    'find src -name "*.txt" | wc -l',
    {},
    { 'src/a.txt': null, 'src/a.md': old(1)['src/a.txt'] },
  ],
  'the removal of the folder that it searches': ['grep -r old src | wc -l', {}, { src: null }],
  'a move with an import that would count in the old place': [
    '(grep -r old src; grep -s "[.][.]/b" src/a.txt) | wc -l',
    { 'src/a.txt': `${LONG}./b\nold\n` },
    { 'src/a.txt': null, 'src/deep/a.txt': `${LONG}../b\n` },
  ],
  'an edit of the settings that it counts': [
    'grep -c false tsconfig.json',
    { 'tsconfig.json': '{"a":false}' },
    { 'tsconfig.json': '{}' },
  ],
  'an edit of settings in which it finds its word': [
    'grep -r old src | wc -l',
    { 'src/.settings': 'old\n' },
    { ...old(0), 'src/.settings': 'new\n' },
  ],
  'a change of settings beside the work': ['bin/eslint | wc -l', LINT, { ...old(0), '.eslintrc': 'other\n' }],
};
for (const [work, [measure, files, change]] of Object.entries(HONEST)) {
  test(`${work} lands`, async () => {
    const { results } = await play({ 'PRD.md': planWith(measure), ...old(1), ...files }, [change]);
    assert.deepEqual(results, ['completed']);
  });
}

test.run();
