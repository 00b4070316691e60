/** Runs actionlint on this repository's workflows, and on those that the ci generator writes. It must be on PATH. */
import { readdirSync, readFileSync } from 'node:fs';
import { execa } from 'execa';
import { FsTree } from 'nx/src/generators/tree';
import type { CiOptions } from '../packages/plugin/src/generators/ci/ci.generated.js';
import ci from '../packages/plugin/src/generators/ci/generator.js';
import { folderWith, type Files } from './fixtures/folder.js';

/** Between them, they take every branch of the template, every agent and every package manager. */
const VARIANTS: Record<string, [CiOptions, Files]> = {
  default: [{}, { 'package-lock.json': {} }],
  pnpm: [{ agent: 'codex', onPush: true }, { 'pnpm-lock.yaml': '' }],
  yarn: [{ agent: 'copilot', pullRequest: true }, { 'yarn.lock': '' }],
  berry: [{ agent: 'opencode', pullRequest: true, onPush: true }, { 'package.json': { packageManager: 'yarn@4.9.1' } }],
  bun: [{ agent: 'gemini', schedule: 'off' }, { 'bun.lock': '' }],
  hermes: [{ agent: 'hermes', schedule: '0 3 * * 1-5' }, { '.nvmrc': '22' }],
  circle: [
    { label: 'agent: ralph', onPush: true },
    { '.github/workflows/test.yml': 'name: Tests\non: [push, pull_request]\n' },
  ],
  command: [{ agentCommand: `./agent --say "it's: #1"` }, {}],
};

const workflows: Files = {};
for (const name of readdirSync('.github/workflows')) workflows[name] = readFileSync(`.github/workflows/${name}`);
for (const [name, [options, files]] of Object.entries(VARIANTS)) {
  const tree = new FsTree(folderWith({ '.git/HEAD': '', 'package.json': {}, 'nx.json': {}, ...files }), false);
  ci(tree, options);
  workflows[`generated-${name}.yml`] = tree.read('.github/workflows/ralph.yml');
}

const names = Object.keys(workflows);
const { code, failed } = await execa('actionlint', names, {
  cwd: folderWith(workflows),
  stdio: 'inherit',
  reject: false,
});
if (code === 'ENOENT') console.error('actionlint is not on PATH. conda-forge and Homebrew have it.');
if (failed) process.exitCode = 1;
else console.log(`actionlint passes ${names.length} workflows.`);
