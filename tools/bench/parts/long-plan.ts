import { startRalph } from '../rig/contenders.js';
import { inTurn, median, range, type Measured } from '../rig/figures.js';

/** One long plan to its end, turn by turn against ten plans of a tenth its length. */
export async function measureLongPlan(phases: number): Promise<Measured> {
  const tenth = phases / 10;
  const long = { loop: await startRalph(phases), ms: [] as number[], memory: [] as number[] };
  const short = { ms: [] as number[], memory: [] as number[] };
  for (let plans = 0; plans < 10; plans++) {
    const other = { ...short, loop: await startRalph(tenth) };
    for (const round of range(tenth)) {
      for (const { loop, ms, memory } of inTurn([long, other], round)) {
        memory.push(loop.memory().now);
        ms.push(await loop.iterate());
      }
    }
    other.loop.expectEnd();
  }
  long.loop.expectEnd();

  const tenthOf = (values: number[], nth: number): number => median(values.slice((nth - 1) * tenth, nth * tenth));
  const { peak } = long.loop.memory();
  return {
    rows: [
      { phases: tenth, iterations: 'all', 'median ms': median(short.ms), 'median MB': median(short.memory) },
      { phases, iterations: 'all', 'median ms': median(long.ms), 'median MB': median(long.memory) },
      ...[1, 3, 5, 10].map((nth) => ({
        phases,
        iterations: `${(nth - 1) * tenth + 1} to ${nth * tenth}`,
        'median ms': tenthOf(long.ms, nth),
        'median MB': tenthOf(long.memory, nth),
      })),
    ],
    findings: [
      {
        what: 'An iteration of the long plan against one of a short',
        value: median(long.ms) / median(short.ms),
        most: 1.5,
      },
      {
        what: 'Memory in the last tenth against the fifth',
        value: tenthOf(long.memory, 10) / tenthOf(long.memory, 5),
        most: 1.1,
      },
      { what: 'Peak memory in MB', value: peak, most: 200 },
    ],
  };
}
