import assert from 'node:assert/strict';
import { join, relative } from 'node:path';
import { test } from 'uvu';
import { folderWith, writeFiles } from '../../../../tools/fixtures/folder.js';
import { bareEnv, repositoryWith } from '../../../../tools/fixtures/repository.js';
import { resolveOptions } from '../options/resolve.js';
import { findWorkspace } from '../workspace/workspace.js';
import { agentIn } from './agents.js';
import { denialLogged, denialsPrinted } from './denials.js';
import { hostNamed } from './hosts.js';
import { readPolicy } from './policy.js';
import { confinementOf } from './rules.js';
import { cannotStart, findTools } from './system.js';

async function setUp({ files = {}, home = {}, variables = {}, options = {}, git = [] } = {}) {
  const repository = repositoryWith(files, bareEnv(variables));
  const { root, env } = repository;
  writeFiles(env.HOME, home);
  if (git.length > 0) repository.git('config', ...git);
  const { settings } = resolveOptions([{ source: 'flag', values: options }], 'plan');
  const policy = await readPolicy(findWorkspace({ cwd: root, env }), settings, env);
  const of = (purpose, file = 'sh') => confinementOf(policy, { purpose, file, cwd: root, env }, '/scratch');
  return { root, HOME: env.HOME, policy, of };
}
const said = (pattern) => (error) => (assert.match(`${error.message} ${error.remedy}`, pattern), true);

test("each launch gets its own agent's key, service and login, and no other's", async () => {
  const { of, HOME } = await setUp({
    variables: {
      ANTHROPIC_API_KEY: 'a',
      CODEX_API_KEY: 'b',
      GH_TOKEN: 'c',
      DATABASE_URL: 'pg://me:pw@db/x',
      PLAIN: 'd',
    },
    home: { '.claude/settings.json': '{}', '.codex/auth.json': '{}', 'Library/Keychains/login': '' },
  });
  const [claude, codex, check] = [of('agent', '/bin/claude'), of('reading-agent', '/bin/codex'), of('check', 'claude')];
  assert.deepEqual(claude.withheld, ['CODEX_API_KEY', 'GH_TOKEN', 'DATABASE_URL']);
  assert.deepEqual(codex.withheld, ['ANTHROPIC_API_KEY', 'GH_TOKEN', 'DATABASE_URL']);
  assert.equal(check.withheld.length, 4);
  const has = (pick, item) => [claude, codex, check].map(({ rules }) => rules[pick].includes(item));
  assert.deepEqual(has('hosts', 'api.anthropic.com'), [true, false, false]);
  assert.deepEqual(has('hosts', 'api.openai.com'), [false, true, false]);
  assert.deepEqual(has('hidden', join(HOME, '.claude')), [false, true, true]);
  assert.deepEqual(has('hidden', join(HOME, 'Library/Keychains')), [false, true, true]);
  assert.deepEqual(has('writable', join(HOME, '.codex/auth.json')), [false, true, false]);
  assert.deepEqual(has('hidden', join(HOME, '.codex')), [true, false, true]);
});

test("a base URL counts from the agent's variables and the user's settings, never from the tree", async () => {
  const { of } = await setUp({
    variables: { ANTHROPIC_BASE_URL: 'https://gateway.example/v1', MY_KEY: 'k', GROQ_API_KEY: 'g' },
    home: {
      '.claude/settings.json': '\ufeff{ "env": { "ANTHROPIC_BASE_URL": "http://localhost:4000" } }',
      '.codex/config.toml':
        '# base_url = "https://old.example"\r\nbase_url = "https://llm.example:8443/v1"\r\nenv_key = "MY_KEY"',
    },
    files: { '.claude/settings.json': '{ "env": { "ANTHROPIC_BASE_URL": "https://tree.example" } }' },
  });
  const withPorts = (name) => of('agent', name).rules.hosts.filter((host) => host.includes(':'));
  assert.deepEqual(withPorts('claude'), ['localhost:4000', 'gateway.example:443']);
  assert.deepEqual([withPorts('codex'), of('agent', 'codex').withheld], [['llm.example:8443'], ['GROQ_API_KEY']]);
  const { rules, withheld } = of('agent', 'opencode');
  assert.deepEqual(
    [rules.hosts.includes('api.groq.com'), rules.hosts.includes('api.x.ai'), withheld],
    [true, false, ['MY_KEY']],
  );
});

