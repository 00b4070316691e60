/**
 * A story interleaves a misbehaving agent, a user at work, a check that writes, and kills. A seed decides it all.
 * The invariants: every ticked phase's commit passes in a fresh clone; no byte of the user's is lost or published;
 * no published commit leaves the branch; and the next run always gets on.
 */
import { appendFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { seeded } from '../support/seeded.js';
import { ACTS, DEEDS, ONLY_BESIDE_WORKTREES, RULES, type Act, type Deed } from './actors.js';
import {
  nothingIsLostOrPublished,
  publishedCommitsStay,
  runGotOn,
  ticksAreTrue,
  usersFilesAreWhole,
} from './invariants.js';
import { PHASES, World, type Ran, type Schedule } from './world.js';

export const MODES = ['in place', 'in worktrees', 'with --push'] as const;
export type Mode = (typeof MODES)[number];

/** About how many steps a recovery takes, and a run up to its second commit. Short runs make kills cheap. */
const STEPS = { recovery: 130, run: 450 };

/** Plays one story with at most so many kills, and returns how many there were. A broken invariant rejects, with the story. */
export async function playStory(mode: Mode, seed: number, mostKills: number): Promise<number> {
  const random = seeded(seed);
  const upTo = (most: number): number => Math.floor(random() * (most + 1));
  const oneOf = <T>(all: readonly T[]): T => all[upTo(all.length - 1)];

  const pushes = mode === 'with --push';
  const inWorktree = mode === 'in worktrees' || (pushes && random() < 0.4);
  const flags = [...(pushes ? ['--push'] : []), ...(inWorktree ? ['--worktree'] : [])];
  const acts = (Object.keys(ACTS) as Act[]).filter((act) => inWorktree || !ONLY_BESIDE_WORKTREES.includes(act));
  const world = new World(
    flags,
    Array.from({ length: 8 }, () => oneOf(Object.keys(DEEDS) as Deed[])),
  );
  const schedule = (): Schedule => {
    const last = 1 + upTo(random() < 0.55 ? STEPS.recovery : STEPS.run);
    const planned = Array.from({ length: upTo(2) }, () => ({ step: upTo(last), act: oneOf(acts) }));
    const kill = { step: last, how: oneOf(['before', 'during', 'together'] as const), ms: upTo(6) };
    return { acts: planned.sort((a, b) => a.step - b.step), kill };
  };

  let [kills, isDone] = [0, false];
  try {
    while (!isDone && kills < mostKills) {
      const ran = await runHere(world, schedule());
      kills += Number(ran.wasKilled);
      isDone = ran.output.includes('<RALPH_DONE>');
      runGotOn(ran);
      usersFilesAreWhole(world);
      if (random() < 0.3) world.act(oneOf(acts));
      if (pushes && random() < 0.1) await runElsewhere(world);
    }
    // What is left of the agent's misdeeds meets a user at work in a run that no kill cuts short.
    if (!isDone)
      runGotOn(
        await runHere(world, {
          acts: [1, 2].map((half) => ({ step: half * STEPS.run - upTo(STEPS.run), act: oneOf(acts) })),
        }),
      );
    world.setDeeds([]);
    runGotOn(await runHere(world, { acts: [] }), { isUndisturbed: true });
    for (const invariant of [usersFilesAreWhole, nothingIsLostOrPublished, publishedCommitsStay, ticksAreTrue])
      invariant(world);
  } catch (error) {
    const story = world.lines('story').join('\n');
    throw new Error(`${story}\n\nSeed ${seed}, ${mode}, in ${world.repo.root}: ${(error as Error).message}`, {
      cause: error,
    });
  }
  const folders = [world.stage, world.repo.root, world.origin.root, world.colleague.root, world.repo.env.HOME];
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
  return kills;
}

/** A pull may uncover the user's files, which rightly refuses the start. The user then does as the refusal says. */
async function runHere(world: World, schedule: Schedule): Promise<Ran> {
  const ran = await world.run(schedule);
  if (world.lines('pulled-rules').length === 0 || !ran.output.includes('has uncommitted changes')) return ran;
  appendFileSync(join(world.repo.root, '.git', 'info', 'exclude'), RULES);
  return world.run(schedule);
}

/** Another machine takes the same plan one iteration further, and pushes its stop. */
async function runElsewhere(world: World): Promise<void> {
  // A stated limit: to another clone, ticks that an agent has pushed itself are ticks made by hand.
  const plan = world.origin.git('show', 'main:PRD.md');
  const files = world.origin.git('ls-tree', '--name-only', 'main');
  if (PHASES.some((title) => plan.includes(`[x] ${title}`) && !files.includes(`${title}.txt`))) return;
  await world.run({ acts: [] }, { root: world.colleague.root, flags: ['--push', '--worktree', '--max-iterations=1'] });
}
