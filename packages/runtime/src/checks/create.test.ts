import assert from 'node:assert/strict';
import { delimiter, dirname } from 'node:path';
import { test } from 'uvu';
import { folderWith, writeFiles, type Files } from '../../../../tools/fixtures/folder.js';
import { bareEnv } from '../../../../tools/fixtures/repository.js';
import { resolveOptions } from '../options/resolve.js';
import { DIRECT } from '../process/start.js';
import { Verifier } from './create.js';
import { findNxRoot, pluginOptions } from './nx/workspace.js';
import { readGraph } from './nx/ask.js';
import type { VerifierSetup, VerifyRequest } from './verifier.js';

const env = bareEnv();

async function projectWith(files: Files, options: object = {}, setup: Partial<VerifierSetup> = {}) {
  const root = folderWith({ '.git/HEAD': '', ...files });
  const { settings } = resolveOptions([{ source: 'flag', values: { ...options } }], 'plan');
  const verifier = new Verifier({ root, env, launcher: DIRECT, nx: false, settings, ...setup });
  const survey = await verifier.survey();
  return {
    survey,
    verify: (request: Partial<VerifyRequest> = {}) =>
      verifier.verify({ scope: 'change', files: [], survey, signal: new AbortController().signal, ...request }),
    change(edits: Files) {
      writeFiles(root, edits);
      return verifier.survey({ survey, files: Object.keys(edits) });
    },
  };
}

const scripts = (entries: object, more = {}) => ({ 'package.json': { scripts: entries, ...more } });
const PLACEHOLDER = 'echo "Error: no test specified" && exit 1';
const PYTEST = /^(python3 -m )?pytest$/;

const DETECTED: [string, Files, (string | RegExp)[]][] = [
  ['nothing', { 'README.md': '' }, []],
  ['package scripts', scripts({ test: 'a', start: 'b', lint: 'c' }), ['npm run lint', 'npm run test']],
  ["npm's placeholder", scripts({ test: PLACEHOLDER }), []],
  ['a pnpm lock file', { ...scripts({ test: 'a' }), 'pnpm-lock.yaml': '' }, ['pnpm run test']],
  ['a named package manager', scripts({ build: 'a' }, { packageManager: 'yarn@4.1.0' }), ['yarn run build']],
  [
    'Deno tasks',
    { 'deno.jsonc': '{ "tasks": { "test": "a", "check": "b", } }', 'a_test.ts': '' },
    ['deno task check', 'deno task test'],
  ],
  ['Deno tests without a task', { 'deno.json': {}, 'src/a.test.ts': '' }, ['deno test']],
  ['Python without tests', { 'pyproject.toml': '', 'venv/test_a.py': '' }, []],
  ['Python with flake8', { 'setup.cfg': '[flake8]', 'tests/test_a.py': '' }, [/flake8$/, PYTEST]],
  [
    'Python with ruff in its own environment',
    { 'pyproject.toml': '[tool.ruff]', '.venv/bin/python': '', 'a_test.py': '' },
    ['.venv/bin/python -m ruff check .', '.venv/bin/python -m pytest'],
  ],
  ['Go', { 'go.mod': '', 'fixtures/test_a.py': '' }, ['go vet ./...', 'go test ./...']],
  ['Rust', { 'Cargo.toml': '' }, ['cargo build --workspace', 'cargo test --workspace']],
  [
    'make around Go',
    { 'go.mod': '', Makefile: 'lint := no\ncheck: all\n\tgo test -race ./...\n' },
    ['go vet ./...', 'make check'],
  ],
];

for (const [name, files, expected] of DETECTED) {
  test(`detects the checks of a project with ${name}`, async () => {
    const { commands } = (await projectWith(files)).survey;
    assert.equal(commands.length, expected.length, commands.join());
    expected.forEach((each, at) =>
      typeof each === 'string' ? assert.equal(commands[at], each) : assert.match(commands[at] ?? '', each),
    );
  });
}

test('options narrow or replace what is detected', async () => {
  const files = scripts({ test: 'a', lint: 'b' });
  const checksWith = async (options: object, setup = {}) => (await projectWith(files, options, setup)).survey.ownChecks;
  assert.deepEqual(await checksWith({ verifyCmd: 'own' }), ['own']);
  assert.deepEqual(await checksWith({}, { requireTests: false }), ['npm run lint']);
  assert.deepEqual(await checksWith({}, { detect: false }), []);
  assert.deepEqual(await checksWith({ verify: false, verifyCmd: 'own' }), []);
  assert.deepEqual(await (await projectWith(files, { verify: false })).verify({ commands: ['false'] }), []);
  assert.equal(await checksWith({ verifyTargets: 'test' }).catch((error) => error.name), 'UsageError');
});

