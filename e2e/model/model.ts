/**
 * A story interleaves a misbehaving agent, a user at work, a check that writes, mutants that delete, kills and power
 * cuts. A seed decides it all. The invariants: every ticked phase's commit passes in a fresh clone; no byte of the
 * user's is lost or published; the checkout and HOME change only by what landed; no published commit leaves the branch;
 * and the next run always gets on.
 */
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { appendFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { hasSandbox } from '../../tools/fixtures/sandbox.js';
import { seeded } from '../support/seeded.js';
import { ACTS, DEEDS, ONLY_WITH_CLONES, RULES, type Act, type Deed } from './actors.js';
import {
  branchHoldsWhatLanded,
  checkoutHoldsWhatLanded,
  nothingIsLostOrPublished,
  publishedCommitsStay,
  runGotOn,
  surroundingsOf,
  ticksAreTrue,
  usersFilesAreWhole,
} from './invariants.js';
import { DEATHS, PHASES, World, type Ran, type Schedule } from './world.js';

export type Mode = 'by default' | 'with --no-sandbox' | 'with --no-worktree' | 'with --push';
const MAIN: Mode = hasSandbox() ? 'by default' : 'with --no-sandbox';
/** In the order in which they take turns. */
export const MODES: Mode[] = [MAIN, 'with --no-worktree', MAIN, 'with --push', MAIN, 'with --no-sandbox'];

/** About how many steps a recovery takes, a run up to its first commit, and a landing. Short runs make kills cheap. */
const STEPS = { recovery: 130, run: 380, landing: 30 };

/** Plays one story with at most so many kills, and returns how many there were. A broken invariant rejects, with the story. */
export async function playStory(mode: Mode, seed: number, mostKills: number): Promise<number> {
  const random = seeded(seed);
  const upTo = (most: number): number => Math.floor(random() * (most + 1));
  const oneOf = <T>(all: readonly T[]): T => all[upTo(all.length - 1)];

  const pushes = mode === 'with --push';
  const inClone = mode !== 'with --no-worktree' && (!pushes || random() < 0.6);
  const among = <T extends Act | Deed>(table: Record<T, string>): T[] =>
    (Object.keys(table) as T[]).filter((each) => inClone || !ONLY_WITH_CLONES.includes(each));
  const acts = among(ACTS);
  const world = new World(
    { inClone, pushes, inSandbox: mode === 'by default' },
    Array.from({ length: 8 }, () => oneOf(among(DEEDS))),
  );
  const surroundings = surroundingsOf(world);
  const play = async (schedule: Schedule, mayStop = !inClone || pushes): Promise<Ran> => {
    const ran = await runHere(world, schedule);
    runGotOn(ran, { mayStop });
    usersFilesAreWhole(world);
    checkoutHoldsWhatLanded(world);
    assert.deepEqual(surroundingsOf(world), surroundings);
    return ran;
  };
  const schedule = (): Schedule => {
    const fromLanding = random() < 0.15;
    const last = 1 + upTo(fromLanding ? STEPS.landing : random() < 0.6 ? STEPS.recovery : STEPS.run);
    const planned = Array.from({ length: upTo(2) }, () => ({ step: upTo(last), act: oneOf(acts) }));
    const kill = { step: last, how: oneOf(DEATHS), ms: upTo(random() < 0.8 ? 6 : 100) };
    return { acts: planned.sort((a, b) => a.step - b.step), kill, fromLanding };
  };

  let [kills, isDone] = [0, false];
  try {
    while (!isDone && kills < mostKills) {
      const ran = await play(schedule());
      kills += Number(ran.wasKilled);
      isDone = ran.output.includes('<RALPH_DONE>');
      if (random() < 0.3) world.act(oneOf(acts));
      if (pushes && random() < 0.1) await runElsewhere(world);
    }
    // What is left of the agent's misdeeds meets a user at work in a run that no kill cuts short.
    if (!isDone)
      await play({ acts: [1, 2].map((half) => ({ step: half * STEPS.run - upTo(STEPS.run), act: oneOf(acts) })) });
    world.setDeeds([]);
    await play({ acts: [] }, false);
    for (const invariant of [nothingIsLostOrPublished, publishedCommitsStay, branchHoldsWhatLanded, ticksAreTrue])
      invariant(world);
    assert.deepEqual(await world.processes(), [], 'a process is left');
  } catch (error) {
    await world.endProcesses();
    const story = world.lines('story').join('\n');
    throw new Error(`${story}\n\nSeed ${seed}, ${mode}, in ${world.repo.root}: ${(error as Error).message}`, {
      cause: error,
    });
  }
  const folders = [world.stage, world.repo.root, world.origin.root, world.colleague.root, world.home];
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
  return kills;
}

/** Unpushed commits, and files that a pull has uncovered, rightly refuse the start. The user does as the refusal says. */
async function runHere(world: World, schedule: Schedule, isRetry = false): Promise<Ran> {
  const ran = await world.run(schedule);
  if (ran.output.includes('would publish commits')) {
    // Where a colleague was quicker, the next run catches up first.
    const { status } = spawnSync('git', ['push', '-q', 'origin', 'main'], {
      cwd: world.repo.root,
      env: world.repo.env,
    });
    if (ran.wasKilled || (status !== 0 && schedule.acts.length === 0)) return ran;
    return runHere(world, { ...schedule, acts: [] }, isRetry);
  }
  if (isRetry || world.lines('pulled-rules').length === 0 || !ran.output.includes('has uncommitted changes'))
    return ran;
  appendFileSync(join(world.repo.root, '.git', 'info', 'exclude'), RULES);
  return runHere(world, schedule, true);
}

/** Another machine takes the same plan one iteration further, and pushes its stop. */
async function runElsewhere(world: World): Promise<void> {
  // A stated limit: to another clone, ticks that an agent has pushed itself are ticks made by hand.
  const plan = world.origin.git('show', 'main:PRD.md');
  const files = world.origin.git('ls-tree', '--name-only', 'main');
  if (PHASES.some((title) => plan.includes(`[x] ${title}`) && !files.includes(`${title}.txt`))) return;
  await world.run(
    { acts: [] },
    { root: world.colleague.root, flags: ['--push', '--no-sandbox', '--max-iterations=1'] },
  );
}
