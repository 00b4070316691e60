/** What it costs to give a worktree this repository's node_modules: a plain copy, a first mirror, and a spare. */
import { cpSync, readdirSync, realpathSync } from 'node:fs';
import { cpus, loadavg } from 'node:os';
import { join } from 'node:path';
import { mirror } from '../../packages/runtime/src/trees/packages/mirror.js';
import { folderWith } from '../fixtures/folder.js';
import { PROJECT_ROOT } from '../pack.js';

const packages = realpathSync(join(PROJECT_ROOT, 'node_modules'));
const roots = { from: join(packages, '..'), to: folderWith() };

await report('fs.cpSync', () => cpSync(packages, folderWith(), { recursive: true, verbatimSymlinks: true }));
await report('first worktree', () => mirror(roots, 'node_modules'));
await report('from a spare', () => mirror(roots, 'node_modules'));
const entries = readdirSync(roots.to, { recursive: true }).length;
console.log(`${entries} files and folders; ${cpus()[0]?.model}, load ${loadavg()[0]?.toFixed(1)}`);

async function report(name: string, copy: () => unknown): Promise<void> {
  const [began, before] = [performance.now(), process.cpuUsage()];
  await copy();
  const { user, system } = process.cpuUsage(before);
  const seconds = (performance.now() - began) / 1000;
  console.log(`${name}: ${((user + system) / 1e6).toFixed(2)} CPU s, ${seconds.toFixed(2)} s`);
}