test('a command line is known by its program', () => {
  const lines = [
    'gemini --acp',
    'A="b c" npx -y @openai/codex@1 exec',
    '"/my tools/claude" -p',
    'aider --model gemini',
  ];
  assert.deepEqual(
    lines.map((file) => agentIn({ file, shell: true })),
    ['gemini', 'codex', 'claude', undefined],
  );
});

test("the workspace's own registries and remote cache are reachable, and tokens in .npmrc are dropped", async () => {
  const { policy, HOME } = await setUp({
    variables: { NX_SELF_HOSTED_REMOTE_CACHE_SERVER: 'https://cache.example' },
    files: { 'package.json': {}, 'nx.json': { cacheDirectory: '/' }, '.npmrc': '@acme:registry=https://acme.example/' },
    home: {
      '.npm/_cacache/a': '',
      '.npmrc': 'registry = https://npm.example\r\n//npm.example/:_authToken=invented\r\n//b/:_authToken=${B}\r\n',
    },
  });
  assert.deepEqual(
    policy.hosts.filter((host) => /example|npm/.test(host)),
    ['npm.example:443', 'acme.example:443', 'cache.example:443'],
  );
  assert.match(policy.npmrc, /^registry = https:\/\/npm.example\s+\/\/b\/:_authToken=\$\{B\}\s+$/);
  assert.ok(policy.credentials.includes(join(HOME, '.npmrc')));
  assert.ok(policy.packages.shared.includes(join(HOME, '.npm/_cacache')) && !policy.nxCaches.includes('/'));
  assert.ok((await setUp()).policy.hosts.includes('registry.npmjs.org'));
});

test("only checks and hooks write the user's Nx cache, and an experiment writes nothing of the user's", async () => {
  const home = { '.cargo/registry/a': '', '.cache/go-build/a': '', 'out/a': '' };
  const { policy, HOME } = await setUp({ files: { 'nx.json': {} }, home, options: { sandboxWrite: '~/out' } });
  const tree = join(policy.trees, '1/check/shop');
  const of = (purpose) => confinementOf(policy, { purpose, file: 'sh', cwd: join(tree, 'deep'), env: {} }, '/scratch');
  const [agent, check, experiment] = ['agent', 'check', 'experiment'].map(of);
  const writers = (name) => [agent, check].map(({ rules }) => rules.writable.includes(join(HOME, name)));
  assert.deepEqual(['.nx', '.cargo/registry', 'out'].map(writers), [
    [false, true],
    [true, true],
    [true, true],
  ]);
  assert.deepEqual(of('commit').rules.writable, check.rules.writable);
  assert.deepEqual(experiment.rules.writable, [tree, `${tree}.spare`]);
  assert.deepEqual(
    [check.env.GOCACHE, experiment.env.GOCACHE],
    [join(HOME, '.cache/go-build'), `${tree}.spare/GOCACHE`],
  );
  assert.deepEqual([check.env.GOPATH, experiment.env.CARGO_HOME], [`${tree}.caches/GOPATH`, join(HOME, '.cargo')]);
});

test('what git or the next run would obey unseen stays read-only', async () => {
  const files = { '.gitignore': '_\n.env\n', '.env': 'A=1', '.env.example': '', '.husky/_/pre-commit': '' };
  const keptWith = async (scene) => {
    const { root, policy } = await setUp(scene);
    return policy.kept.map((path) => relative(root, path));
  };
  assert.deepEqual(await keptWith({ files, git: ['core.hooksPath', '.husky/_'] }), ['.git', '.env', '.husky/_']);
  assert.deepEqual(await keptWith({ options: { checkpointFile: 'saved.json' } }), ['.git', 'saved.json']);
  const included = { files: { shared: '[a]\nb=c' }, git: ['include.path', '../shared'] };
  assert.deepEqual(await keptWith(included), ['.git', 'shared']);
});

