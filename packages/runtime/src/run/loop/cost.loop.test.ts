import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { test } from 'uvu';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import { plannedRepository, runIn } from '../../../../../tools/fixtures/loop.js';
import type { Options } from '../../options/options.generated.js';

/** What each iteration of a three-phase plan starts, in order: git's commands, `agent` and `check`. */
async function processesOf(options: Options): Promise<string[][]> {
  const repo = plannedRepository(['One', 'Two', 'Three'], { 'src/part.js': '0\n' });
  const git = execFileSync('sh', ['-c', 'command -v git'], { env: repo.env, encoding: 'utf8' }).trim();
  const bin = folderWith({ git: `#!/bin/sh\necho "$*" >> "$STARTED"\nexec '${git}' "$@"\n` });
  const env = { ...repo.env, PATH: `${bin}${delimiter}${repo.env.PATH}`, STARTED: join(bin, 'started') };
  const agentCommand = `echo agent >> "$STARTED"; echo $RALPH_ITERATION > src/part.js; echo "<promise>I'm special!</promise>"`;
  const verifyCmd = ['echo check >> "$STARTED"'];

  const { outcome } = await runIn({ root: repo.root, env }, undefined, { agentCommand, verifyCmd, ...options });

  assert.equal(outcome, 'done');
  const names = readFileSync(env.STARTED, 'utf8').replace(/^(?:-c \S+ |--\S+ )*(\S+).*/gm, '$1');
  const iterations = names.split(/^(?=agent$)/m).slice(1);
  return iterations.map((iteration) => iteration.trim().split('\n'));
}

/** The agent's files become a git tree. */
const TAKING = ['add', 'write-tree', 'diff-tree'];
/** The guards ask what git ignores. */
const GUARDING = ['status'];
const LANDING = ['read-tree', 'update-index', 'write-tree', 'commit-tree', 'diff-tree', 'merge'];
/** The next iteration begins with a list of what git ignores. */
const NEXT = ['status'];

test('an iteration with checks off starts the agent and eleven git processes', async () => {
  const [, second] = await processesOf({ verify: false });

  assert.deepEqual(second, ['agent', ...TAKING, ...GUARDING, ...LANDING, ...NEXT]);
});

test('checks run once in an iteration, and add a reset of their tree, a snapshot and one read for the proof', async () => {
  const [, second] = await processesOf({});

  const checking = ['read-tree', 'ls-files', ...GUARDING, 'check', 'add', 'write-tree', 'cat-file'];
  assert.deepEqual(second, ['agent', ...TAKING, ...checking, ...LANDING, ...NEXT]);
});

test.run();
