import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { APPROVE_EACH, scriptedAgent } from '../../tools/fixtures/agent.js';
import { folderWith, type Files } from '../../tools/fixtures/folder.js';
import { consumerOf, registryEnv } from '../support/consumer.js';
import { NX_VERSION, PROJECTS, type Workspace } from '../support/nx.js';

const EARLIER_NX = '23.3.3';
const PLUGIN = '@shop/tools';
const PROMPT = '# Name the currency\n\nExport `currency` from libs/money.\n\n- [ ] Add it\n- verify: echo never\n';

const writing = (path: string, text: string) =>
  `exports.default = (tree) => tree.write(${JSON.stringify([path, text]).slice(1, -1)});\n`;

/** Its second version has a migration of each kind. */
const VERSIONS: Record<string, Files> = {
  '1.0.0': { 'migrations.json': {} },
  '2.0.0': {
    'migrations.json': {
      generators: {
        'add-owners': { version: '2.0.0', description: 'Adds OWNERS.', implementation: './add-owners' },
        'rename-answer': { version: '2.0.0', description: 'Renames an export.', implementation: './rename-answer' },
        'name-currency': { version: '2.0.0', description: 'Names the currency.', prompt: './name-currency.md' },
      },
    },
    'add-owners.js': writing('OWNERS', 'shop\n'),
    'rename-answer.js': writing('libs/unrelated/src/index.js', 'export const result = 42;\n'),
    'name-currency.md': PROMPT,
  },
};

/** An upgrade of Nx and of a plugin. The agent is called for the prompts, and for the generator that breaks a test. */
export async function migrationCampaign(): Promise<Workspace> {
  const registry = await serve();
  try {
    const files = { ...PROJECTS, '.npmrc': `@shop:registry=${registry.url}\n` };
    const workspace = await consumerOf({ source: 'tarball', name: 'ralph', manager: 'npm', nx: EARLIER_NX }, files);
    const env = { ...registryEnv(), NX_DAEMON: 'false', NX_MIGRATE_USE_LOCAL: 'true' };
    const online = (file: string, ...args: string[]) =>
      execa(file, args, { cwd: workspace.root, env, extendEnv: false, stdin: 'ignore' });
    const install = (...more: string[]) =>
      online('npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', ...more);
    await install('--save-dev', '--save-exact', `${PLUGIN}@1.0.0`);
    await workspace.nx(['g', 'ralph:init']);
    workspace.commit('Install');

    await online(join(workspace.root, 'node_modules', '.bin', 'nx'), 'migrate', `${PLUGIN}@2.0.0`);
    await install('--save-dev', '--save-exact', `nx@${NX_VERSION}`);
    addMigrationsOfNx(workspace);
    workspace.commit('Update the packages');
    await runMigrations(workspace);
    return workspace;
  } finally {
    registry.close();
  }
}

/**
 * `nx migrate` fetches Nx itself only from a registry that serves attestations, which a mirror may not. So npm
 * installs it, and its migrations for this major version are listed from the package, as `nx migrate` lists them.
 */
function addMigrationsOfNx(workspace: Workspace): void {
  const { generators } = JSON.parse(workspace.read('node_modules/nx/migrations.json'));
  const own = Object.entries<{ version: string; prompt?: string }>(generators)
    .filter(([, { version }]) => version.startsWith(`${parseInt(NX_VERSION)}.`))
    .map(([name, entry]) => {
      const prompt = entry.prompt && `tools/ai-migrations/nx/${NX_VERSION}/${name}.md`;
      if (prompt) workspace.write({ [prompt]: workspace.read(`node_modules/nx/${entry.prompt}`) });
      return { ...entry, package: 'nx', name, prompt };
    });
  const { migrations } = JSON.parse(workspace.read('migrations.json'));
  workspace.write({ 'migrations.json': { migrations: [...own, ...migrations] } });
}

async function runMigrations(workspace: Workspace): Promise<void> {
  const listed = JSON.parse(workspace.read('migrations.json')).migrations;
  assert.equal(JSON.parse(workspace.read('node_modules/nx/package.json')).version, NX_VERSION);
  assert.ok(listed.some((migration) => migration.package === 'nx'));
  const written = await workspace.ralph(['campaign', '--migrations']);
  assert.match(String(written.all), new RegExp(`${listed.length} migrations remain`));

  const money = 'libs/money/src/index.js';
  const agent = scriptedAgent({
    reviewer: [{ say: APPROVE_EACH }],
    [`${PLUGIN}:rename-answer/coder`]: [
      { run: "sed -i.bak 's/it.answer/it.result/' libs/unrelated/src/index.test.js; rm libs/unrelated/src/*.bak" },
    ],
    [`${PLUGIN}:name-currency/coder`]: [
      { write: { [money]: `${workspace.read(money)}export const currency = 'USD';\n` } },
    ],
  });
  const { exitCode, all } = await workspace.ralph([
    'run',
    `--agent-command=${agent.command}`,
    '--roles=coder,reviewer',
  ]);
  assert.equal(exitCode, 0, String(all));

  const ids = listed.map((migration) => `${migration.package}:${migration.name}`);
  const completed = workspace.subjects().flatMap((subject) => /completed phase \d+ - (.*)/.exec(subject)?.[1] ?? []);
  assert.deepEqual(completed, ids);
  const needsAgent = ids.filter((id, at) => listed[at].prompt || id.endsWith('rename-answer'));
  for (const role of ['coder', 'reviewer'])
    assert.deepEqual(
      agent.calls(role).map(({ env }) => env.RALPH_PHASE_TITLE),
      needsAgent,
    );

  const promptFor = (name: string) =>
    agent.calls('coder').find(({ env }) => env.RALPH_PHASE_TITLE?.endsWith(name))?.prompt ?? '';
  assert.match(promptFor('name-currency'), /Export `currency` from libs\/money/);
  assert.match(promptFor('rename-answer'), /has run the migration's generator[^]*unrelated:test failed/);
  assert.deepEqual([workspace.read('OWNERS'), workspace.git('status', '--short')], ['shop\n', '']);
}

/** A registry on this machine that holds the plugin alone. */
async function serve(): Promise<{ url: string; close(): void }> {
  const manifestOf = (version: string) => ({
    name: PLUGIN,
    version,
    'nx-migrations': { migrations: './migrations.json' },
  });
  const server = createServer((request, response) => {
    const version = /(\d+\.\d+\.\d+)\.tgz$/.exec(request.url ?? '')?.[1];
    if (version) {
      const files = Object.entries({ ...VERSIONS[version], 'package.json': manifestOf(version) });
      const folder = folderWith(Object.fromEntries(files.map(([path, content]) => [`package/${path}`, content])));
      return response.end(execFileSync('tar', ['-cz', '-C', folder, 'package']));
    }
    const versions = Object.keys(VERSIONS).map((each) => [
      each,
      { ...manifestOf(each), dist: { tarball: `${url}tools-${each}.tgz` } },
    ]);
    response.setHeader('content-type', 'application/json');
    return response.end(
      JSON.stringify({ name: PLUGIN, 'dist-tags': { latest: '2.0.0' }, versions: Object.fromEntries(versions) }),
    );
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  return { url, close: () => void server.close().closeAllConnections() };
}
