import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { test } from 'uvu';
import { scriptedAgent } from '../../tools/fixtures/agent.js';
import { folderWith } from '../../tools/fixtures/folder.js';
import type { Repository } from '../../tools/fixtures/repository.js';
import { ralphProgram } from '../support/ralph.js';
import { cloneOf, homeOf, releases, releasesWith, restore, STORED } from './archive.js';
import { corrected, withoutBareRefusals } from './corrections.js';
import { assertHolds, factsOf, marksIn, start, succeed, type Facts, type Told } from './facts.js';
import { AGENT, CARRIED, CHECK, CHECKPOINT, NO_MODEL, PROMPT, SCENES } from './scenes.js';

const program = ralphProgram();

/** The phases that each stored plan has left to do. */
const OPEN: Record<string, string[]> = {
  closed: [],
  paused: ['phase_2'],
  'killed-in-place': ['phase_2', 'phase_3'],
  'killed-in-worktree': ['phase_2', 'phase_3'],
  'numbered-titles': ['Task 2', 'Task 3'],
};

for (const release of releases()) {
  const open = (name: string): Repository => restore(release, name);
  const toldOf = (name: string): Told =>
    corrected(`${release} ${name}`, JSON.parse(readFileSync(join(STORED, release, name, 'facts.json'), 'utf8')));

  for (const name of Object.keys(SCENES).filter((scene) => releasesWith(scene).includes(release))) {
    test(`${release} ${name}: status, attempts, report and log tell all that the release told`, async () => {
      const [repo, told] = [open(name), toldOf(name)];
      assertHolds(await factsOf(program, repo), told.inPlace, 'facts');
      await Promise.all(
        Object.entries(told.log).map(async ([iteration, marks]) => {
          const shown = await marksIn(program, repo, iteration);
          const lost = marks.filter((mark) => !shown.includes(mark));
          assert.deepEqual(lost, [], `the log of iteration ${iteration} lost ${lost.join(', ')}`);
        }),
      );
    });
  }

  for (const [name, phases] of Object.entries(OPEN)) {
    test(`${release} ${name}: a run goes on to the end, and keeps the past`, async () => {
      const repo = open(name);
      await finish(repo, toldOf(name).inPlace, phases, name === 'killed-in-worktree' ? ['--worktree'] : []);
      assert.equal(repo.git('worktree', 'list').split('\n').length, 1);
      if (phases.length === 0) return;

      const refs = repo.git('for-each-ref', '--format=%(refname)', 'refs/ralph/attempts').split('\n').filter(Boolean);
      const holders = ['HEAD', ...refs].filter((ref) => repo.git('ls-tree', ref, 'unsaved.txt') !== '');
      // A parked attempt goes back to the agent, and a killed one is at least kept.
      assert.ok(name.startsWith('killed') ? holders.length > 0 : holders.includes('HEAD'), 'unaccepted work is lost');
    });

    test(`${release} ${name}: a fresh clone tells what was committed, and goes on to the end`, async () => {
      const [clone, { inClone }] = [cloneOf(open(name)), toldOf(name)];
      assertHolds(await factsOf(program, clone), inClone, 'facts');
      await finish(clone, inClone, phases);
    });
  }

  test(`${release} paused: a run calls no agent until the plan is resumed`, async () => {
    const agent = scriptedAgent([{}]);
    await succeed(program, open('paused'), ['run', `--agent-command=${agent.command}`, CHECK]);
    assert.deepEqual(agent.calls(), []);
  });

  test(`${release} checkpoint: resume goes on with the prompt, options, counters and carried context`, async () => {
    const repo = open('checkpoint');
    const say = '<promise>all French</promise>';
    const agent = scriptedAgent([
      { write: { broken: '' }, say },
      { write: { broken: null }, say },
    ]);
    const flags = [`--checkpoint-file=${join(homeOf(repo), CHECKPOINT)}`, `--agent-command=${agent.command}`];
    const { exitCode, all } = await start(program, repo, ['resume', ...flags, '--max-iterations=5']);
    assert.equal(exitCode, 0, all);

    const calls = agent.calls();
    assert.deepEqual(
      calls.map(({ env }) => env.RALPH_ITERATION),
      ['3', '4'],
    );
    for (const text of [PROMPT, CARRIED]) assert.ok(calls[0]?.prompt.includes(text), text);
    assert.equal(repo.read('menu.txt'), 'la carte\n');
  });
}

