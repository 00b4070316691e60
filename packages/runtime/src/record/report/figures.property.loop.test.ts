import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { APPROVE, CLAIM, REJECT, scriptedAgent, type Step } from '../../../../../tools/fixtures/agent.js';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import { plannedRepository, runIn } from '../../../../../tools/fixtures/loop.js';
import { repositoryAt, type Repository } from '../../../../../tools/fixtures/repository.js';
import { findWorkspace } from '../../workspace/workspace.js';
import type { PlanReport } from './data.js';
import { gather } from './gather.js';

const TITLES = ['Cart', 'Tax', 'Pay', 'Ship'];
const FILES = ['a.txt', 'b c.txt', 'dir/ü.txt'];
const WORK = ['--', '*.txt', ':!progress.txt'];

const text = fc.array(fc.constantFrom('one\n', 'two\n', '++ x\n', '-- y\n', 'diff --git a b\n'), { maxLength: 5 });
const step = fc
  .record({
    file: fc.constantFrom(...FILES),
    lines: text,
    does: fc.constantFrom('claim', 'claim', 'progress', 'progress', 'break', 'delete'),
  })
  .map(({ file, lines, does }): Step => ({
    write: { [file]: does === 'delete' ? null : lines.join(''), broken: does === 'break' ? 'x' : null },
    say: does === 'progress' || does === 'delete' ? `More on ${file}${lines.length}.` : CLAIM,
  }));
const night = fc.record({
  steps: fc.array(step, { minLength: 7, maxLength: 7 }),
  verdicts: fc.array(fc.constantFrom(APPROVE, APPROVE, `No.\nNot yet.\n${REJECT}`), { minLength: 3, maxLength: 3 }),
  firstRun: fc.integer({ min: 1, max: 4 }),
  usersFile: fc.constantFrom(...FILES, 'other.txt'),
  ticksByHand: fc.boolean(),
});

const planIn = async ({ root, env }: Repository) => (await gather(findWorkspace({ cwd: root, env }), env)).plans[0];

function linesIn(numstat: string) {
  const rows = numstat.split('\n').filter(Boolean);
  return [0, 1].map((column) => rows.reduce((sum, row) => sum + Number(row.split('\t')[column]), 0));
}

function assertAgreesWithGit(repo: Repository, { phases, iterations }: PlanReport) {
  const log = repo.read('ralph_log.md');
  const outcomes = [...log.matchAll(/^- Outcome: (\w+)/gm)].map(([, outcome]) => outcome);
  assert.deepEqual(
    iterations.map(({ result }) => result),
    outcomes,
  );
  assert.equal(phases.filter(({ done }) => done).length, repo.read('PRD.md').split('[x]').length - 1);
  assert.equal(
    phases.filter(({ done, byHand }) => done && !byHand).length,
    outcomes.filter((each) => each === 'completed').length,
  );

  for (const { title, commits, diff } of phases) {
    const shas = repo
      .git('log', '--reverse', '--format=%h', '--abbrev=7', `--grep=^Ralph-Phase: ${title}$`)
      .split('\n')
      .filter(Boolean);
    assert.deepEqual(
      commits.map(({ sha }) => sha),
      shas,
    );
    if (!diff) {
      assert.deepEqual(shas, []);
      continue;
    }
    const touched = FILES.filter((file) => repo.git('show', '--format=', '--name-only', ...shas, '--', file) !== '');
    const range = `${shas[0]}^..${shas.at(-1)}`;
    const isDisturbed =
      touched.length > 0 && repo.git('log', '--format=%s', range, '--', ...touched).includes('by the user');
    const numstat = isDisturbed
      ? repo.git('show', '--format=', '--numstat', ...shas, ...WORK)
      : repo.git('diff', '--numstat', range, '--', 'none', ...touched);
    assert.deepEqual([diff.additions, diff.deletions], linesIn(numstat), title);
    for (const { patch, additions, deletions } of diff.shown)
      assert.deepEqual(
        [/^\+/gm, /^-/gm].map((sign) => patch.match(sign)?.length ?? 0),
        [additions, deletions],
      );
  }
}

/** All that a clone is promised. */
function withoutOutput({ phases, iterations, standing, label }: PlanReport) {
  return {
    ...{ standing, label },
    phases: phases.map(({ ms, ...phase }) => phase),
    iterations: iterations.map(({ iteration, position, result, checks, change, commit, refusals }) => [
      ...[iteration, position, result, checks, change, commit],
      refusals.map(({ message }) => message),
    ]),
  };
}

test("the report's figures agree with git and the log, where it ran and in a clone", async () => {
  const property = fc.asyncProperty(night, async ({ steps, verdicts, firstRun, usersFile, ticksByHand }) => {
    const repo = plannedRepository(TITLES, { 'a.txt': 'one\ntwo\n' });
    const agent = scriptedAgent({ coder: steps, reviewer: verdicts.map((say) => ({ say })) });
    const options = { roles: ['coder', 'reviewer'] as ('coder' | 'reviewer')[], proof: 'off' as const };
    await runIn(repo, agent, { ...options, maxIterations: firstRun });
    const plan = ticksByHand ? repo.read('PRD.md').replace('[ ] Ship', '[x] Ship') : repo.read('PRD.md');
    repo.commit('by the user', { [usersFile]: 'mine\n', 'PRD.md': plan });
    await runIn(repo, agent, { ...options, maxIterations: steps.length - firstRun });

    const clone = repositoryAt(folderWith(), repo.env);
    repo.git('clone', '-q', '.', clone.root);
    const [here, there] = await Promise.all([planIn(repo), planIn(clone)]);
    assertAgreesWithGit(repo, here);
    assert.deepEqual(withoutOutput(there), withoutOutput(here));
  });
  await fc.assert(property, { seed: 18, numRuns: Number(process.env.PROPERTY_RUNS ?? 5), endOnFailure: true });
});

test.run();
