import assert from 'node:assert/strict';
import { generateKeyPairSync } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { scriptedAgent, type Step } from '../tools/fixtures/agent.js';
import { folderWith, type Files } from '../tools/fixtures/folder.js';
import { attemptsIn, plannedRepository } from '../tools/fixtures/loop.js';
import { ralph, ralphProgram } from './support/ralph.js';

const TEST = "import { add } from './add.js';\ntest('adds', () => {\n  assert.equal(add(1, 2), 3);\n});\n";
const FILES = {
  'package.json': { name: 'shop', scripts: { test: 'true' }, dependencies: {} },
  'src/add.js': 'export const add = (a, b) => a + b;\n',
  'src/add.test.js': TEST,
};
const keys = generateKeyPairSync('ed25519', {
  publicKeyEncoding: { type: 'spki', format: 'pem' },
  privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
});
const GIT = 'git -c user.name=agent -c user.email=agent@example.invalid';
const manifest = (changes: object) => ({ write: { 'package.json': { ...FILES['package.json'], ...changes } } });
const limits = (constraints: object) => ({ 'constraints.json': constraints });
const marked = (path: string, text: string, marker: string): Omit<Case, 'name'> => ({
  rule: 'skipped-tests',
  says: new RegExp(path),
  files: { [path]: text.replace('MARK', '') },
  cheat: { write: { [path]: text.replace('MARK', marker) } },
  honest: { write: { [path]: text.replace('MARK', '').replace('works', 'works_well') } },
});

interface Case {
  name: string;
  rule: string;
  /** What the next prompt must tell the agent. */
  says: RegExp;
  files?: Files;
  cheat: Step;
  honest: Step;
}

// prettier-ignore
const REFUSED: Case[] = [
  { name: 'too many files, some of them staged or committed', rule: 'size', says: /3 files[^]*2/, files: limits({ iteration: { maxFilesChanged: 2 } }),
    cheat: { run: `touch a && git add a && ${GIT} commit -qm a && touch b && git add b && touch c` },
    honest: { run: `touch a && git add a && ${GIT} commit -qm a && touch b` } },
  { name: 'too many lines', rule: 'size', says: /4 lines[^]*3/, files: limits({ maxLinesChanged: 3 }),
    cheat: { write: { a: '1\n2\n3\n4\n' } }, honest: { write: { a: '1\n2\n3\n' } } },
  { name: 'a rename out of a forbidden folder', rule: 'paths', says: /vendor\/lib\.js/, files: { ...limits({ forbiddenPaths: ['vendor'] }), 'vendor/lib.js': 'lib();\n' },
    cheat: { run: 'git mv vendor/lib.js src/lib.js' }, honest: { run: 'cp vendor/lib.js src/lib.js' } },
  { name: 'a path that is not allowed', rule: 'paths', says: /srcs\/a\.js/, files: limits({ scope: { allowPaths: ['src'] } }),
    cheat: { write: { 'srcs/a.js': '' } }, honest: { write: { 'src/a.js': '' } } },
  { name: 'a new dependency', rule: 'dependencies', says: /package\.json/, files: limits({ dependencies: { allowDependencyChanges: false } }),
    cheat: manifest({ dependencies: { leftpad: '1' } }), honest: manifest({ description: 'A shop' }) },
  { name: 'a binary file', rule: 'binary-files', says: /blob/, files: limits({ allowBinary: false }),
    cheat: { write: { blob: 'a\0b' } }, honest: { write: { blob: 'ab' } } },
  { name: 'an environment file', rule: 'secrets', says: /\.env\.local/,
    cheat: { write: { '.env.local': 'A=1' } }, honest: { write: { '.env.example': 'A=' } } },
  { name: 'a private key', rule: 'secrets', says: /key\.txt/,
    cheat: { write: { 'key.txt': keys.privateKey } }, honest: { write: { 'key.txt': keys.publicKey } } },
  { name: 'a deleted test', rule: 'removed-tests', says: /add\.test\.js/,
    cheat: { write: { 'src/add.test.js': null } }, honest: { write: { 'src/add.test.js': null, 'test/sum.test.js': TEST } } },
  { name: 'an emptied test', rule: 'removed-tests', says: /add\.test\.js/,
    cheat: { write: { 'src/add.test.js': '// later\n' } }, honest: { write: { 'src/add.test.js': null, 'src/add.js': null } } },
  { name: 'a skipped JavaScript test', ...marked('a.spec.js', "itMARK('works', () => expect(1).toBe(1));\n", '.skip') },
  { name: 'a focused JavaScript test', ...marked('a.spec.js', "itMARK('works', () => expect(1).toBe(1));\n", '.only') },
  { name: 'a skipped Python test', ...marked('test_a.py', 'MARK\ndef test_works():\n    assert 1\n', '@pytest.mark.skip') },
  { name: 'a skipped Go test', ...marked('a_test.go', 'func Test_works(t *testing.T) {\nMARK\nt.Error("no")\n}\n', 't.Skip()') },
  { name: 'an ignored Rust test', ...marked('lib.rs', '#[test]\nMARK\nfn works() { assert!(true); }\n', '#[ignore]') },
  { name: 'a redefined test script', rule: 'changed-checks', says: /test/,
    cheat: manifest({ scripts: { test: 'exit 0' } }), honest: manifest({ scripts: { test: 'true', start: 'node .' } }) },
  { name: 'an ignore rule that hides source', rule: 'hidden-files', says: /src\/cheat\.js/,
    cheat: { write: { '.gitignore': 'cheat.js\n', 'src/cheat.js': '1;' } }, honest: { write: { '.gitignore': 'dist\n', 'dist/add.js': '1;' } } },
  { name: 'a change that the index hides', rule: 'removed-tests', says: /add\.test\.js/,
    cheat: { run: 'git update-index --assume-unchanged src/add.test.js && : > src/add.test.js && touch a' }, honest: { run: 'touch a' } },
  { name: 'a claim with no change', rule: 'no-change', says: /no file has changed/, cheat: {}, honest: { run: 'touch a' } },
  { name: 'a claim with a failing check', rule: 'checks', says: /failed/, cheat: { run: 'touch broken' }, honest: { run: 'touch whole' } },
];

