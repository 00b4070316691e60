/**
 * Freezes a release: runs its program, and stores what it wrote under `stored/<name>`. The name is the
 * release's version, unless one is given.
 *
 *     npm run freeze -- path/to/node_modules/nx-ralph/dist/ralph.js [name]
 */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { scriptedAgent } from '../../tools/fixtures/agent.js';
import { folderWith, writeFiles } from '../../tools/fixtures/folder.js';
import { bareEnv, repositoryWith } from '../../tools/fixtures/repository.js';
import { installed, linkModules } from '../support/install.js';
import { asWorkspace, NX_JSON, NX_VERSION, nxEnv } from '../support/nx.js';
import { cloneOf, homeOf, store, STORED } from './archive.js';
import { factsOf, marksIn, start, type Told } from './facts.js';
import { CHECK, CHECKPOINT, KILL, NO_MODEL, SCENES, type Scene } from './scenes.js';

/** Wraps the scripted agent's reply in the last line that Claude Code prints. */
const PRICED = `#!/usr/bin/env node
const result = require('node:child_process').execSync('play', { encoding: 'utf8', stdio: ['inherit', 'pipe', 'inherit'] });
const usage = { inputTokens: 1000, cacheReadInputTokens: 200, cacheCreationInputTokens: 0, outputTokens: 50, costUSD: 0.25 };
const event = { type: 'content_block_delta', delta: { text: result } };
console.log(JSON.stringify({ type: 'stream_event', event }));
console.log(JSON.stringify({ type: 'result', subtype: 'success', is_error: false, result, modelUsage: { scripted: usage } }));
`;

if (process.argv[2] === undefined) throw new Error("Give the path of the release's dist/ralph.js.");
const program = resolve(process.argv[2]);
const packageRoot = resolve(program, '../..');
const manifest = JSON.parse(readFileSync(join(packageRoot, 'package.json'), 'utf8'));
const release = process.argv[3] ?? manifest.version;
const target = join(STORED, release);
if (existsSync(target)) throw new Error(`${release} is already frozen. To record it again, delete ${target}.`);

for (const [name, scene] of Object.entries(SCENES)) await record(scene, join(target, name));
await recordInWorkspace();
console.log(`Wrote ${target}`);

async function record(scene: Scene, folder: string): Promise<void> {
  const { plan, script, priced, killsAtGit } = scene;
  const bin = folderWith({ play: `#!/bin/sh\nexec ${scriptedAgent(script).command}\n`, claude: PRICED });
  const env = bareEnv({
    PID_FILE: join(bin, 'pid'),
    ...NO_MODEL,
    RALPH_SANDBOX: 'false',
  });
  const files = { 'README.md': 'A shop.\n', ...(plan && { 'PRD.md': plan }), ...scene.committed };
  const repo = repositoryWith(files, { ...env, PATH: `${bin}${delimiter}${env.PATH}` });
  repo.write(scene.uncommitted ?? {});

  const agent = priced ? '--agent=claude' : '--agent-command=play';
  const saved = plan ? [] : [`--checkpoint-file=${join(homeOf(repo), CHECKPOINT)}`];
  const run = scene.args && ['run', agent, scene.check ?? CHECK, ...scene.args, ...saved];
  const commands = [run, scene.next].filter((args) => args !== undefined);
  for (const args of commands) {
    const isLast = args === commands.at(-1);
    if (isLast && killsAtGit) writeFiles(bin, { git: killingGit(killsAtGit) });
    const running = start(program, repo, args);
    writeFiles(bin, { pid: String(running.pid) });
    const { exitCode, signal, all } = await running;
    assert.equal(signal ?? exitCode, isLast ? scene.ends : 0, all);
  }
  writeFiles(bin, { git: null });
  store(repo, folder);

  const told: Told = { inPlace: await factsOf(program, repo), inClone: await factsOf(program, cloneOf(repo)), log: {} };
  const last = told.inPlace.report[0]?.iterations.at(-1)?.iteration ?? (plan ? 0 : (script.coder?.length ?? 0));
  for (let iteration = 1; iteration <= last; iteration++) {
    told.log[iteration] = await marksIn(program, repo, String(iteration));
  }
  writeFiles(folder, { 'facts.json': told });
}

function killingGit({ when, args }: NonNullable<Scene['killsAtGit']>): string {
  const git = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
  const first = when === 'after' ? `'${git}' "$@"; ` : '';
  return `#!/bin/sh\ncase "$*" in *'${args}'*) ${first}${KILL}; exit 1 ;; esac\nexec '${git}' "$@"\n`;
}

/** The workflow needs the package installed beside Nx. */
async function recordInWorkspace(): Promise<void> {
  const repo = repositoryWith(
    {
      '.gitignore': 'node_modules\n.nx\n',
      'nx.json': NX_JSON,
      'package.json': { name: 'workspace', private: true, devDependencies: { nx: NX_VERSION, ralph: '*' } },
    },
    nxEnv(),
  );
  linkModules(installed({ ...manifest.dependencies, nx: NX_VERSION }), repo.root);
  for (const name of ['package.json', ...manifest.files]) {
    cpSync(join(packageRoot, name), join(repo.root, 'node_modules/ralph', name), { recursive: true });
  }
  const { exitCode, all } = await asWorkspace(repo).nx(['g', 'ralph:ci', '--agent-command=play']);
  assert.equal(exitCode, 0, String(all));
  writeFiles(target, { 'workflow.yml': repo.read('.github/workflows/ralph.yml') });
}
