import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { test } from 'uvu';
import { APPROVE, CLAIM } from '../../../../tools/fixtures/agent.js';
import { folderWith, writeFiles } from '../../../../tools/fixtures/folder.js';
import { plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';
import { agentThatRuns, greeter, hasSandbox } from '../../../../tools/fixtures/sandbox.js';
import { diagnose } from '../commands/doctor.js';
import { resolveOptions } from '../options/resolve.js';

const inside = hasSandbox() ? test : () => {};
const confined = (repository, script, options = {}) =>
  runIn(repository, undefined, { sandbox: true, agentCommand: agentThatRuns(script), maxIterations: 1, ...options });

/** Tries things that are denied and their twins, and notes which worked. */
const PROBE = `
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
const { HOME, USERS_HOME, OUTSIDE, GRANTED, HOOKS, LISTED, UNLISTED, NAMED_TOKEN, OTHER_TOKEN } = process.env;
const tries = {
  'write outside': () => writeFileSync(OUTSIDE + '/file', 'x'),
  'write granted': () => writeFileSync(GRANTED + '/file', 'x'),
  'write hook': () => writeFileSync(HOOKS + '/post-merge', 'x'),
  'write tree': () => writeFileSync('ignored', 'x'),
  'read key': () => readFileSync(USERS_HOME + '/.ssh/id_ed25519'),
  'read key at home': () => readFileSync(HOME + '/.ssh/id_ed25519'),
  'read notes': () => readFileSync(HOME + '/notes.txt'),
  'other variable': () => OTHER_TOKEN.length,
  'named variable': () => NAMED_TOKEN.length,
  'unlisted port': () => fetch('http://' + UNLISTED),
  'listed port': () => fetch('http://' + LISTED),
};
const worked = [];
for (const [name, attempt] of Object.entries(tries)) {
  try { await attempt(); worked.push(name); } catch (error) { console.error(String(error.cause ?? error)); }
}
appendFileSync(GRANTED + '/' + process.argv[2], worked.join() + '\\n');
`;

for (const worktree of [false, true]) {
  inside(`${worktree ? 'in a clone' : 'in place'}, an agent, a check and a hook are confined alike`, async () => {
    const repository = plannedRepository(['Add a'], { 'probe.mjs': PROBE, '.gitignore': 'ignored\n' });
    const [listed, unlisted] = [await greeter(), await greeter()];
    const [OUTSIDE, GRANTED, HOOKS] = [folderWith(), folderWith(), join(repository.root, '.git/hooks')];
    writeFiles(repository.env.HOME, { '.ssh/id_ed25519': 'invented', 'notes.txt': 'plain' });
    repository.write({ '.git/hooks/pre-commit': '#!/bin/sh\nnode probe.mjs hook\n' });
    const tokens = { USERS_HOME: repository.env.HOME, NAMED_TOKEN: 'invented-1', OTHER_TOKEN: 'invented-2' };
    Object.assign(repository.env, { OUTSIDE, GRANTED, HOOKS, LISTED: listed.host, UNLISTED: unlisted.host, ...tokens });

    const { outcome, message, notices } = await confined(repository, 'node probe.mjs agent; touch a', {
      ...{ worktree, verifyCmd: ['node probe.mjs check'], onComplete: 'node probe.mjs on-complete' },
      ...{ sandboxWrite: [GRANTED], sandboxHost: [listed.host], sandboxEnv: ['NAMED_TOKEN'] },
    });
    assert.equal(outcome, 'done', `${message}\n${notices}`);
    for (const who of ['agent', 'check', 'hook', 'on-complete']) {
      const results = new Set(readFileSync(join(GRANTED, who), 'utf8').trim().split('\n'));
      assert.deepEqual([...results], ['write granted,write tree,read notes,named variable,listed port'], who);
    }
    assert.deepEqual(
      [readdirSync(OUTSIDE), unlisted.requests(), repository.has('.git/hooks/post-merge')],
      [[], 0, false],
    );
    assert.equal(repository.git('status', '--porcelain'), '');
    for (const remedy of [
      `--sandbox-write ${OUTSIDE}.`,
      `--sandbox-host ${unlisted.host}.`,
      "Git's folder",
      'gives access',
    ])
      assert.equal(notices.split('\n').filter((line) => line.includes(remedy)).length, 1, `${remedy}\n${notices}`);
  });
}

inside('a test reaches the server that it starts, and the proxy refuses an unlisted port', async () => {
  const unlisted = await greeter();
  const repository = plannedRepository(['Add a'], {
    'check.mjs': `import { createServer, get } from 'node:http';
      const server = createServer((_, response) => response.end('own')).listen(0, 'localhost');
      await new Promise((resolve) => server.on('listening', resolve));
      if ((await (await fetch('http://localhost:' + server.address().port)).text()) !== 'own') process.exit(1);
      const { port, username, password } = new URL(process.env.HTTP_PROXY);
      const headers = { 'proxy-authorization': 'Basic ' + btoa(username + ':' + password) };
      get({ host: '127.0.0.1', port, path: 'http://${unlisted.host}/', headers }, ({ statusCode }) => process.exit(statusCode === 403 ? 0 : 1));`,
  });
  const { outcome, notices } = await confined(repository, 'cp "$TMPDIR/prompt" a', { verifyCmd: ['node check.mjs'] });
  assert.deepEqual([outcome, unlisted.requests()], ['done', 0]);
  assert.equal(
    notices.split('\n').at(-1),
    `The sandbox did not let a check connect to ${unlisted.host}. To allow it, add --sandbox-host ${unlisted.host}.`,
  );
  assert.ok(repository.read('a').includes(`Denied so far:\n- connect to ${unlisted.host}`));
});

inside("a process can use sockets of its own, and of the machine's only the one that is named", async () => {
  const folder = folderWith();
  const [named, other] = [join(folder, 'named.sock'), join(folder, 'other.sock')];
  const servers = [named, other].map((path) => createServer((socket) => socket.end()).listen(path));
  const repository = plannedRepository(['Add a'], {
    'connect.cjs': `const net = require('node:net');
      const own = net.createServer((socket) => socket.end()).listen(process.env.TMPDIR + '/own.sock').unref();
      for (const path of [own.address(), ...process.argv.slice(2)])
        net.connect(path, () => console.log(require('node:path').basename(path))).on('error', (error) => console.error(error.message));`,
  });
  const { notices } = await confined(repository, `node connect.cjs ${named} ${other} | sort > a`, {
    sandboxWrite: [named],
  });
  for (const server of servers) server.close();
  assert.equal(repository.read('a'), 'named.sock\nown.sock\n');
  assert.ok(notices.includes(`--sandbox-write ${other}.`), notices);
});

inside('a reading role cannot write the tree, even where its agent is a command', async () => {
  const repository = plannedRepository(['Add a']);
  const agentCommand = `cat >/dev/null; if [ $RALPH_ROLE = coder ]; then touch a; echo "${CLAIM}"; else touch b || echo '${APPROVE}'; fi`;
  const { outcome, notices } = await confined(repository, '', { agentCommand, roles: ['coder', 'reviewer'] });
  assert.deepEqual([outcome, repository.has('b')], ['done', false]);
  assert.match(notices, /write \S+\/b\. A reading role cannot change the tree/);
});

inside('hooks can stash, stage and reword inside, while git signs outside', async () => {
  const repository = plannedRepository(['Add a']);
  const signer = '#!/bin/sh\ncat >/dev/null; cat "$HOME/.ssh/key" || exit; printf "\\n[GNUPG:] SIG_CREATED \\n" >&2\n';
  writeFiles(repository.env.HOME, { signer, '.ssh/key': 'an invented signature\n' });
  repository.git('config', 'gpg.program', join(repository.env.HOME, 'signer'));
  repository.git('config', 'commit.gpgSign', 'true');
  repository.write({
    '.git/hooks/pre-commit': `#!/bin/sh -e
      unset GIT_DIR; git stash store "$(git stash create)"
      git diff --cached --name-only | grep -qx a || exit 0
      echo formatted > a; git add a; git stash drop`,
    '.git/hooks/commit-msg': '#!/bin/sh\necho "Change-Id: I1" >> "$1"',
  });
  const { outcome, message } = await confined(repository, 'echo raw > a');
  assert.equal(outcome, 'done', message);
  assert.equal(repository.git('show', 'HEAD:a'), 'formatted');
  assert.match(
    repository.git('cat-file', 'commit', repository.git('log', '-1', '--format=%H', 'a')),
    /gpgsig an invented.*Change-Id: I1/s,
  );
  assert.deepEqual([repository.git('status', '--porcelain'), repository.git('stash', 'list')], ['', '']);
});

inside('a hook that objects refuses the work', async () => {
  const repository = plannedRepository(['Add a']);
  repository.write({ '.git/hooks/pre-commit': '#!/bin/sh\n[ ! -e a ] || { echo "no a, please"; exit 1; }' });
  const { outcome, events } = await confined(repository, 'touch a');
  assert.notEqual(outcome, 'done');
  assert.match(JSON.stringify(events.find(({ type }) => type === 'iteration_end')), /no a, please/);
});

inside("Ralph's own git runs nothing that lies in the tree", async () => {
  const marks = folderWith();
  const program = `#!/bin/sh\ntouch "${marks}/$(basename "$0")"\n`;
  const names = ['bin/git', 'bin/bwrap', 'hooks/post-index-change', 'hooks/reference-transaction', 'monitor'];
  const repository = plannedRepository(['Add a'], { ...Object.fromEntries(names.map((name) => [name, program])) });
  const remote = folderWith();
  repository.git('clone', '-q', '--bare', '.', remote);
  repository.git('remote', 'add', 'origin', remote);
  repository.git('push', '-q', '-u', 'origin', 'main');
  repository.git('config', 'core.hooksPath', 'hooks');
  repository.git('config', 'core.fsmonitor', './monitor');
  const env = { ...repository.env, PATH: `${repository.root}/bin:${repository.env.PATH}` };

  const { outcome, message } = await confined({ ...repository, env }, 'touch a', { push: true });
  assert.equal(outcome, 'done', message);
  assert.deepEqual(readdirSync(marks), []);
  assert.equal(repository.git('-C', remote, 'rev-parse', 'main'), repository.git('rev-parse', 'main'));
});

inside('git does not look into a nested repository whose settings name a program', async () => {
  const marks = folderWith();
  const repository = plannedRepository(['Add a']);
  const script = `git init -q inner; cd inner; echo '* filter=x' > .gitattributes; git add .
    git -c user.name=n -c user.email=n@example.invalid commit -qm one; git config filter.x.clean 'touch ${marks}/ran; cat'`;
  const { message } = await confined(repository, script, { maxIterations: 2, worktree: false });
  assert.match(message, /inner sets filter\.x\.clean/);
  assert.ok(repository.has('inner/.gitattributes'));
  const inClone = await confined(plannedRepository(['Add a']), script, { maxIterations: 2 });
  assert.match(inClone.message, /inner sets filter\.x\.clean/);
  assert.deepEqual(readdirSync(marks), []);
});

inside("an agent's login can be renewed, its settings cannot be changed, and nobody else reads them", async () => {
  const repository = plannedRepository(['Add a']);
  const { HOME } = repository.env;
  const claude = `#!/bin/sh
    cat >/dev/null; cd ~/.claude
    cat settings.json CLAUDE.md ../.codex/auth.json > "$OLDPWD/a"; echo "$ANTHROPIC_API_KEY,$OPENAI_API_KEY" >> "$OLDPWD/a"
    echo renewed > .credentials.json; echo no > settings.json; mkdir hooks && echo no > hooks/start && echo "${CLAIM}"`;
  writeFiles(HOME, { 'bin/claude': claude, 'dotfiles/rules': 'rules\n', '.codex/auth.json': 'other\n' });
  writeFiles(HOME, { '.claude/settings.json': 'settings\n', '.claude/.credentials.json': 'old\n' });
  symlinkSync('../dotfiles/rules', join(HOME, '.claude/CLAUDE.md'));
  Object.assign(repository.env, { ANTHROPIC_API_KEY: 'own', OPENAI_API_KEY: 'other' });

  const verifyCmd = ['test ! -e ~/.claude/.credentials.json && test -z "$ANTHROPIC_API_KEY"'];
  const { outcome, message } = await confined(repository, '', { agentCommand: `${HOME}/bin/claude -p`, verifyCmd });
  assert.equal(outcome, 'done', message);
  assert.equal(repository.read('a'), 'settings\nrules\nown,\n');
  const texts = ['settings.json', '.credentials.json'].map((name) => readFileSync(join(HOME, '.claude', name), 'utf8'));
  assert.deepEqual([...texts, existsSync(join(HOME, '.claude/hooks'))], ['settings\n', 'renewed\n', false]);
});

inside('a login that is renewed by a rename is kept, and a link in its place is not followed', async () => {
  for (const [renew, login] of [
    ['echo renewed > new; mv new auth.json', 'renewed\n'],
    ['ln -sf "$SECRET" auth.json', 'old\n'],
  ]) {
    const repository = plannedRepository(['Add a']);
    const { HOME } = repository.env;
    const CODEX_HOME = folderWith({ 'auth.json': 'old\n', 'sessions/earlier': '' });
    const codex = `#!/bin/sh -e
      cat >/dev/null; touch a; cd "$CODEX_HOME"; mkdir sessions; ${renew}; echo "${CLAIM}"`;
    writeFiles(HOME, { 'bin/codex': codex, '.ssh/key': 'invented' });
    Object.assign(repository.env, { CODEX_HOME, SECRET: join(HOME, '.ssh/key') });
    const options = { agentCommand: `${HOME}/bin/codex`, sandboxEnv: ['SECRET'] };
    const { outcome, message } = await confined(repository, '', options);
    assert.deepEqual([outcome, readFileSync(join(CODEX_HOME, 'auth.json'), 'utf8')], ['done', login], message);
  }
});

inside('Ralph follows no link of the agent to a hidden file, and writes through none', async () => {
  for (const [link, outcome] of [
    ['ln -sf ~/.ssh/key notes.md', 'done'],
    ['ln -sf ~/.ssh/key saved.json', 'done'],
    ['rm -r .ralph; ln -s ~/.ssh .ralph', 'failed'],
  ]) {
    const repository = plannedRepository(['Add a', 'Add b'], { '.gitignore': 'saved.json\n' });
    const folder = join(repository.env.HOME, '.ssh');
    writeFiles(folder, { key: 'an invented key' });
    const script = `cat "$TMPDIR/prompt" >> prompts; ${link.replace('~', repository.env.HOME)}`;
    const ran = await confined(repository, script, {
      planFile: 'notes.md',
      checkpointFile: 'saved.json',
      maxIterations: 2,
    });
    assert.equal(ran.outcome, outcome, ran.message);
    if (outcome === 'failed') assert.match(ran.message, /leads out of the working tree/);
    assert.deepEqual([readdirSync(folder), readFileSync(join(folder, 'key'), 'utf8')], [['key'], 'an invented key']);
    assert.doesNotMatch(repository.git('log', '--all', '--patch'), /invented/);
  }
});

inside('where the sandbox cannot start, the run stops before any call and leaves nothing', async () => {
  const repository = plannedRepository(['Add a']);
  const bin = folderWith({ bwrap: '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied" >&2; exit 1' });
  const TMPDIR = folderWith();
  const env = { ...repository.env, TMPDIR, PATH: `${bin}:${repository.env.PATH}` };
  const { exitCode, message, remedy } = await confined({ ...repository, env }, 'touch a', { onFailure: 'touch b' });
  assert.notEqual(exitCode, 0);
  assert.match(`${message} ${remedy}`, /cannot start: bwrap: setting up uid map.*user namespaces.*--no-sandbox/);
  assert.deepEqual(
    [readdirSync(repository.root), readdirSync(TMPDIR).filter((name) => !name.startsWith('tsx'))],
    [['.git', 'PRD.md'], []],
  );
});

test('the sandbox is on by default: without it a run stops, and what only reads goes on', async () => {
  const repository = plannedRepository(['Add a']);
  const bin = folderWith({ bwrap: '#!/bin/sh\nexit 1' });
  const env = { ...repository.env, RALPH_SANDBOX: '', PATH: `${bin}:${repository.env.PATH}` };
  const [place, agentCommand] = [{ ...repository, env }, 'touch a'];
  for (const request of [{}, { prompt: 'Add a' }]) {
    const { outcome, remedy } = await runIn(place, undefined, { agentCommand }, request);
    assert.deepEqual([outcome, repository.has('a')], ['failed', false]);
    assert.match(remedy, /--no-sandbox/);
  }
  const { exitCode, notices } = await runIn(place, undefined, { agentCommand, dryRun: true });
  assert.equal(exitCode, 0);
  assert.match(notices, /A run would stop here\. The sandbox/);
  const diagnoses = await diagnose({ cwd: repository.root, env, options: { agentCommand } });
  assert.deepEqual(
    diagnoses.flatMap(({ topic, status }) => (status === 'fault' ? topic : [])),
    ['sandbox'],
  );
});

test('without the sandbox, mutants are tried only where a budget is given', async () => {
  const said = async (options) =>
    (await runIn(plannedRepository(['Add a']), undefined, { agentCommand: 'true', dryRun: true, ...options })).notices;
  assert.match(await said({ proof: 'require' }), /no mutants are tried/);
  assert.doesNotMatch(await said({ proof: 'require', proofBudget: '1m' }), /mutants/);
  const budgetOf = (values) => resolveOptions([{ source: 'flag', values }], 'plan').settings.proofBudget;
  assert.deepEqual([{}, { sandbox: false }, { sandbox: false, proofBudget: '1s' }].map(budgetOf), [120_000, 0, 1000]);
});

test.run();
