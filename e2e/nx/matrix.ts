/**
 * Installs and runs the package in every supported way. It takes too long for `npm test`.
 *
 *     npm run test:matrix                  all of it
 *     npm run test:matrix -- pnpm nx@22    the rows whose name holds all of these words
 */
import { rmSync } from 'node:fs';
import { test } from 'uvu';
import { packRalph } from '../../tools/pack.js';
import { nodeFolderFor } from '../support/consumer.js';
import { firstRun } from './first-run.js';

const rows = [20, 24].flatMap((node) =>
  ['24.0.6', '23.3.3', '22.7.12'].flatMap((nx) =>
    (['npm', 'pnpm'] as const).flatMap((manager) =>
      (['tarball', 'git'] as const).flatMap((source) =>
        (['ralph', 'nx-ralph'] as const).map((name) => ({ node, nx, manager, source, name })),
      ),
    ),
  ),
);

const nodes: Record<number, string> = {};
await packRalph();

for (const row of rows) {
  const title = `node@${row.node} nx@${row.nx} ${row.manager} ${row.source} as ${row.name}`;
  if (!process.argv.slice(2).every((word) => title.includes(word))) continue;
  test(title, async () => {
    console.log(title);
    nodes[row.node] ??= await nodeFolderFor(row.node);
    const { workspace } = await firstRun({ ...row, nodeFolder: nodes[row.node] }, ['Parse']);
    // Together the installations would fill a small disk.
    rmSync(workspace.root, { recursive: true });
  });
}

test.run();
