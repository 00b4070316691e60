/**
 * Runs the benchmark, which docs/performance.md describes. Exits 1 where a target is missed. Linux only.
 *
 *     npm run bench                    every part
 *     npm run bench -- --quick         small sizes, with no peer and no verdict
 *     npm run bench -- checks graph    the parts whose name starts with one of these words
 *     npm run bench -- startup         one of the small benchmarks beside this file
 */
import { spawnSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { loadavg } from 'node:os';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { packRalph, PROJECT_ROOT } from '../pack.js';
import { measureCampaign, measureLanes } from './parts/campaign.js';
import { measureChecks, type Row } from './parts/checks.js';
import { measureCodemod, measureOwners } from './parts/codemod.js';
import { measureFirstCall } from './parts/first-call.js';
import { measureGraph } from './parts/graph.js';
import { measureLongPlan } from './parts/long-plan.js';
import { measureOverhead } from './parts/overhead.js';
import { measureProof } from './parts/proof.js';
import { measureTrees } from './parts/trees.js';
import { measureVerdict } from './parts/verdict.js';
import { measureFailure, measureWholeRun } from './parts/whole-run.js';
import { drawChart } from './rig/chart.js';
import type { Measured } from './rig/figures.js';
import { describeMachine, format, isMissed, load, save } from './rig/results.js';

type Parts = Record<string, () => Promise<Measured>>;

const FULL: Parts = {
  'checks-small': () => measureChecks({ projects: 20, phases: 20, samples: 3 }),
  'checks-medium': () => measureChecks({ projects: 200, phases: 20, samples: 3 }),
  'checks-large': () => measureChecks({ projects: 1000, phases: 20, samples: 1 }),
  failure: () => measureFailure(200),
  'first-call': () => measureFirstCall(200),
  'whole-run': () => measureWholeRun({ size: 200, phases: 8 }),
  trees: () => measureTrees({ projects: 200, later: 3, sandbox: true }),
  'overhead-small': () => measureOverhead({ files: 100, iterations: 200, peer: true }),
  'overhead-large': () => measureOverhead({ files: 100_000, iterations: 11, peer: true }),
  'long-plan': () => measureLongPlan(1000),
  graph: () => measureGraph({ projects: 1000, rounds: 60 }),
  proof: () => measureProof([20, 200]),
  'verdict-vitest3': () => measureVerdict({ runner: 'vitest', version: '3.2.4', claims: 3 }),
  'verdict-vitest4': () => measureVerdict({ runner: 'vitest', version: '4.1.12', claims: 3 }),
  'verdict-jest': () => measureVerdict({ runner: 'jest', version: '30.2.0', claims: 3 }),
  'campaign-long': () => measureCampaign(1000),
  'campaign-lanes': () => measureLanes({ projects: 1000, phases: 8, seconds: 90 }),
  'campaign-codemod': () => measureCodemod(200),
  'campaign-owners': () => measureOwners(1000),
};

const QUICK: Parts = {
  checks: () => measureChecks({ projects: 20, phases: 3, samples: 1 }),
  failure: () => measureFailure(50),
  'first-call': () => measureFirstCall(20),
  'whole-run': () => measureWholeRun({ size: 20, phases: 2 }),
  trees: () => measureTrees({ projects: 20, later: 1, sandbox: true }),
  overhead: () => measureOverhead({ files: 100, iterations: 40, peer: false }),
  'long-plan': () => measureLongPlan(100),
  graph: () => measureGraph({ projects: 100, rounds: 3 }),
  proof: () => measureProof([20]),
  'verdict-vitest': () => measureVerdict({ runner: 'vitest', version: '3.2.4', claims: 1 }),
  'verdict-jest': () => measureVerdict({ runner: 'jest', version: '30.2.0', claims: 1 }),
  'campaign-long': () => measureCampaign(40),
  'campaign-lanes': () => measureLanes({ projects: 40, phases: 4, seconds: 3 }),
  'campaign-codemod': () => measureCodemod(30),
  'campaign-owners': () => measureOwners(80),
};

const { values, positionals } = parseArgs({ options: { quick: { type: 'boolean' } }, allowPositionals: true });
const parts = values.quick ? QUICK : FULL;
const scripts = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith('.ts') && file !== 'main.ts')
  .map((file) => basename(file, '.ts'));

const names = [...Object.keys(parts), ...scripts];
const unknown = positionals.find((word) => !scripts.includes(word) && !Object.keys(parts).some(startingWith(word)));
if (unknown !== undefined) {
  console.error(`There is no benchmark "${unknown}". Name one of ${names.join(', ')}.`);
  process.exit(2);
}

const chosen = Object.entries(parts).filter(
  ([name]) => positionals.length === 0 || positionals.some((word) => name.startsWith(word)),
);
if (chosen.length > 0) {
  await packRalph();
  console.log(`${describeMachine()}; load ${loadavg()[0]?.toFixed(1)}`);
}
for (const [name, measure] of chosen) {
  console.log(`\n## ${name}\n`);
  const measured = await measure();
  if (values.quick) {
    // The targets hold for the full sizes.
    console.log(format({ ...measured, findings: measured.findings.map(({ what, value }) => ({ what, value })) }));
    continue;
  }
  console.log(format(measured));
  save(name, measured);
  if (measured.findings.some(isMissed)) process.exitCode = 1;
  if (name.startsWith('checks')) redrawChart();
}
for (const script of positionals.filter((word) => scripts.includes(word))) {
  const args = ['--import', 'tsx', join(import.meta.dirname, `${script}.ts`)];
  if (spawnSync(process.execPath, args, { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}

function startingWith(word: string): (name: string) => boolean {
  return (name) => name.startsWith(word);
}

/** Once every size has been measured in this checkout. */
function redrawChart(): void {
  const sizes = Object.keys(FULL)
    .filter(startingWith('checks'))
    .map(load<Row>);
  if (sizes.includes(undefined)) return;
  writeFileSync(join(PROJECT_ROOT, 'docs', 'performance.svg'), drawChart(sizes.flatMap((size) => size?.rows ?? [])));
}
