import assert from 'node:assert/strict';
import { test } from 'uvu';
import { folderWith, writeFiles, type Files } from '../../../../../../tools/fixtures/folder.js';
import { agentThat } from '../../../../../../tools/fixtures/lanes.js';
import { plannedRepository, runIn } from '../../../../../../tools/fixtures/loop.js';
import { Activity } from '../../../output/activity.js';
import { proofLines } from '../../../proof.js';
import type { RunRequest } from '../../../session/request.js';

async function proofOf(expectation: string, command: string, start: Files = {}, request: RunRequest = {}) {
  const agent = agentThat(({ tree }) =>
    tree.write({
      'cart.js': 'exports.isFree = (sum) => sum > 50;\n',
      'cart.test.js': `const { isFree } = require('./cart.js');\nrequire('node:test')('ships', () => require('node:assert')(${expectation}));\n`,
    }),
  );
  const repo = plannedRepository(['Ship', 'Later'], { 'other.test.js': '', ...start });
  const options = { verifyCmd: [command], maxIterations: 1, proofBudget: '10m' };
  const { events } = await runIn(repo, undefined, options, { agent, ...request });
  return events.find(({ type }) => type === 'iteration_end').proof;
}

test('where the time runs out, the proof says how many mutants were tried', async () => {
  let ahead = 0;
  const clock = { now: () => Date.now() + ahead, sleep: async () => {} };
  const onEvent = ({ type, kind }) => void (type === 'experiment_end' && kind === 'mutant' && (ahead += 360_000));
  const proof = await proofOf('isFree(60) && !isFree(10)', 'node --test', {}, { clock, onEvent });
  assert.match(proofLines(proof).join('\n'), /^Mutants: 2 of 5 tried/m);
});

test('a slow mutant is counted while it runs, and none is afterwards', async () => {
  let ahead = 0;
  const clock = { now: () => Date.now() + ahead, sleep: async () => {} };
  const activity = new Activity();
  const steps: string[] = [];
  const folder = folderWith();
  const onEvent = (event) => {
    if (event.type === 'experiment_end' && event.kind === 'mutant') ahead += 600_000;
    if (event.what === 'mutant') writeFiles(folder, { told: '' });
    activity.note(event, 0);
    if (/^(progress|experiment_end)$/.test(event.type)) steps.push(activity.steps());
  };
  const wait = `until [ -e ${folder}/told ]; do sleep 0.05; done`;
  const slow = `isFree(51) && !isFree(50) || !require('node:child_process').execSync('${wait}')`;
  await proofOf(slow, 'node --test', {}, { clock, onEvent });
  assert.deepEqual(steps.slice(-3), ['trying mutants · mutant 1 of 5', 'mutant 1 of 5', '']);
});

test('a linter in the test command kills no mutant', async () => {
  const linter = 'tools/node_modules/eslint/bin.js';
  const start = {
    'cart.js': 'exports.isFree = (sum) => sum > 50 && false;\n',
    [linter]: "process.exit(require('node:fs').readFileSync('cart.js', 'utf8').includes('sum > 50;') ? 0 : 1);\n",
  };
  const { mutants } = await proofOf('isFree(60)', `node ${linter} && node --test`, start);
  assert.deepEqual([mutants.tried, mutants.survived], [5, 2]);
});

test.run();
