import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { folderWith, writeFiles } from '../../tools/fixtures/folder.js';
import { repositoryAt } from '../../tools/fixtures/repository.js';
import { registryEnv } from './consumer.js';
import { cached, linkModules } from './install.js';
import { asWorkspace, NX_VERSION, nxEnv, type Workspace } from './nx.js';

const PLUGINS = ['nx', '@nx/js', '@nx/react', '@nx/vite', '@nx/vitest', '@nx/eslint', '@nx/web'];
const USUAL = ['--linter=eslint', '--unitTestRunner=vitest', '--formatter=prettier', '--no-interactive'];

/** The generator's arguments for a library. */
export function library(name: string): string[] {
  return ['@nx/js:library', `libs/${name}`, `--importPath=@shop/${name}`, '--bundler=none', ...USUAL];
}

const GENERATORS = [
  ['@nx/js:init', '--addTsPlugin', '--formatter=prettier'],
  library('money'),
  library('cart'),
  ['@nx/react:application', 'apps/web', '--bundler=vite', '--e2eTestRunner=none', '--style=css', '--minimal', ...USUAL],
];

/** A workspace made by Nx's own generators: React with Vite, two libraries, Vitest, module boundaries and Prettier. */
export function generatedWorkspace(): Workspace {
  const template = cached(JSON.stringify([NX_VERSION, PLUGINS, GENERATORS]), generate);
  const root = folderWith();
  execFileSync('sh', ['-c', 'tar -c --exclude=./node_modules . | tar -x -C "$0"', root], { cwd: template });
  linkModules(template, root);
  // npm rewrites this file in place, which would reach the template through the link.
  rmSync(join(root, 'node_modules', '.package-lock.json'));
  return asWorkspace(repositoryAt(root, { ...environment(), npm_config_offline: 'true' }));
}

function generate(root: string): void {
  writeFiles(root, {
    '.gitignore': 'node_modules\n.nx\ndist\nout-tsc\n*.tsbuildinfo\n',
    'nx.json': {
      defaultBase: 'main',
      neverConnectToCloud: true,
      analytics: false,
      namedInputs: { default: ['{projectRoot}/**/*', 'sharedGlobals'], production: ['default'], sharedGlobals: [] },
    },
    'package.json': {
      name: '@shop/source',
      private: true,
      workspaces: ['apps/*', 'libs/*'],
      devDependencies: Object.fromEntries(PLUGINS.map((name) => [name, NX_VERSION])),
    },
  });
  const env = { ...environment(), ...registryEnv() };
  const run = (file: string, ...args: string[]) => execFileSync(file, args, { cwd: root, env, stdio: 'pipe' });
  run('npm', 'install');
  for (const args of GENERATORS) run('npx', 'nx', 'g', ...args);
  run('npx', 'nx', 'sync');
  run('npx', 'nx', 'format:write', '--all');
}

function environment(): Record<string, string> {
  const env = nxEnv();
  const quiet = { npm_config_audit: 'false', npm_config_fund: 'false', npm_config_prefer_offline: 'true' };
  const PATH = [env.PATH, dirname(process.execPath)].join(delimiter);
  return { ...env, ...quiet, PATH, NX_ISOLATE_PLUGINS: 'false' };
}
