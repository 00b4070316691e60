/** Times a check that does nothing, inside the sandbox and outside. Exits 1 where the sandbox adds over 0.3 s. */
import { spawnSync } from 'node:child_process';
import { loadavg } from 'node:os';
import { installRalph } from '../../e2e/support/install.js';
import type { RalphEvent } from '../../packages/runtime/src/events.js';
import { writeFiles } from '../fixtures/folder.js';
import { repositoryWith } from '../fixtures/repository.js';
import { packRalph } from '../pack.js';
import { inTurn, median, range } from './rig/figures.js';
import { describeMachine } from './rig/results.js';

const [ROUNDS, CHECKS, MOST_MS] = [3, 15, 300];

await packRalph();
// Ralph lies in the tree, as it does for most users, so each of its packages costs a mount.
const { root, env } = repositoryWith({ '.gitignore': 'node_modules\n', 'package.json': {} });
installRalph(root);
const homes = ['.ssh', '.aws', '.gnupg', '.docker', '.config/gh', '.mozilla', '.claude', '.codex'];
writeFiles(env.HOME ?? '', Object.fromEntries(homes.map((folder) => [`${folder}/file`, ''])));

const checks = range(CHECKS).map((n) => `--verify-cmd=true ${n}`);
const cases = ['--no-sandbox', '--sandbox'].map((flag) => ({ flag, times: [] as number[] }));
for (const round of range(ROUNDS)) {
  for (const { flag, times } of inTurn(cases, round)) {
    const agent = `--agent-command=date +%N > a; echo "<promise>I'm special!</promise>"`;
    const args = ['node_modules/ralph/dist/ralph.js', 'run', 'Work', '--json', flag, agent, ...checks];
    const { status, stdout } = spawnSync(process.execPath, args, { cwd: root, env, encoding: 'utf8' });
    if (status !== 0) throw new Error(`The run with ${flag} failed: ${stdout}`);
    for (const line of stdout.trim().split('\n')) {
      const { event } = JSON.parse(line) as { event: RalphEvent };
      if (event.type === 'iteration_end') times.push(...event.checks.map(({ ms }) => ms));
    }
  }
}

const [outside = NaN, inside = NaN] = cases.map(({ times }) => median(times));
console.log(`${describeMachine()}; load ${loadavg()[0]?.toFixed(1)}; median of ${cases[0]?.times.length}`);
console.log(`outside ${outside} ms, inside ${inside} ms: ${inside - outside} ms more (at most ${MOST_MS})`);
if (!(inside - outside <= MOST_MS)) process.exitCode = 1;
