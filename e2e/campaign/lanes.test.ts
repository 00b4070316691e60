import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { test } from 'uvu';
import { CLAIM } from '../../tools/fixtures/agent.js';
import { folderWith } from '../../tools/fixtures/folder.js';
import { NX_JSON, workspaceWith } from '../support/nx.js';

const PLAN = '- [ ] [P] Feed the ant\n  - project: ant\n- [ ] [P] Walk the bee\n  - project: bee\n';

/** Two lanes, whose baselines each wait for the other's to begin, `patience` tenths of a second at most. */
async function baselinesWith({ parallel, patience }) {
  const log = join(folderWith({ log: '' }), 'log');
  const meet = `for n in $(seq ${patience}); do [ "$(grep -c begins ${log})" = 2 ] || sleep 0.1; done`;
  const projectOf = (name) => {
    const command = `[ -e libs/${name}/done.js ] || { echo begins >> ${log}; ${meet}; echo ends >> ${log}; }`;
    return { [`libs/${name}/project.json`]: { name, targets: { test: { command, cache: true } } } };
  };
  const workspace = workspaceWith({
    ...projectOf('ant'),
    ...projectOf('bee'),
    'nx.json': { ...NX_JSON, parallel },
    'PRD.md': PLAN,
  });
  const agent = `--agent-command=touch "libs/$RALPH_PROJECT/done.js"; echo "${CLAIM}"`;
  const { exitCode, all } = await workspace.ralph(['run', '--roles=coder', '--concurrency=2', agent]);
  assert.equal(exitCode, 0, String(all));
  return readFileSync(log, 'utf8').trim().split('\n');
}

test('lanes take their baselines in turn where one run of Nx fills the cores', async () => {
  const order = await baselinesWith({ parallel: availableParallelism(), patience: 50 });
  assert.deepEqual(order, ['begins', 'ends', 'begins', 'ends']);
});

if (availableParallelism() > 1) {
  test('lanes take their baselines at once where there are cores for both', async () => {
    const order = await baselinesWith({ parallel: 1, patience: 600 });
    assert.deepEqual(order, ['begins', 'begins', 'ends', 'ends']);
  });
}

test.run();