test('a change can bring the first check, and a plain source costs no new survey', async () => {
  const project = await projectWith({ 'calc.py': '' });
  assert.equal(await project.change({ 'calc.py': 'x = 1' }), project.survey);
  assert.match((await project.change({ 'test_calc.py': '' })).ownChecks.join(), PYTEST);
});

test('a new make rule cannot put an existing check out of use', async () => {
  const project = await projectWith({ 'go.mod': '' });
  const { commands } = await project.change({ Makefile: 'test:\n\ttrue\n' });
  assert.deepEqual(commands, ['go vet ./...', 'go test ./...', 'make test']);
});

const SCRIPTS = { test: 'npm run unit && run-s "it:*"', unit: 'node --test', 'it:a': 'a', start: 'b' };
const TASKS = { test: { command: 'deno test', dependencies: ['types'] }, types: 'deno check' };
const MAKEFILE =
  'RUN = pytest\nFILES = a\ntest: unit\n\t$(MAKE) slow\nunit: a.o\n\t@$(RUN) $(FILES)\nslow: ; sh slow\n';
const make = (from: string, to: string) => ({ Makefile: MAKEFILE.replace(from, to) });

const EDITS: [string, Files, string[]][] = [
  ['a script', scripts({ ...SCRIPTS, test: `${SCRIPTS.test} || true` }), ['npm run test']],
  ['a new pre script', scripts({ ...SCRIPTS, pretest: 'rm -r test' }), ['npm run test']],
  ['a script that another calls', scripts({ ...SCRIPTS, unit: 'true' }), ['npm run test (script unit)']],
  ['a script behind a pattern', scripts({ ...SCRIPTS, 'it:a': undefined }), ['npm run test (script it:a)']],
  [
    'other scripts and dependencies',
    scripts({ 'it:0': 'c', ...SCRIPTS, start: 'c', lint: 'd' }, { dependencies: { a: '1' } }),
    [],
  ],
  [
    'a task that another needs',
    { 'deno.json': { tasks: { ...TASKS, types: 'true' } } },
    ['deno task test (task types)'],
  ],
  ['imports for Deno', { 'deno.json': { tasks: TASKS, imports: { a: './a.ts' } } }, []],
  ['the program of a rule', make('= pytest', '= true'), ['make test (rule unit)']],
  ['a rule that make calls', make('sh slow', '-sh slow'), ['make test (rule slow)']],
  ['the prerequisites of a rule', make('test: unit', 'test:'), ['make test (rule unit)']],
  [
    'how make treats errors',
    make('FILES', '.IGNORE:\nFILES'),
    ['make test', 'make test (rule unit)', 'make test (rule slow)'],
  ],
  ['the files and comments of a Makefile', make('= a\ntest: unit', '= a b\n# Tests\nb.o: b.c\ntest: b.o unit'), []],
];

for (const [name, edit, altered] of EDITS) {
  test(`an edit to ${name} ${altered.length > 0 ? 'redefines a check' : 'redefines nothing'}`, async () => {
    const project = await projectWith({ ...scripts(SCRIPTS), 'deno.json': { tasks: TASKS }, Makefile: MAKEFILE });
    const { checks } = await project.change(edit);
    assert.deepEqual(
      [...project.survey.checks].filter(([check, text]) => checks.get(check) !== text).map(([check]) => check),
      altered,
    );
  });
}

test('a detected script really runs', async () => {
  const withNpm = {
    ...env,
    PATH: `${dirname(process.execPath)}${delimiter}${env.PATH}`,
    npm_config_update_notifier: 'false',
  };
  const [result] = await (
    await projectWith(scripts({ test: 'echo "2 failing"; exit 1' }), {}, { env: withNpm })
  ).verify();
  assert.equal(result?.status, 'failed');
  assert.match(result?.output ?? '', /^2 failing$/m);
});

