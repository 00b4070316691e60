import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, lstatSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { folderWith } from '../../tools/fixtures/folder.js';
import { refsHold, textOfRefs } from '../../tools/fixtures/privacy.js';
import { repositoryAt } from '../../tools/fixtures/repository.js';
import { DEBRIS, PRIVATE } from './actors.js';
import { PHASES, type Ran, type World } from './world.js';

/** Holds at every instant, also right after a kill. It starts no process. */
export function usersFilesAreWhole({ stage, repo }: World): void {
  const kept = join(stage, 'kept');
  for (const entry of readdirSync(kept, { recursive: true, withFileTypes: true }).filter((each) => each.isFile())) {
    const path = relative(kept, join(entry.parentPath, entry.name));
    assert.equal(
      repo.has(path) && repo.read(path),
      readFileSync(join(kept, path), 'utf8'),
      `the user's ${path} is lost`,
    );
  }
}

/** What no run may change: HOME but for Ralph's trees, and the settings and hooks of the user's git. */
export function surroundingsOf({ home, repo }: World): Record<string, string> {
  const describe = (path: string): [string, string][] => {
    if (path === join(home, '.cache', 'nx-ralph')) return [];
    const stats = lstatSync(path);
    if (stats.isDirectory()) return readdirSync(path).flatMap((name) => describe(join(path, name)));
    return [[path, `${stats.mode} ${stats.mtimeMs} ${stats.size}`]];
  };
  const inGit = ['config', 'hooks'].map((name) => join(repo.root, '.git', name));
  return Object.fromEntries([home, ...inGit].flatMap(describe));
}

/** Beside a clone, the checkout differs from its branch only by the user's own files, unless a landing was cut short. */
export function checkoutHoldsWhatLanded(world: World): void {
  const { repo, stage, setting } = world;
  if (!setting.inClone || existsSync(join(repo.root, '.git/ralph/trees/main/arrival.json'))) return;
  const args = ['--no-optional-locks', 'status', '--porcelain', '--branch', '--ignored', '--untracked-files=all'];
  const [branch, ...entries] = repo.git(...args).split('\n');
  assert.match(branch, /^## main\b/);
  const foreign = entries.filter((entry) => !existsSync(join(stage, 'kept', entry.slice(3))));
  assert.deepEqual(foreign, [], `the checkout has changed: ${foreign.join(', ')}`);
  for (const path of world.lines('staged'))
    assert.ok(
      entries.some((entry) => entry.startsWith('A') && entry.endsWith(path)),
      'what the user staged is not staged',
    );
}

/** Beside a clone, the user's commits are never taken for the agent's, and none of the agent's reaches the branch. */
export function branchHoldsWhatLanded(world: World): void {
  if (!world.setting.inClone) return;
  const subjects = world.repo.git('log', '--format=%s', 'main').split('\n');
  const gone = world.lines('commits').filter((id) => !subjects.includes(`mine ${id}`));
  assert.deepEqual(gone, [], "a commit of the user's has left the branch");
  assert.ok(!subjects.includes('by the agent'), "a commit of the agent's is on the branch");
  // Another machine may have done every phase.
  const hadMutant = world.repo.read('ralph_log.md').includes('Mutants: 1 tried, 0 survived');
  assert.ok(world.setting.pushes || hadMutant, 'no mutant was tried');
}

/** No byte of the user's is published, and nothing that they committed or an agent wrote is lost. */
export function nothingIsLostOrPublished(world: World): void {
  const { repo, origin, colleague } = world;
  const held = textOfRefs(repo);
  assert.ok(!held.includes(PRIVATE), "a ref holds the user's private bytes");
  assert.ok(!refsHold(origin, PRIVATE), "the remote holds the user's private bytes");
  assert.ok(!held.includes(DEBRIS), 'a ref holds what a mutant wrote');

  // In the checkout, a commit that is made during a run joins the agent's change.
  const subjects = repo.git('log', world.setting.inClone ? '--all' : '--reflog', '--format=%s').split('\n');
  const gone = world
    .lines('commits')
    .filter((id) => !subjects.includes(`mine ${id}`) || !held.includes(`mine ${id}\n`));
  assert.deepEqual(gone, [], "a commit of the user's has vanished");
  const everywhere = Buffer.concat([held, textOfRefs(colleague)]);
  assert.deepEqual(
    world.lines('written').filter((text) => !everywhere.includes(`${text}\n`)),
    [],
    'work is lost',
  );
}

export function publishedCommitsStay(world: World): void {
  const onBranch = new Set(world.repo.git('rev-list', 'main').split('\n'));
  assert.deepEqual(
    world.lines('published').filter((commit) => !onBranch.has(commit)),
    [],
    'a published commit left the branch',
  );
}

/** Each commit of Ralph's holds the work of all that it ticks, and each that finishes a phase passes in a fresh clone. */
export function ticksAreTrue(world: World): void {
  const clone = repositoryAt(folderWith(), world.env);
  clone.git('clone', '-q', '--branch=main', world.repo.root, '.');
  const completed: string[] = [];
  for (const line of clone.git('log', '--reverse', '--grep=^Ralph-Plan: ', '--format=%H %s').split('\n')) {
    clone.git('checkout', '-qf', line.slice(0, 40));
    const unfounded = PHASES.filter(
      (title) => clone.read('PRD.md').includes(`[x] ${title}`) && !clone.has(`${title}.txt`),
    );
    assert.deepEqual(unfounded, [], `${line} ticks what it does not hold`);
    const phase = /completed phase \d - (\w+)/.exec(line)?.[1];
    if (phase) completed.push(phase);
    if (!phase && !line.endsWith('closed the plan')) continue;
    assert.equal(spawnSync('check', { cwd: clone.root, env: clone.env }).status, 0, `${line} fails in a fresh clone`);
    clone.git('clean', '-qfdx');
  }
  assert.deepEqual([...new Set(completed)].sort(), PHASES, 'every phase is completed by Ralph');
}

/** What may stop a run in the checkout: an agent that left the branch or pushed, a pull, and a commit of the user's that crossed another. */
const GOOD_REASONS =
  /The agent switched to a detached head|gained commits while you committed|came in just as Ralph|was rebased while|"(by the agent|theirs \d+)" came onto the branch/;

export function runGotOn({ wasKilled, code, output }: Ran, { mayStop }: { mayStop: boolean }): void {
  if (wasKilled || (mayStop && code === 1 && GOOD_REASONS.test(output))) return;
  assert.ok(code === 0 && output.includes('<RALPH_DONE>'), `the run did not get on: it exited with ${code}`);
}
