/**
 * Plays stories of the model until enough runs have been killed. Story N has seed N, and the modes take turns.
 *
 *     npm run soak -- [kills] [seed of the first story] [stories at once]
 */
import { availableParallelism } from 'node:os';
import { packRalph } from '../../tools/pack.js';
import { MODES, playStory } from './model.js';

const KILLS_IN_A_STORY = 25;

const given = process.argv.slice(2).map(Number);
if (given.length > 3 || !given.every((number) => Number.isInteger(number) && number > 0)) {
  console.error('Usage: npm run soak -- [kills] [seed] [stories at once], each a whole number above 0.');
  process.exit(2);
}
const [wanted = 2000, first = 1, atOnce = availableParallelism()] = given;
await packRalph();

const kills = Object.fromEntries(MODES.map((mode) => [mode, 0]));
const total = (): number => Object.values(kills).reduce((sum, count) => sum + count);
const failed: number[] = [];
let next = first;

async function soak(): Promise<void> {
  while (total() < wanted && failed.length < Math.min(wanted, 10)) {
    const seed = next++;
    const mode = MODES[seed % MODES.length];
    await playStory(mode, seed, KILLS_IN_A_STORY).then(
      (count) => (kills[mode] += count),
      ({ message }: Error) => {
        failed.push(seed);
        console.log(`${message}\n"npm run soak -- 1 ${seed} 1" plays it again.\n`);
      },
    );
    if ((seed - first) % 25 === 24) console.log(`${total()} kills so far`);
  }
}

await Promise.all(Array.from({ length: atOnce }, soak));
const byMode = Object.entries(kills)
  .map(([mode, count]) => `${count} ${mode}`)
  .join(', ');
console.log(
  `${total()} kills (${byMode}) in the stories ${first} to ${next - 1}. Failed: ${failed.join(', ') || 'none'}.`,
);
process.exitCode = failed.length > 0 ? 1 : 0;
