import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'uvu';
import { folderWith, writeFiles } from '../../../../tools/fixtures/folder.js';
import { plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';
import { agentThatRuns, greeter, hasSandbox } from '../../../../tools/fixtures/sandbox.js';

const inside = hasSandbox() ? test : () => {};
const byDefault = (repository, script, options = {}) =>
  runIn({ ...repository, env: { ...repository.env, RALPH_SANDBOX: '' } }, undefined, {
    agentCommand: agentThatRuns(script),
    maxIterations: 1,
    ...options,
  });

inside("an agent writes its work tree and that tree's git, and no other place", async () => {
  const repository = plannedRepository(['Add a']);
  const { root } = repository;
  const others = [root, `${root}/.git`, `../../check/${basename(root)}`, '../..', '../../..'];
  const script = `touch a; git add a && git -c user.name=n -c user.email=n@example.invalid commit -qm mine && echo git > a
    for place in ${others.join(' ')}; do test -d $place && ! touch $place/stray || echo $place >> a; done`;
  const verifyCmd = [`touch built && cd ../../work/${basename(root)} && ! touch stray`];
  const { outcome, message, notices } = await byDefault(repository, script, { verifyCmd });
  assert.equal(outcome, 'done', `${message}\n${notices}`);
  assert.deepEqual([repository.read('a'), repository.git('status', '--porcelain')], ['git\n', '']);
});

inside("neither an agent nor a check reads git-crypt's key in the checkout", async () => {
  const repository = plannedRepository(['Add a']);
  writeFiles(repository.root, { '.git/git-crypt/keys/default': 'key' });
  const cannotRead = `test -f ${repository.root}/.git/HEAD && ! cat ${repository.root}/.git/git-crypt/keys/default`;
  const { outcome, message } = await byDefault(repository, `${cannotRead} && touch a`, { verifyCmd: [cannotRead] });
  assert.equal(outcome, 'done', message);
  assert.equal(repository.read('a'), '');
});

inside("an agent's edit to a package of Cargo or Go reaches neither the checks nor the user's cache", async () => {
  const repository = plannedRepository(['Add a']);
  const { HOME } = repository.env;
  const sources = ['.cargo/registry/src/hub/dep/lib.rs', 'go/pkg/mod/example.invalid/dep/dep.go'];
  const archives = { '.cargo/registry/cache/dep.crate': 'crate\n', 'go/pkg/mod/cache/dep.zip': 'zip\n' };
  writeFiles(HOME, { ...archives, ...Object.fromEntries(sources.map((path) => [path, 'original\n'])) });
  const unpacked = '$CARGO_HOME/registry/src/hub/dep/lib.rs ${GOMODCACHE:-$GOPATH/pkg/mod}/example.invalid/dep/dep.go';
  const script = `cat $CARGO_HOME/registry/cache/dep.crate $GOMODCACHE/cache/dep.zip > a
    for file in ${unpacked}; do mkdir -p $(dirname $file) && echo patched > $file && cat $file >> a; done
    for file in ${sources.join(' ')}; do echo patched > ${HOME}/$file; done 2>/dev/null`;
  const verifyCmd = [`test "$(cat ${unpacked} | uniq)" = original`];
  const { outcome, message } = await byDefault(repository, script, { verifyCmd });
  assert.equal(outcome, 'done', message);
  assert.equal(repository.read('a'), 'crate\nzip\npatched\npatched\n');
  for (const path of sources) assert.equal(readFileSync(join(HOME, path), 'utf8'), 'original\n');
});

// The change is one name, which its only mutant empties. The witness hears that this mutant ran.
for (const [place, folder] of [
  ['the tree', '__dirname'],
  ['HOME', "require('node:os').homedir()"],
  ['a package cache by its real path', 'process.env.PACKAGES'],
]) {
  inside(`a mutant that deletes ${place} harms nothing of the user's`, async () => {
    const source = (name) => `const { rmSync } = require('node:fs');
exports.folder = ${folder};
exports.name =
  '${name}';
exports.clean = () => rmSync(require('node:path').join(exports.folder, exports.name), { recursive: true, force: true });
`;
    const files = { '.gitignore': 'data.db\n', 'clean.js': source('build') };
    const repository = plannedRepository(['Add clean', 'Later'], files);
    const { HOME } = repository.env;
    const mine = { 'notes.txt': 'mine', 'papers/thesis': 'mine', '.npm/_cacache/package': 'mine' };
    writeFiles(HOME, mine);
    repository.write({ 'data.db': 'rows' });
    const witness = await greeter();
    Object.assign(repository.env, { PACKAGES: join(HOME, '.npm/_cacache') });
    const work = folderWith({
      'clean.js': source('dist'),
      'clean.test.js': `const { existsSync, mkdirSync } = require('node:fs');
const { clean, folder, name } = require('./clean.js');
require('node:test')('removes dist', async () => {
  if (name === '') await fetch('http://${witness.host}').finally(clean);
  mkdirSync(folder + '/dist', { recursive: true });
  clean();
  require('node:assert').deepEqual([name, existsSync(folder + '/dist')], ['dist', false]);
});
`,
    });
    const options = { verifyCmd: ['node --test'], proof: 'require', maxPhases: 1, sandboxHost: [witness.host] };
    const { phasesFinished, message } = await byDefault(repository, `cp ${work}/* .`, options);
    assert.deepEqual([phasesFinished, witness.requests()], [1, 1], message);
    assert.deepEqual([repository.read('data.db'), repository.git('status', '--porcelain')], ['rows', '']);
    for (const name of Object.keys(mine)) assert.equal(readFileSync(join(HOME, name), 'utf8'), 'mine');
  });
}

inside("a check finds the user's settings under HOME, and what it writes there is thrown away", async () => {
  const repository = plannedRepository(['Add a']);
  const { HOME } = repository.env;
  writeFiles(HOME, { '.shop/settings': 'mine', '.config/shop/settings': 'mine', 'tools/greet': '#!/bin/sh\n' });
  const check = `cd && tools/greet && test ! -e new && grep -x mine .shop/settings && grep -x mine .config/shop/settings &&
    mkdir .cache/shop .local/share/shop && echo new | tee new .shop/settings .config/shop/settings`;
  const { outcome, message, notices } = await byDefault(repository, 'touch a ~/new', { verifyCmd: [check] });
  assert.equal(outcome, 'done', `${message}\n${notices}`);
  assert.deepEqual(readdirSync(HOME).sort(), ['.cache', '.config', '.shop', 'tools']);
  assert.equal(readFileSync(join(HOME, '.shop/settings'), 'utf8'), 'mine');
});

inside('a check that fails on a denial stops the run with the remedy, and no attempt counts as refused', async () => {
  const outside = folderWith();
  const repository = plannedRepository(['Add a']);
  const resultsOf = ({ events }) => events.flatMap((event) => (event.type === 'iteration_end' ? event.result : []));
  const always = await byDefault(repository, 'touch a', { verifyCmd: [`touch ${outside}/log`], maxIterations: 3 });
  const verifyCmd = [`test ! -e a || touch ${outside}/log`];
  const afterwards = await byDefault(repository, 'touch a', { verifyCmd, maxIterations: 3 });
  assert.deepEqual([always, afterwards].map(resultsOf), [[], ['blocked']]);
  for (const { outcome, message, remedy } of [always, afterwards]) {
    assert.equal(outcome, 'blocked');
    assert.ok(message.endsWith(`failed because the sandbox did not let it write ${outside}/log.`), message);
    assert.ok(remedy.includes(`--sandbox-write ${outside}.`), remedy);
  }
  const allowed = await byDefault(repository, 'true', { verifyCmd, sandboxWrite: [outside] });
  assert.deepEqual([allowed.outcome, repository.has('a')], ['done', true], allowed.message);
});

inside('a test that fails on the old source only because an experiment cannot write proves nothing', async () => {
  const granted = folderWith();
  const repository = plannedRepository(['Add b', 'Later'], { 'a.js': 'exports.a = 1;\n' });
  const vacuous = `require('node:test')('logs', () => require('node:fs').writeFileSync('${granted}/log', ''));\n`;
  const work = folderWith({ 'a.js': 'exports.a = 2;\n', 'a.test.js': vacuous });
  const options = { verifyCmd: ['node --test'], sandboxWrite: [granted], maxPhases: 1 };
  const { events } = await byDefault(repository, `cp ${work}/* .`, options);
  const { proof } = events.find(({ type }) => type === 'iteration_end');
  assert.equal(proof.grade, 'unproven', proof.reason);
});

test.run();
