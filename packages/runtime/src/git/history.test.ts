import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { repositoryAt, repositoryWith, type Repository } from '../../../../tools/fixtures/repository.js';
import { messageOf, phaseName } from '../deliver/messages.js';
import { backlogOf } from '../deliver/remote/catch-up.js';
import { createRedactor } from '../output/redact.js';
import type { Repo } from './git.js';
import { isOfPhase, ofLatestPlan, planCommits, ralphCommits, type RalphCommit } from './history.js';

const since = '2020-01-01T00:00:00Z';
const redact = createRedactor({ POSTGRES_PASSWORD: 'postgres', A_TOKEN: 'swordfish-0123456789' }).text;
const repoOf = ({ root, env }: Repository): Repo => ({
  root,
  env,
  gitDir: join(root, '.git'),
  commonDir: join(root, '.git'),
});

function commit(repo: Repository, message: string, path = 'work.txt'): string {
  repo.write({ [path]: message });
  repo.git('add', '-A');
  repo.git('commit', '-q', '-m', message);
  return repo.git('rev-parse', 'HEAD');
}

function work(plan: string, title: string, format?: string): string {
  const phase = { id: 'phase_1', key: title, title, position: 1, total: 1 };
  const what = `completed ${phaseName(phase)}`;
  return messageOf({ kind: 'work', iteration: 7, what, phase }, { plan, format, redact });
}

test('a plan and a phase whose names hold a secret keep their commits, and the title is redacted', async () => {
  const repo = repositoryWith({ a: '' });
  const message = work('libs/postgres/PRD.md', 'Use postgres', 'feat: {title}');
  assert.match(
    message,
    /^feat: Use \[redacted\]\n[^]*\nRalph-Plan: libs\/postgres\/PRD.md\nRalph-Phase: Use \[redacted\]\n/,
  );
  const sha = commit(repo, message);
  const [found] = await planCommits(repoOf(repo), 'libs/postgres/PRD.md', { since });
  assert.deepEqual([found.sha, found.kind, found.iteration, found.paths], [sha, 'work', 7, ['work.txt']]);
  assert.deepEqual([isOfPhase(found, 'Use postgres'), isOfPhase(found, 'Use anything')], [true, false]);
});

test('no cut leaves the start of a secret in a message', () => {
  for (let length = 40; length < 100; length += 5)
    assert.doesNotMatch(work('PRD.md', `${'x'.repeat(length)} swordfish-0123456789`, 'feat: {title}'), /sword/);
});

test('long paths and titles that start alike share no commits', async () => {
  const repo = repositoryWith({ a: '' });
  const long = 'x'.repeat(90);
  const first = commit(repo, work(`${long}/a/PRD.md`, `${long} one`));
  commit(repo, work(`${long}/b/PRD.md`, `${long} two`));
  for (const most of [undefined, 1]) {
    const found = await planCommits(repoOf(repo), `${long}/a/PRD.md`, { since, most });
    assert.deepEqual(
      found.map((each) => [each.sha, isOfPhase(each, `${long} one`), isOfPhase(each, `${long} two`)]),
      [[first, true, false]],
    );
  }
});

test("the first release's commits are recognised, also those whose trailers it redacted", async () => {
  const repo = repositoryWith({ a: '' });
  const base = repo.git('rev-parse', 'HEAD');
  const plan = 'Ralph-Plan: libs/[redacted]/PRD.md';
  const state = 'libs/postgres/progress.json';
  commit(repo, `Ralph: plan\n\n${plan}`, state);
  commit(repo, `Ralph iter 1: completed phase 1 - Use [redacted]\n\n${plan}\nRalph-Phase: Use [redacted]`, state);
  commit(repo, `Ralph iter 1: stopped - paused\n\n${plan}`, state);
  commit(repo, `chore: x\n\nRalph: closed the plan\n\n${plan}\nRalph-Phase: (closing the plan)`, state);
  commit(repo, 'Ralph: plan');
  assert.deepEqual(
    (await backlogOf(repoOf(repo), 'HEAD', base)).map(({ kind, iteration }) => `${kind} ${iteration}`),
    ['undefined undefined', 'close undefined', 'stop 1', 'work 1', 'plan undefined'],
  );
  const found = await planCommits(repoOf(repo), 'libs/postgres/PRD.md', { since });
  assert.deepEqual(
    found.map((each) => isOfPhase(each, 'Use postgres')),
    [false, false, true, false],
  );
  assert.deepEqual(await planCommits(repoOf(repo), 'libs/checkout/PRD.md', { since }), []);
});

test('only an unborn branch has no commits: a failure of git is an error', async () => {
  const repo = repositoryWith({ a: '' });
  const unborn = repositoryAt(folderWith(), repo.env);
  unborn.git('init', '-q');
  assert.deepEqual(await ralphCommits(repoOf(unborn), since), []);

  const lost = commit(repo, 'One');
  commit(repo, 'Two');
  rmSync(join(repo.root, '.git/objects', lost.slice(0, 2), lost.slice(2)), { force: true });
  await assert.rejects(ralphCommits(repoOf(repo), since), /git log failed/);
  await assert.rejects(planCommits(repoOf(repo), 'PRD.md', { since }), /git log failed/);
  await assert.rejects(backlogOf(repoOf(repo), 'HEAD', undefined), /git log failed/);
});

test("an earlier plan's commits end at its finish, at the removal of its log, or where the numbers start again", () => {
  const kept = (...newestFirst: string[]) => {
    const commits = newestFirst.map((each) => {
      const [kind, iteration, ...paths] = each.split(' ');
      return { kind, iteration: Number(iteration), paths } as RalphCommit;
    });
    return ofLatestPlan(commits).length;
  };
  assert.equal(kept('work 1', 'finish 2', 'work 1'), 1);
  assert.equal(kept('plan 0 PRD.md ralph_log.md', 'stop 2', 'work 1'), 1);
  assert.equal(kept('work 1', 'close 2', 'work 1'), 1);
  assert.equal(kept('work 3', 'plan 2 PRD.md', 'close 2', 'work 1'), 4, 'a plan that was reopened');
  assert.equal(kept('plan 0 progress.json', 'work 1'), 2, 'a plan that has lost its progress.json');
});

test.run();
