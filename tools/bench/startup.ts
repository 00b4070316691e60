/** Times the packed program's start against Node's own. Exits 1 where a command takes over 4 times as long. */
import { spawnSync } from 'node:child_process';
import { cpus } from 'node:os';
import { ralphProgram } from '../../e2e/support/ralph.js';
import { repositoryWith } from '../fixtures/repository.js';
import { packRalph } from '../pack.js';

const ROUNDS = 41;
const MOST_TIMES = 4;

await packRalph();
const phases = Array.from({ length: 20 }, (_, n) => `- [${n < 8 ? 'x' : ' '}] Phase ${n + 1}\n  - It works\n`).join('');
const plans = ['shop', 'admin', 'docs'].flatMap((name): [string, string | object][] => [
  [`apps/${name}/PRD.md`, `# ${name}\n\n${phases}`],
  [`apps/${name}/project.json`, { name }],
]);
const { root, env } = repositoryWith({ 'nx.json': {}, ...Object.fromEntries(plans) });

const cases = [
  { name: 'node -e 0', args: ['-e', '0'] },
  { name: 'ralph --help', args: [ralphProgram(), '--help'] },
  { name: 'ralph status', args: [ralphProgram(), 'status'] },
].map((each) => ({ ...each, times: [] as number[] }));

// The commands take turns, so that a busy moment slows them all alike.
for (let round = 0; round < ROUNDS; round++) {
  for (const { name, args, times } of cases) {
    const began = performance.now();
    const { status, stderr } = spawnSync(process.execPath, args, { cwd: root, env });
    if (status !== 0) throw new Error(`${name} failed: ${String(stderr)}`);
    times.push(performance.now() - began);
  }
}

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}, median of ${ROUNDS}`);
const medians = cases.map(({ name, times }) => ({ name, ms: times.sort((a, b) => a - b)[(ROUNDS - 1) / 2] ?? NaN }));
for (const { name, ms } of medians) {
  const ratio = ms / (medians[0]?.ms ?? NaN);
  console.log(`${name.padEnd(14)}${ms.toFixed(0).padStart(5)} ms${ratio.toFixed(1).padStart(6)} ×`);
  if (ratio > MOST_TIMES) process.exitCode = 1;
}