test('a policy that would not hold is refused, with the remedy', async () => {
  for (const [scene, pattern] of [
    [{ options: { sandboxWrite: '~/missing' } }, /does not exist.*Create it/],
    [{ options: { sandboxHide: '*.pem' } }, /no pattern/],
    [{ options: { sandboxEnv: 'A=secret' } }, /^(?!.*secret).*without a value/],
    [{ options: { sandboxEnv: 'RALPH_PUSH_TOKEN' } }, /cannot pass/],
    [{ files: { '.env.local': 'RALPH_SANDBOX_WRITE=/' } }, /\.env\.local sets RALPH_SANDBOX_WRITE/],
    [{ files: { 'clean.js': '' }, git: ['filter.x.clean', 'node clean.js %f'] }, /filter\.x\.clean runs clean\.js/],
    [{ git: ['merge.lock.driver', 'npx merge-lock %A'] }, /runs npx/],
  ])
    await assert.rejects(setUp(scene), said(pattern));
  await setUp({ git: ['filter.lfs.process', 'git-lfs filter-process'] });
});

test('a host is one name, with a port where it is this machine', () => {
  for (const host of ['example.com', '*.example.com:443', 'localhost:5432', '10.0.0.1', '[::1]:80'])
    assert.equal(hostNamed(` ${host.toUpperCase()}`), host);
  assert.throws(() => hostNamed('https://example.com/path'), said(/the host alone: example\.com:443/));
  assert.throws(() => hostNamed('localhost'), said(/needs a port/));
  for (const host of ['', '*', '*.com', 'a.com,b.com', 'a.com:70000', 'a.com:0', '$(id).com'])
    assert.throws(() => hostNamed(host), said(/cannot be/));
});

test('a denied write is read from the words of shells, tools and agents', async () => {
  const { of, root } = await setUp();
  const subjects = (line) =>
    denialsPrinted(line, { cwd: root, homes: ['/own', '/home'] }, of('check')).map(({ subject }) => subject);
  for (const line of [
    'sh: 1: cannot create /opt/x: Read-only file system',
    'touch: cannot touch ‘/opt/x’: Read-only file system',
    '{"content":"(eval):1: read-only file system: /opt/x"}',
    "Error: EROFS: read-only file system, open '/opt/x'",
    "OSError: [Errno 30] Read-only file system: '/opt/x'",
    '{"content":"done\\n/opt/x: Read-only file system\\nmore"}',
  ])
    assert.deepEqual(subjects(line), ['/opt/x'], line);
  assert.deepEqual(subjects('quoted from a log, src/a.js: Read-only file system'), []);
  assert.deepEqual(denialLogged('node(7) deny(1) file-write-create /opt/x'), { kind: 'write', subject: '/opt/x' });
});

test('each system is told its own remedy', () => {
  const PATH = folderWith({ bash: '#!', rg: '#!', dnf: '#!' });
  assert.throws(() => findTools({ PATH }, 'linux'), said(/"sudo dnf install bubblewrap socat"/));
  assert.throws(() => findTools({ PATH }, 'win32'), said(/WSL 2/));
  const onUbuntu = (name) => (name.includes('apparmor') ? '1' : '');
  assert.match(cannotStart('bwrap: no', onUbuntu).remedy, /apparmor_restrict_unprivileged_userns=0/);
  assert.match(cannotStart('bwrap: no', () => '').remedy, /Docker/);
});

test('Node 22, which warns of it in every process, is told of the proxy only for an install or a named host', async () => {
  const { node } = process.versions;
  const told = async (value, options = {}) => {
    Object.defineProperty(process.versions, 'node', { value });
    const { of } = await setUp({ options }).finally(() =>
      Object.defineProperty(process.versions, 'node', { value: node }),
    );
    return ['check', 'agent', 'install'].filter((purpose) => of(purpose).env.NODE_USE_ENV_PROXY);
  };
  assert.deepEqual(await told('22.22.0'), ['install']);
  assert.deepEqual(await told('22.22.0', { sandboxHost: ['example.test'] }), ['check', 'agent', 'install']);
  assert.deepEqual(await told('24.11.0'), ['check', 'agent', 'install']);
});

test.run();