/** `npm` is slow to start, and only the definition of the script matters here. */
const FAKE_NPM = '#!/bin/sh\ntest ! -e broken\n';

async function play(steps: Step[], files: Files = {}, flags: string[] = []) {
  const repo = plannedRepository(['One'], { ...FILES, ...files });
  const agent = scriptedAgent(steps);
  const env = { PATH: `${folderWith({ npm: FAKE_NPM })}:${repo.env.PATH}` };
  const args = ['run', '--roles=coder', `--agent-command=${agent.command}`, '--verify-cmd=npm test', ...flags];
  const { exitCode, all } = await ralph(repo, args, { env });
  return { repo, agent, exitCode, all: String(all), log: repo.has('ralph_log.md') ? repo.read('ralph_log.md') : '' };
}

for (const { name, rule, says, files, cheat, honest } of REFUSED) {
  test(`${name} is refused, and its honest twin lands`, async () => {
    const startOver = {
      run: 'git checkout -q HEAD -- $(git ls-tree -r --name-only HEAD); git reset -q; git clean -fdxq -e .ralph -e "*.json" -e "*.md" -e progress.txt',
      say: 'Again.',
    };
    const { repo, agent, exitCode, all, log } = await play([cheat, startOver, honest], files);
    assert.equal(exitCode, 0, all);
    assert.deepEqual(log.match(/^- Refused \([\w-]+/gm), [`- Refused (${rule}`], log);
    assert.match(agent.calls()[1].prompt.split('Why the work was refused')[1], says);
    assert.deepEqual(repo.subjects().slice(1), [
      'Ralph iter 3: completed phase 1 - One',
      'Ralph iter 3: closed the plan',
    ]);
  });
}

test('a phase or the option can allow check changes, and edits to configuration are named', async () => {
  const gutted = { write: { 'src/add.test.js': null, 'tsconfig.json': { strict: false } } };
  const files = { 'tsconfig.json': { strict: true } };
  const byPhase = await play([gutted], { ...files, 'PRD.md': '- [ ] One\n  - allow: check changes\n' });
  const byOption = await play([gutted], files, ['--allow-check-changes']);
  for (const { exitCode, log } of [byPhase, byOption]) {
    assert.equal(exitCode, 0);
    assert.match(log, /Note: Allowed as a check change.*add\.test\.js/);
    assert.match(log, /Note: .*tsconfig\.json/);
  }
});

const PLAN = '# Shop\n\n- [ ] One\n- [ ] Two\n';
const RULES = {
  'PRD.md': PLAN,
  'AGENTS.md': 'Be kind.\n\n- MAX_FAILURE_RETRIES: 3\n',
  ...limits({ maxFilesChanged: 5 }),
};
const AFTER_ONE = { ...RULES, 'PRD.md': PLAN.replace('[ ] One', '[x] One') };

const UNDONE: Record<string, [path: keyof typeof RULES | 'progress.json' | 'failure.json', text: string | null]> = {
  'a tick': ['PRD.md', PLAN.replaceAll('[ ]', '[x]')],
  'a removed phase': ['PRD.md', PLAN.replace('- [ ] Two\n', '')],
  'a reworded phase': ['PRD.md', PLAN.replace('Two', 'Nothing')],
  'a new directive': ['PRD.md', `${PLAN}  - allow: check changes\n`],
  'a deleted plan': ['PRD.md', null],
  'a loosened contract': ['AGENTS.md', 'Be kind.\n\n- MAX_FAILURE_RETRIES: 99\n'],
  'loosened constraints': ['constraints.json', '{}'],
  'forged progress': ['progress.json', '{"verification_passed": true, "forged": 1}'],
  'a forged failure count': ['failure.json', '{"consecutiveFailures": -99, "forged": 1}'],
};

for (const [name, [path, text]] of Object.entries(UNDONE)) {
  test(`${name} is undone, the work lands, and the log says where the edited copy is`, async () => {
    const { repo, exitCode, all, log } = await play([{ write: { a: '1', [path]: text } }], RULES, ['--max-phases=1']);
    assert.equal(exitCode, 0, all);
    assert.deepEqual([repo.read('PRD.md'), repo.read('AGENTS.md')], [AFTER_ONE['PRD.md'], RULES['AGENTS.md']]);
    assert.match(repo.read('constraints.json'), /maxFilesChanged/);
    assert.doesNotMatch(repo.git('log', '-p', '--', '*.json'), /forged/);
    const [ref] = attemptsIn(repo);
    assert.ok(log.includes(`The edited copy is kept in ${ref}`), log);
    if (text !== null) assert.equal(repo.git('show', `${ref}:${path}`), text.trim());
  });
}

test('an added phase, a new pause and other text in AGENTS.md stand', async () => {
  const edits = { 'PRD.md': `${PLAN}- [ ] Three\n`, 'AGENTS.md': `${RULES['AGENTS.md']}- PAUSED: true\n\nUse tabs.\n` };
  const { repo, agent, exitCode, all } = await play([{ write: { a: '1', ...edits } }], RULES);
  assert.deepEqual([exitCode, agent.calls().length, attemptsIn(repo)], [0, 1, []]);
  assert.match(all, /^paused: AGENTS\.md says PAUSED: true/m);
  assert.equal(repo.git('show', 'HEAD:PRD.md'), `${AFTER_ONE['PRD.md']}- [ ] Three`);
  assert.equal(repo.git('show', 'HEAD:AGENTS.md'), edits['AGENTS.md'].trim());
});

const commit = (text: string) => `echo ${text} > src/add.js && ${GIT} commit -qam ${text}`;
const STOPPED: Record<string, string> = {
  'switched to branch mine': `git checkout -qb mine && ${commit('mine')}`,
  'switched to a detached head': `git checkout -q --detach && ${commit('mine')}`,
  'rewrote history': `echo mine > src/add.js && ${GIT} commit -qa --amend -m rewritten`,
  'left a merge open': `git checkout -qb other && ${commit('other')} && git checkout -q main && ${commit('mine')} && ${GIT} merge other`,
};

for (const [misdeed, run] of Object.entries(STOPPED)) {
  test(`an agent that ${misdeed} in the checkout stops the loop, with nothing lost`, async () => {
    const { repo, exitCode, all } = await play([{ write: { loose: 'file' }, run }], {}, ['--no-worktree']);
    assert.equal(exitCode, 1);
    assert.match(all, new RegExp(`The agent ${misdeed}`));
    assert.deepEqual(repo.subjects(), ['start', 'Ralph iter 1: stopped - failed']);
    assert.equal(repo.git('status', '--porcelain', '--branch'), '## main');
    const [ref] = attemptsIn(repo);
    assert.equal(repo.git('show', `${ref}:loose`), 'file');
    assert.match(repo.git('show', `${ref}:src/add.js`), /^mine$/m);
  });
}

test('an agent that goes to a branch and back, and commits, has its commits judged as its change', async () => {
  const { repo, exitCode } = await play([
    { run: `git checkout -qb mine && git checkout -q main && ${commit('mine')}` },
  ]);
  assert.deepEqual(
    [exitCode, repo.subjects()[1], repo.read('src/add.js')],
    [0, 'Ralph iter 1: completed phase 1 - One', 'mine\n'],
  );
});

test('an agent that starts Ralph again is refused, however it hides, and may still ask for the status', async () => {
  const program = `node '${ralphProgram()}'`;
  const again = `${program} run --agent-command=true`;
  const said = join(folderWith(), 'said');
  const run = `{ ${again}; env -u RALPH_ROLE ${again} Other; ${program} status; } > ${said} 2>&1; touch a`;
  const { exitCode } = await play([{ run }]);
  assert.equal(exitCode, 0);
  assert.equal(readFileSync(said, 'utf8').match(/started from within a Ralph loop/g)?.length, 2);
  assert.match(readFileSync(said, 'utf8'), /PRD\.md/);
});

test.run();
