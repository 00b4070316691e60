import type { Files } from '../../fixtures/folder.js';
import { startBareLoop, startRalph, startRalphTui } from '../rig/contenders.js';
import { inTurn, median, range, type Measured } from '../rig/figures.js';

const LOOPS = {
  'bare loop': startBareLoop,
  Ralph: startRalph,
  'Ralph with a check': (phases: number, files: Files) => startRalph(phases, files, '--verify-cmd=true'),
  'ralph-tui': startRalphTui,
};

export interface Trial {
  files: number;
  iterations: number;
  /** Whether ralph-tui takes part. Its first use installs it and Bun. */
  peer: boolean;
}

/** Ralph's own time for an iteration, without the sandbox, against loops that guard nothing. */
export async function measureOverhead({ files, iterations, peer }: Trial): Promise<Measured> {
  const tracked = sources(files);
  const entries = [];
  for (const [name, start] of Object.entries(LOOPS)) {
    if (peer || name !== 'ralph-tui')
      entries.push({ name, loop: await start(iterations, tracked), ms: [] as number[] });
  }
  for (const round of range(iterations)) {
    for (const { loop, ms } of inTurn(entries, round)) ms.push(await loop.iterate());
  }
  for (const { loop } of entries) loop.expectEnd();

  const [bare = NaN, ralph = NaN, checking = NaN, tui] = entries.map(({ ms }) => median(ms));
  return {
    rows: entries.map(({ name, loop, ms }) => ({
      files,
      loop: name,
      'median ms': median(ms),
      'start ms': loop.opening,
      'peak MB': loop.memory().peak,
    })),
    findings: [
      { what: 'Ralph against the bare loop', value: ralph / bare, most: 10 },
      { what: 'Ralph with a check that does nothing against the bare loop', value: checking / bare, most: 10 },
      ...(tui === undefined ? [] : [{ what: 'Ralph against ralph-tui', value: ralph / tui }]),
    ],
  };
}

/** Ten files to a folder, and a hundred folders to a package. */
function sources(files: number): Files {
  const pathOf = (n: number): string => `packages/p${Math.floor(n / 1000)}/m${Math.floor(n / 10) % 100}/f${n % 10}.js`;
  return Object.fromEntries(range(files).map((n) => [pathOf(n), `export const value = ${n};\n`]));
}