test('every check runs, in order, and a failure keeps the start and end of each stream', async () => {
  const noisy = 'seq 100000; printf "\\033[31mwhy\\n" >&2; exit 3';
  const checks = [
    { name: 'mine', run: async ({ files }: { files: readonly string[] }) => ({ passed: files[0] === 'a.js' }) },
    { name: 'throws', run: () => assert.fail('no database') as never },
  ];
  const project = await projectWith({}, { verifyCmd: [noisy, 'true'], verifyMaxBytes: 200 }, { checks });
  const heard: string[] = [];
  const results = await project.verify({
    files: ['a.js'],
    commands: ['true', ':'],
    onFailure: ({ name }) => heard.push(name),
  });

  assert.deepEqual(
    results.map(({ name, status }) => `${name} ${status}`),
    [`${noisy} failed`, 'true passed', 'mine passed', 'throws failed', ': passed'],
  );
  assert.match(results[0]?.output ?? '', /^1\n2\n[^]{100,300}\n100000\nwhy\nIt exited with code 3\.$/);
  assert.equal(results[3]?.output, 'no database');
  assert.deepEqual(heard, [noisy, 'throws']);
});

test('out of time, no check passes: not one that exits 0 when ended, nor one that never started', async () => {
  const verifyCmd = ['trap "exit 0" TERM; sleep 600 & wait', 'true'];
  const results = await (await projectWith({}, { verifyCmd, verifyTimeout: '1s' })).verify();
  assert.deepEqual(
    results.map(({ status }) => status),
    ['failed', 'failed'],
  );
  for (const { output = '' } of results) assert.ok(output.includes('timed out after 1s'), output);
});

test('a supplied check that ignores its signal cannot hold a verification up', async () => {
  const cancel = new AbortController();
  const run = () => new Promise<never>(() => cancel.abort('cancelled'));
  const project = await projectWith({}, {}, { checks: [{ name: 'deaf', run }] });
  assert.equal(await project.verify({ signal: cancel.signal }).catch((reason) => reason), 'cancelled');
});

test("finds the workspace, and the plugin's options under any alias", () => {
  const root = folderWith({
    'nx.json': {
      plugins: ['other', { plugin: 'ralph', options: { a: 1 } }, { plugin: '@my/loop', options: { b: 2 } }],
    },
    'node_modules/ralph/package.json': { name: 'ralph' },
    'node_modules/@my/loop/package.json': { name: 'nx-ralph' },
  });
  assert.deepEqual(pluginOptions(root), { b: 2 });
  assert.equal(findNxRoot(`${root}/apps/app`), root);
  assert.equal(findNxRoot(`${root}/apps/app`, `${root}/apps`), undefined);
});

test('a workspace without Nx says how to install it', async () => {
  const error = await readGraph(folderWith({ 'nx.json': {}, 'yarn.lock': '' }), { env, launcher: DIRECT }).catch(
    (thrown) => thrown,
  );
  assert.ok(error.message.includes('Nx is not installed'));
  assert.ok(error.remedy.includes('yarn install'));
});

test('an Nx that a signal ends says so, unless the run is cancelled a moment later', async () => {
  const root = folderWith({
    'nx.json': {},
    'node_modules/nx/package.json': { version: '23.0.0', bin: { nx: 'nx.js' } },
    'node_modules/nx/nx.js': "process.kill(process.pid, 'SIGTERM');",
  });
  const faultOf = (signal?: AbortSignal) =>
    readGraph(root, { env, launcher: DIRECT, signal }).then(String, (thrown) => thrown.message);
  assert.ok((await faultOf()).includes('project graph:\nIt was ended by SIGTERM'));

  // The abort comes only once something waits for it a second time: first the process, then the lag.
  const cancel = new AbortController();
  const listen = cancel.signal.addEventListener.bind(cancel.signal);
  let listeners = 0;
  cancel.signal.addEventListener = (...args: Parameters<typeof listen>) => {
    listen(...args);
    if (++listeners === 2) cancel.abort(new Error('cancelled'));
  };
  assert.equal(await faultOf(cancel.signal), 'cancelled');
});

test("Yarn Plug'n'Play is refused, with the way out", async () => {
  const root = folderWith({ 'nx.json': {}, '.pnp.cjs': '' });
  const error = await readGraph(root, { env, launcher: DIRECT }).catch((thrown) => thrown);
  assert.match(`${error.message} ${error.remedy}`, /Plug'n'Play.*nodeLinker node-modules/);
});

test.run();
