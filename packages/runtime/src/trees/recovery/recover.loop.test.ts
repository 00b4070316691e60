import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readdirSync, rmSync, truncateSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { test } from 'uvu';
import { scriptedAgent } from '../../../../../tools/fixtures/agent.js';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import { attemptsIn, plannedRepository, runIn } from '../../../../../tools/fixtures/loop.js';
import { refsHold } from '../../../../../tools/fixtures/privacy.js';
import type { Repository } from '../../../../../tools/fixtures/repository.js';
import { treesHomeOf } from '../../record/local/folders.js';

const START = { 'cart.txt': 'old\n', 'tests/expected.txt': 'old\n', 'notes.txt': 'shared\n', 'README.md': 'A shop.\n' };
const WORK = { 'cart.txt': 'new\n', 'tax.txt': 'new\n', 'tests/expected.txt': 'new\n' };
const MINE = { 'notes.txt': 'PRIVATE\n', 'draft.txt': 'PRIVATE\n' };
const CHECK = 'cmp -s cart.txt tests/expected.txt';
const KILL = 'kill -9 $RUN';
/** Only the second experiment has the new expectation on the old source. */
const KILLS_IN_EXPERIMENT = `if grep -q old cart.txt && grep -q new tests/expected.txt; then ${KILL}; fi; ${CHECK}`;

/** A plan whose run was killed in a process of its own, beside uncommitted work of the user's. */
function killed({ run = 'true', check = CHECK, git = '' }): Repository {
  const repo = plannedRepository(['Cart'], START);
  repo.write(MINE);
  const bin = folderWith(git ? { git: `#!/bin/sh\nPATH=\${PATH#*:}\n${git}\nexec git "$@"\n` } : {});
  const env = { ...repo.env, PATH: `${bin}:${repo.env.PATH}` };
  const options = { agentCommand: scriptedAgent([{ write: WORK, run }]).command, roles: ['coder'], verifyCmd: [check] };
  const code = `import { run } from '${new URL('../../run/run.ts', import.meta.url).href}';
    await run({ ...${JSON.stringify({ cwd: repo.root, options })}, env: { ...${JSON.stringify(env)}, RUN: String(process.pid) } });`;
  const cwd = fileURLToPath(new URL('.', import.meta.url));
  const ended = spawnSync(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', code], { cwd });
  assert.equal(ended.signal, 'SIGKILL', String(ended.stderr));
  return repo;
}

/** Its agent writes nothing by default, so that the work can only be the killed run's. Returns the notices. */
async function finish(repo: Repository, write = {}): Promise<string> {
  const { outcome, message, notices } = await runIn(repo, scriptedAgent([{ write }]), { verifyCmd: [CHECK] });
  assert.equal(outcome, 'done', message);
  const expected = { ...START, ...WORK, ...MINE };
  assert.deepEqual(Object.keys(expected).map(repo.read), Object.values(expected));
  assert.deepEqual(
    [repo.git('status', '--porcelain'), refsHold(repo, 'PRIVATE')],
    ['M notes.txt\n?? draft.txt', false],
  );
  return notices;
}

const slotOf = (repo: Repository, name: string) => join(treesHomeOf(repo), '1', name);

function filesUnder(folder: string): string[] {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  return entries.flatMap((entry) => (entry.isFile() ? join(entry.parentPath, entry.name) : []));
}

test('after a kill during an experiment, the next run picks up the attempt, and not the experiment', async () => {
  const repo = killed({ check: KILLS_IN_EXPERIMENT });
  assert.equal(repo.git('status', '--porcelain'), 'M notes.txt\n?? draft.txt');
  await finish(repo);
  assert.deepEqual(
    attemptsIn(repo).map((ref) => repo.git('show', `${ref}:cart.txt`)),
    ['new'],
  );
});

test("a power cut that empties all but the journal and the agent's work costs nothing, and lands no empty file", async () => {
  const repo = killed({ run: KILL });
  const work = slotOf(repo, join('work', basename(repo.root)));
  const spared = [...Object.keys(WORK).map((path) => join(work, path)), slotOf(repo, 'slot.json')];
  for (const path of [treesHomeOf(repo), join(repo.root, '.git/ralph')].flatMap(filesUnder))
    if (!spared.includes(path) && !path.endsWith('lanes/1.json')) truncateSync(path);
  assert.match(await finish(repo), /Picked up the attempt/);
});

test('the run of another plan leaves a killed clone alone', async () => {
  const repo = killed({ run: KILL });
  repo.write({ 'other/PRD.md': '- [ ] Other\n' });
  const other = await runIn(repo, scriptedAgent([{ write: { b: '1' } }]), { plan: 'other/PRD.md' });
  assert.deepEqual([other.outcome, repo.has('tax.txt')], ['done', false]);
  await finish(repo);
});

test('where the trees have been deleted since the kill, the phase starts afresh', async () => {
  const repo = killed({ run: KILL });
  rmSync(treesHomeOf(repo), { recursive: true });
  assert.match(await finish(repo, WORK), /It left no unsaved work/);
});

test('a journal that cannot be read is reported, and the run goes on', async () => {
  const repo = killed({ run: KILL });
  for (const path of filesUnder(join(repo.root, '.git/ralph'))) truncateSync(path, 10);
  assert.match(await finish(repo, WORK), /its journal .* cannot be read/);
});

test('files that a power cut emptied as they landed are written again', async () => {
  const repo = killed({ git: `case "$*" in *--ff-only*) git "$@"; : > PRD.md; : > cart.txt; ${KILL}; exit;; esac` });
  await finish(repo);
  assert.equal(repo.subjects().filter((subject) => subject.includes('completed phase 1')).length, 1);
});

test('half a landing is taken back, also once the user has committed since', async () => {
  const half = "sed 's/\\[ \\]/[x]/' PRD.md > .git/ticked; cat .git/ticked > PRD.md";
  const repo = killed({ git: `case "$*" in *--ff-only*) ${half}; ${KILL}; exit;; esac` });
  repo.git('commit', '-q', '--allow-empty', '-m', 'mine');
  await finish(repo);
  assert.match(repo.git('log', '--format=%s', '-S[x]', '--', 'PRD.md'), /^Ralph iter \d+: completed phase 1 - Cart$/);
});

test.run();
