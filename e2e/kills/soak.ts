/**
 * Kills runs at random times, and checks after each plan that nothing was lost, repeated or falsely ticked.
 *
 *     npm run soak -- [kills] [seed]
 */
import { availableParallelism } from 'node:os';
import { packRalph } from '../../tools/pack.js';
import { Scenario, seeded } from './scenario.js';

const [wanted = 200, seed = 1] = process.argv.slice(2).map(Number);
const random = seeded(seed);
await packRalph();

const wholeRunMs = (await new Scenario().start()).durationMs;
const total = { kills: 0, plans: 0, failed: 0 };

async function soak(): Promise<void> {
  while (total.kills < wanted) {
    const scenario = new Scenario();
    const times: number[] = [];
    // Each kill after the first may fall into the recovery from the one before.
    while (total.kills < wanted && times.length < 5) {
      const ms = Math.round(random() * wholeRunMs);
      const running = scenario.start();
      const timer = setTimeout(() => total.kills < wanted && running.kill('SIGKILL') && total.kills++, ms);
      const { signal } = await running;
      clearTimeout(timer);
      if (signal !== 'SIGKILL') break;
      times.push(ms);
    }
    total.plans++;
    await scenario.finish().catch((error: Error) => {
      total.failed++;
      console.log(`After kills at ${times.join(', ')} ms in ${scenario.repo.root}:\n${error.message}\n`);
    });
  }
}

await Promise.all(Array.from({ length: availableParallelism() }, soak));
console.log(`${total.kills} kills over ${total.plans} plans, seed ${seed}: ${total.failed} failed`);
process.exitCode = total.failed > 0 ? 1 : 0;
