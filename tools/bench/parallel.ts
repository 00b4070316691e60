/**
 * Six plans through Nx, one after another in the checkout and then side by side in worktrees, with an agent
 * that sleeps. Exits 1 where the target is missed, the history is not linear or a commit fails its tests.
 *
 *     node --import tsx tools/bench/parallel.ts [--phases=1] [--seconds=30]
 */
import assert from 'node:assert/strict';
import { availableParallelism, cpus, loadavg } from 'node:os';
import { parseArgs } from 'node:util';
import { NX_JSON, NX_VERSION, projectAt, workspaceWith } from '../../e2e/support/nx.js';
import { CLAIM } from '../fixtures/agent.js';
import { failingCommits, worktreesOf } from '../fixtures/lanes.js';
import { packRalph } from '../pack.js';

const MOST_RATIO = 0.4;
const NAMES = ['a', 'b', 'c', 'd', 'e', 'f'];

const { values } = parseArgs({
  options: { phases: { type: 'string', default: '1' }, seconds: { type: 'string', default: '30' } },
});
const phases = Number(values.phases);
const plan = Array.from({ length: phases }, (_, index) => `- [ ] Step ${index + 1}\n`).join('');
const write = 'echo "export const step$RALPH_ITERATION = 1;" >> "libs/$RALPH_PROJECT/src/index.js"';
const agentCommand = `sleep ${Number(values.seconds)}; ${write}; echo "${CLAIM}"`;

await packRalph();
console.log(`${cpus()[0]?.model}, ${availableParallelism()} cores, Node ${process.versions.node}, Nx ${NX_VERSION}`);
const [serial, parallel] = [await secondsFor(1), await secondsFor(NAMES.length)];
console.log(`ratio ${(parallel / serial).toFixed(2)}, target ${MOST_RATIO}`);
process.exitCode = parallel / serial <= MOST_RATIO ? 0 : 1;

async function secondsFor(atOnce: number): Promise<number> {
  const options = { agentCommand, roles: ['coder'], worktree: atOnce > 1 };
  const projects = NAMES.flatMap((name) => [
    ...Object.entries(projectAt(`libs/${name}`, { source: 'export const one = 1;', test: 'assert.ok(it.one);' })),
    [`libs/${name}/PRD.md`, plan] as const,
  ]);
  const ralphsFiles = ['PRD.md', 'progress.*', 'ralph_log.md', 'failure.json', '.ralph/**'];
  const namedInputs = { ...NX_JSON.namedInputs, notRalph: ralphsFiles.map((name) => `!{projectRoot}/${name}`) };
  const workspace = workspaceWith(
    {
      ...Object.fromEntries(projects),
      'nx.json': { ...NX_JSON, namedInputs, plugins: [{ plugin: 'ralph', options }] },
    },
    { ownPackages: true },
  );

  const [began, load] = [performance.now(), loadavg()[0] ?? 0];
  const { exitCode, all } = await workspace.nx(['run-many', '--target=ralph', `--parallel=${atOnce}`]);
  const seconds = (performance.now() - began) / 1000;
  console.log(`--parallel=${atOnce}: ${seconds.toFixed(1)} s, load ${load.toFixed(1)} to ${loadavg()[0]?.toFixed(1)}`);

  assert.equal(exitCode, 0, String(all));
  assert.equal(workspace.subjects().filter((subject) => subject.includes('completed')).length, NAMES.length * phases);
  assert.deepEqual([workspace.git('rev-list', '--merges', 'HEAD'), worktreesOf(workspace)], ['', []]);
  const imports = NAMES.map((name) => `import './libs/${name}/src/index.test.js';`).join(' ');
  assert.deepEqual(failingCommits(workspace, `node --input-type=module -e "${imports}"`), []);
  return seconds;
}
