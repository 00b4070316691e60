/**
 * A story interleaves a misbehaving agent, a user at work, a check that writes, and kills. A seed decides it all.
 * The invariants: every ticked phase's commit passes in a fresh clone; no byte of the user's is lost or published;
 * no published commit leaves the branch; and the next run always gets on.
 */
import { rmSync } from 'node:fs';
import { seeded } from '../support/seeded.js';
import { ACTS, DEEDS, ONLY_BESIDE_WORKTREES, type Act, type Deed } from './actors.js';
import {
  nothingIsLostOrPublished,
  publishedCommitsStay,
  runGotOn,
  ticksAreTrue,
  usersFilesAreWhole,
} from './invariants.js';
import { World, type Schedule } from './world.js';

export const MODES = ['in place', 'in worktrees', 'with --push'] as const;
export type Mode = (typeof MODES)[number];

/** About as many steps as a recovery and one iteration take. A run that lived longer would make each kill cost more. */
const STEPS = 330;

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
  const schedule = (): Schedule => ({
    acts: Array.from({ length: upTo(2) }, () => ({ step: upTo(STEPS), act: oneOf(acts) })).sort(
      (a, b) => a.step - b.step,
    ),
    kill: { step: 1 + upTo(STEPS), how: oneOf(['before', 'during', 'together'] as const), ms: upTo(6) },
  });

  let kills = 0;
  try {
    for (let isDone = false; !isDone && kills < mostKills;) {
      const ran = await world.run(schedule());
      kills += Number(ran.wasKilled);
      isDone = ran.output.includes('<RALPH_DONE>');
      runGotOn(ran);
      usersFilesAreWhole(world);
      if (random() < 0.3) world.act(oneOf(acts));
      if (pushes && random() < 0.1) await runElsewhere(world);
    }
    world.setDeeds([]);
    runGotOn(await world.run({ acts: [] }), { isUndisturbed: true });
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

/** Another machine takes the same plan one iteration further, and pushes its stop. */
async function runElsewhere(world: World): Promise<void> {
  await world.run({ acts: [] }, { root: world.colleague.root, flags: ['--push', '--worktree', '--max-iterations=1'] });
}
