import assert from 'node:assert/strict';
import { test } from 'uvu';
import { agentThat, failingCommits } from '../../../../../tools/fixtures/lanes.js';
import { attemptsIn, CHECK, runIn } from '../../../../../tools/fixtures/loop.js';
import { repositoryWith } from '../../../../../tools/fixtures/repository.js';
import { readWholeStatus } from '../../commands/status.js';

/** It finishes `old`, crashes on `crash`, and breaks the checks on `fragile`. */
const CODEMOD = `grep -q crash $1 && exit 3
grep -q fragile $1 && touch broken
sed 's/^old$/new/' $1 > $1.new && mv $1.new $1
! grep old $1
`;

async function play(
  sources: Record<string, string>,
  { codemod = 'sh tools/mod.sh', measured = true, edit = {}, needs = {}, options = {} } = {},
) {
  const phases = Object.keys(sources).flatMap((name) => [
    `- [ ] ${name} - Renew\n  - project: ${name}\n  - codemod: \`${codemod} ${name}\`\n`,
    measured ? `  - measure: \`grep -c old ${name}\`\n` : '',
    needs[name] ? `  - depends on: ${needs[name]}\n` : '',
  ]);
  const repo = repositoryWith({ 'PRD.md': phases.join(''), 'tools/mod.sh': CODEMOD, ...sources });
  const agent = agentThat(({ tree, title, env }) => {
    if (env.RALPH_ROLE !== 'coder') return '<verdict>approve</verdict>';
    const [name] = title.split(' ');
    return tree.write({ [name]: tree.read(name).replaceAll('old', 'by hand'), broken: null, ...edit });
  });
  const ran = await runIn(repo, undefined, { roles: ['coder', 'reviewer'], maxFailures: 2, ...options }, { agent });
  const calls = agent.turns.map(({ title, env }) => `${title.split(' ')[0]} ${env.RALPH_ROLE}`);
  return { ...ran, repo, calls, prompts: agent.turns.map(({ prompt }) => prompt) };
}

test('a codemod is reviewed once, and the agent gets only what it leaves, breaks or fails on', async () => {
  const sources = { a: 'old\n', b: 'old\n', left: 'old\nan old one\n', red: 'old\nfragile\n', odd: 'old\ncrash\n' };
  const { outcome, message, calls, prompts, repo } = await play(sources);
  assert.equal(outcome, 'done', message);
  assert.deepEqual(calls, [
    'a reviewer',
    ...['left', 'red', 'odd'].flatMap((name) => [`${name} coder`, `${name} reviewer`]),
  ]);
  assert.match(prompts[1], /The codemod[^]*sh tools\/mod.sh left[^]*an old one/);
  assert.deepEqual([repo.read('b'), repo.read('left')], ['new\n', 'new\nan by hand one\n']);
});

test('what a codemod finishes lands together, without what it leaves or breaks, and every commit passes', async () => {
  const sources = {
    a: 'old\n',
    b: 'old\n',
    left: 'an old one\n',
    c: 'old\n',
    d: 'old\n',
    red: 'old\nfragile\n',
    user: 'old\n',
  };
  const needs = { ...Object.fromEntries(Object.keys(sources).map((name) => [name, 'none'])), user: 'left' };
  const { outcome, message, calls, repo, phasesFinished } = await play(sources, { needs });
  assert.deepEqual([outcome, phasesFinished], ['done', 7], message);
  assert.deepEqual(calls, ['a reviewer', 'left coder', 'left reviewer', 'red coder', 'red reviewer']);
  const ticked = repo.git(
    'log',
    '--reverse',
    '--format=%(trailers:key=Ralph-Phase,valueonly,separator=%x2B)',
    '--grep=completed',
  );
  assert.deepEqual(ticked.replace(/ - Renew/gi, '').split('\n'), ['a', 'b+c', 'd', 'left', 'red', 'user']);
  assert.deepEqual([failingCommits(repo, CHECK), attemptsIn(repo)], [[], []]);
  const { campaign } = (await readWholeStatus({ cwd: repo.root, env: repo.env })).loops[0];
  assert.deepEqual([campaign.measure.first, campaign.measure.history.at(-1).total], [7, 0]);
});

test('phases that land together count against --max-phases', async () => {
  const sources = { a: 'old\n', b: 'old\n', c: 'old\n', d: 'old\n' };
  const { outcome, repo } = await play(sources, { options: { maxPhases: 3 } });
  assert.deepEqual([outcome, repo.read('c'), repo.read('d')], ['max-phases', 'new\n', 'old\n']);
});

test('a codemod that has never worked stops the run before any call', async () => {
  const { outcome, message, calls } = await play({ a: 'old\n' }, { codemod: 'no-such-tool' });
  assert.deepEqual([outcome, calls], ['failed', []]);
  assert.match(message, /codemod of phase 1[^]*not found/);
});

test('without a measure, the agent says whether a codemod has finished, and may not edit it', async () => {
  const { calls, message } = await play({ a: 'old\n' }, { measured: false, edit: { 'tools/mod.sh': 'true\n' } });
  assert.deepEqual([calls, /paused/i.test(message)], [['a coder', 'a coder'], true]);
});

test.run();
