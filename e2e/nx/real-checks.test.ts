import assert from 'node:assert/strict';
import { test } from 'uvu';
import { CLAIM } from '../../tools/fixtures/agent.js';
import { countedTarget, workspaceWith } from '../support/nx.js';

/** A check that only its command shows to be a test. */
const tests = (before = 'true') => ({ 'test:lib': countedTarget(`${before} && node --test {projectRoot}/a.test.js`) });
const project = (root, targets) => ({
  [`${root}/project.json`]: {
    name: root.split('/')[1],
    implicitDependencies: root === 'libs/core' ? [] : ['core'],
    targets,
  },
  [`${root}/a.test.js`]: '',
});

const workspace = workspaceWith({
  ...project('libs/core', { ...tests(), 'test:lib:dev': countedTarget('node --test --watch') }),
  // Its baseline can end only once the agent has begun.
  ...project('libs/user', tests('until [ -e "$TASK_LOG.called" ]; do sleep 0.1; done')),
  ...project('libs/odd', {}),
  ...project('apps/slow', tests()),
  ...project('examples/broken', tests('false')),
  'libs/core/PRD.md': '- [ ] One\n',
});
const agent = `--agent-command=touch "$TASK_LOG.called" libs/core/one.js; echo "${CLAIM}"`;
const flags = ['--roles=coder', '--verify-exclude=examples/**', '--closing-projects=slow', '--verify-timeout=3m'];
const { exitCode, all } = await workspace.ralph(['run', '--project=core', agent, ...flags]);
const executed = workspace.executed();

test('the dependents are checked beside the first agent call, a closing project last, and an excluded one never', () => {
  assert.equal(exitCode, 0, String(all));
  assert.deepEqual(executed.slice(0, 2), ['core:test:lib', 'user:test:lib']);
  assert.deepEqual(executed.slice(2, 4).sort(), ['core:test:lib', 'user:test:lib']);
  assert.deepEqual(executed.slice(4), ['slow:test:lib']);
});

test('a plan that reaches tests which no check runs is not verified, and says what was left out', async () => {
  const said = /No check runs the tests of odd\. So the work is not verified\. Left out: broken \(--verify-exclude\)/;
  assert.match(String(all), said);
  assert.doesNotMatch(String(all), /<RALPH_DONE>/);
  assert.equal(JSON.parse(workspace.read('libs/core/progress.json')).verification_passed, false);
  const finished = await workspace.ralph(['finish', '--project=core']);
  assert.match(String(finished.stdout), /Finished, but not verified.*tests of odd.*Left out: broken/);
});

test.run();