for (const release of releasesWith('finished')) {
  test(`${release} finished: a new plan starts afresh, and the archive and the lessons stay`, async () => {
    const repo = restore(release, 'finished');
    const [archive = ''] = repo.git('ls-files', '.ralph/archive').split('\n');
    const archived = repo.read(archive);
    repo.commit('Plan again', { 'PRD.md': '# Depot\n\n- [ ] Stock\n' });
    await succeed(program, repo, ['run', `--agent-command=${AGENT}`, '--roles=coder', CHECK]);

    const { status } = await factsOf(program, repo);
    assertHolds(status, [{ state: 'closed', iteration: 1, phases: [{ done: true }] }], 'status');
    assert.equal(repo.read(archive), archived);
    assert.match(repo.read('progress.txt'), /Keep the cart in its own file/);
  });

  test(`${release} finished: what its calls cost counts against the daily budget`, async () => {
    const repo = restore(release, 'finished');
    // Only the calls of the last day count, so these are moved to now.
    const [ledger] = readdirSync(join(repo.root, '.git/ralph/spending'));
    const calls = repo.read(`.git/ralph/spending/${ledger}`).replace(/"at":\d+/g, `"at":${Date.now()}`);
    repo.write({ [`.git/ralph/spending/${ledger}`]: null });
    repo.write({ [`.git/ralph/spending/${new Date().toISOString().slice(0, 10)}.jsonl`]: calls });
    repo.commit('Plan again', { 'PRD.md': '# Depot\n\n- [ ] Stock\n' });

    const bin = folderWith({ claude: '#!/bin/sh\nexit 1\n' });
    const env = { ...repo.env, ...NO_MODEL, PATH: `${bin}${delimiter}${repo.env.PATH}` };
    const { all } = await start(program, { ...repo, env }, ['run', '--agent=claude', CHECK, '--max-daily-cost=0.5']);
    assert.match(all, /\$0\.75/);
  });
}

async function finish(repo: Repository, before: Facts, phases: string[], flags: string[] = []): Promise<void> {
  const head = repo.git('rev-parse', 'HEAD');
  const texts = ['ralph_log.md', 'progress.txt'].map((path) => [path, withoutBareRefusals(repo.read(path))] as const);
  if (before.status[0]?.isPaused) await succeed(program, repo, ['resume']);
  await succeed(program, repo, ['run', `--agent-command=${AGENT}`, '--roles=coder,architect', CHECK, ...flags]);

  assert.equal(repo.git('status', '--porcelain'), '');
  assert.equal(repo.git('merge-base', head, 'HEAD'), head);
  assert.deepEqual(
    repo.git('ls-files', '*.done').match(/.+(?=\.done)/g) ?? [],
    phases,
    'only open phases are worked on',
  );
  for (const [path, text] of texts)
    assert.ok(withoutBareRefusals(repo.read(path)).includes(text), `${path} lost its earlier text`);

  const { status, report, warnings } = await factsOf(program, repo);
  assert.deepEqual(warnings, []);
  assertHolds(status, [{ state: 'closed', verified: true, interrupted: false }], 'status');
  assert.ok((status[0]?.usage?.costUsd ?? 0) >= (before.status[0]?.usage?.costUsd ?? 0), 'the cost so far is lost');
  for (const [index, { id, iterations }] of (before.status[0]?.phases ?? []).entries()) {
    const now = status[0]?.phases[index];
    assert.ok(now?.done && now.iterations >= iterations + Number(phases.includes(id)), `${id} lost its history`);
  }

  const earlier = before.report[0]?.iterations ?? [];
  const iterations = report[0]?.iterations ?? [];
  assertHolds(iterations.slice(0, earlier.length), earlier, 'iterations');
  assert.deepEqual(
    iterations.map(({ iteration }) => iteration),
    iterations.map((_, index) => index + 1),
  );
}

test.run();
