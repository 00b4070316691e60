import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import { agentThat } from '../../../../../tools/fixtures/lanes.js';
import { plannedRepository, runIn } from '../../../../../tools/fixtures/loop.js';
import { bareEnv } from '../../../../../tools/fixtures/repository.js';
import { systemHas } from '../../../../../tools/test/needs.js';
import { which } from '../../process/which.js';

test('what a setup makes is kept between runs, and made anew when an input changes or a check spoils it', async () => {
  const repo = plannedRepository(['One', 'Two', 'Three'], {
    'requirements.txt': 'old\n',
    'setup.sh': 'echo "$PWD" >> "$HOME/setups" && mkdir made && cp requirements.txt made/list\n',
  });
  const setups = (tree) => readFileSync(join(repo.env.HOME, 'setups'), 'utf8').split(`/${tree}/`).length - 1;
  const agent = agentThat(({ tree, title }) => {
    tree.write({ [title]: '1', ...(title === 'Three' && { 'requirements.txt': 'new\n' }) });
  });
  const options = { setupCmd: ['sh setup.sh'], verifyCmd: ['cmp requirements.txt made/list'], maxPhases: 1 };
  const run = async (more = {}) => (await runIn(repo, undefined, { ...options, ...more }, { agent })).outcome;

  assert.deepEqual([await run(), await run(), setups('work'), setups('check')], ['max-phases', 'max-phases', 1, 1]);
  assert.equal(await run({ verifyCmd: [`${options.verifyCmd[0]} && echo spoiled > made/list`] }), 'done');
  assert.deepEqual([agent.turns.length, repo.read('requirements.txt'), repo.has('made')], [3, 'new\n', false]);
});

test('a setup that fails stops the run before any call, and a change that breaks it is refused', async () => {
  const repo = plannedRepository(['One'], { 'setup.sh': 'true\n' });
  const agent = agentThat(({ tree, number }) =>
    tree.write({ 'setup.sh': number === 1 ? 'echo no such wheel; false' : ':' }),
  );
  const stopped = await runIn(repo, undefined, { setupCmd: ['echo no index; false'] }, { agent });
  assert.match(stopped.message, /The setup command .* failed:\nno index/);
  assert.equal(agent.turns.length, 0);

  const { outcome, message } = await runIn(repo, undefined, { setupCmd: ['sh setup.sh'] }, { agent });
  assert.equal(outcome, 'done', message);
  assert.match(agent.turns[1].prompt, /no such wheel/);
});

if (systemHas('Python', which('python3', bareEnv()), "Python's environments")) {
  /** A .pth file is all that an editable install leaves for Python to read. */
  const installIn = (folder) =>
    `python3 -m venv --without-pip ${folder} && echo "$PWD/src" > "$(echo ${folder}/lib/*/site-packages)/shop.pth"`;
  const project = () =>
    plannedRepository(['One'], { '.gitignore': '.venv\n', 'pyproject.toml': '', 'src/shop.py': 'price = 1\n' });
  const activated = ({ root, env }, folder) => {
    execSync(installIn(folder), { cwd: root, env });
    return { root, env: { ...env, VIRTUAL_ENV: folder, PATH: `${folder}/bin:${env.PATH}` } };
  };

  async function assertSeesTheChange(repo, options = {}) {
    const agent = agentThat(({ tree, number }) => tree.write({ 'src/shop.py': `price = ${number === 1 ? -5 : 2}\n` }));
    const verifyCmd = ['python3 -c "import shop; assert shop.price > 0, shop.price"'];
    const { outcome, message } = await runIn(repo, undefined, { verifyCmd, ...options }, { agent });
    assert.equal(outcome, 'done', message);
    assert.match(agent.turns[1].prompt, /AssertionError: -5/);
  }

  test("an environment in the checkout is copied, and its editable install leads to each tree's own sources", async () => {
    const repo = project();
    await assertSeesTheChange(activated(repo, join(repo.root, '.venv')));
  });

  test('one elsewhere that imports the checkout stops the run before any call, until a setup makes another', async () => {
    const repo = activated(project(), join(folderWith(), 'env'));
    const agent = agentThat(() => undefined);
    const stopped = await runIn(repo, undefined, {}, { agent });
    assert.match(JSON.stringify(stopped), /would test your checkout.*--setup-cmd/);
    assert.equal(agent.turns.length, 0);
    await assertSeesTheChange(repo, { setupCmd: [installIn('.venv')] });
  });
}

test.run();
