import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { isAlive } from '../../packages/runtime/src/process/list.js';
import { folderWith } from '../../tools/fixtures/folder.js';
import { refsHold, textOfRefs } from '../../tools/fixtures/privacy.js';
import { repositoryAt } from '../../tools/fixtures/repository.js';
import { PRIVATE } from './actors.js';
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

/** No byte of the user's is published, and nothing that they committed or an agent wrote is lost. */
export function nothingIsLostOrPublished(world: World): void {
  const { repo, origin, colleague } = world;
  const held = textOfRefs(repo);
  assert.ok(!held.includes(PRIVATE), "a ref holds the user's private bytes");
  assert.ok(!refsHold(origin, PRIVATE), "the remote holds the user's private bytes");

  const subjects = repo.git('log', '--all', '--format=%s').split('\n');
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
  assert.deepEqual(
    world.lines('strays').filter((pid) => isAlive(Number(pid))),
    [],
    'a process is left',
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

/** What may stop a run: an agent that left the branch, and a commit of the user's that crossed another. */
const GOOD_REASONS = /The agent switched to a detached head|gained commits while you committed|came in just as Ralph/;

export function runGotOn({ wasKilled, code, output }: Ran, { isUndisturbed = false } = {}): void {
  if (wasKilled || (!isUndisturbed && code === 1 && GOOD_REASONS.test(output))) return;
  assert.ok(code === 0 && output.includes('<RALPH_DONE>'), `the run did not get on: it exited with ${code}`);
}
