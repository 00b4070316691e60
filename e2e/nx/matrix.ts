/**
 * Installs and runs the package in every supported way, and runs whole campaigns and a feature. It takes too long for `npm test`.
 *
 *     npm run test:matrix                  all of it
 *     npm run test:matrix -- pnpm nx@22    the rows whose name has all of these words
 */
import { rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { packRalph } from '../../tools/pack.js';
import { wholeCircle } from '../campaign/circle.js';
import { migrationCampaign } from '../campaign/migrate.js';
import { strictCampaign } from '../campaign/strict.js';
import { nodeFolderFor } from '../support/consumer.js';
import { buildFeature } from './feature.js';
import { firstRun } from './first-run.js';

const installations = (['ralph', 'nx-ralph'] as const)
  .flatMap((name) => (['tarball', 'git'] as const).map((source) => ({ name, source })))
  .flatMap((row) => [20, 24].map((node) => ({ ...row, node })))
  .flatMap((row) => (['npm', 'pnpm'] as const).map((manager) => ({ ...row, manager })))
  // npm 12 runs no install script and takes no git URL unless it is told to. It needs Node 22 or later.
  .flatMap((row) =>
    [undefined, ...(row.manager === 'npm' && row.node > 20 ? ['12.2.3'] : [])].map((npm) => ({ ...row, npm })),
  )
  .flatMap((row) => ['24.0.6', '23.3.3', '22.7.12'].map((nx) => ({ ...row, nx })))
  .map((row) => ({
    ...row,
    title: `node@${row.node} nx@${row.nx} ${row.manager}${row.npm ? `@${row.npm}` : ''} ${row.source} as ${row.name}`,
  }))
  // Every seventh row comes next, so that the first few already differ in every way.
  .flatMap((_, at, all) => all[(at * 7) % all.length] ?? []);
const nodes: Record<number, string> = {};

const rows = [
  { title: 'campaign strict', node: undefined, run: strictCampaign },
  { title: 'campaign migrations', node: undefined, run: migrationCampaign },
  { title: 'campaign circle', node: undefined, run: wholeCircle },
  { title: 'feature', node: undefined, run: buildFeature },
  ...installations.map((row) => ({
    ...row,
    run: async () => (await firstRun({ ...row, nodeFolder: nodes[row.node] }, ['Parse'])).workspace,
  })),
].filter(({ title }) => process.argv.slice(2).every((word) => title.split(' ').some((part) => part.startsWith(word))));

await packRalph();
for (const { node } of rows) if (node) nodes[node] ??= await nodeFolderFor(node);

let passed = 0;
const queue = rows.values();
await Promise.all(
  Array.from({ length: availableParallelism() }, async () => {
    for (const row of queue) {
      try {
        const workspace = await row.run();
        // Together the installations would fill a small disk.
        rmSync(workspace.root, { recursive: true });
        passed++;
        console.log(`ok   ${row.title}`);
      } catch (error) {
        console.log(`FAIL ${row.title}\n${String(error)}`);
      }
    }
  }),
);

console.log(`${passed} passed, ${rows.length - passed} failed`);
process.exitCode = passed > 0 && passed === rows.length ? 0 : 1;
