import { existsSync, readFileSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { execa, type Options } from 'execa';
import { folderWith, type Files } from '../../tools/fixtures/folder.js';
import { bareEnv, repositoryWith, type Repository } from '../../tools/fixtures/repository.js';
import { installRalph, linkModules, pointToModules } from './install.js';

export const NX_VERSION = process.env.E2E_NX_VERSION ?? '24.0.6';

/** As after `nx g ralph:init`: the plugin is registered, and Ralph's files are no input of a test. */
export const NX_JSON = {
  defaultBase: 'main',
  neverConnectToCloud: true,
  analytics: false,
  plugins: ['ralph'],
  namedInputs: { default: ['{projectRoot}/**/*', 'notRalph'], notRalph: [] },
};

/** A cacheable target that notes each real execution, for `executed()`. */
export function countedTarget(command: string) {
  return {
    command: `echo "$NX_TASK_TARGET_PROJECT:$NX_TASK_TARGET_TARGET" >> "$TASK_LOG" && ${command}`,
    cache: true,
    inputs: ['default', '^default'],
  };
}

/** A project named after its folder, with src/index.js and a `test` target that runs src/index.test.js. */
export function projectAt(root: string, parts: { source: string; test: string; dependsOn?: string[] }): Files {
  return {
    [`${root}/project.json`]: {
      name: root.split('/').at(-1),
      implicitDependencies: parts.dependsOn ?? [],
      targets: { test: countedTarget(`node ${root}/src/index.test.js`) },
    },
    [`${root}/src/index.js`]: `${parts.source}\n`,
    [`${root}/src/index.test.js`]: `import assert from 'node:assert/strict';\nimport * as it from './index.js';\n\n${parts.test}\n`,
  };
}

/** `app` uses `cart`, which uses `money`. Nothing uses `unrelated`. None has a plan. */
export const PROJECTS: Files = {
  ...projectAt('libs/money', {
    source: 'export const format = (cents) => `$${(cents / 100).toFixed(2)}`;',
    test: "assert.ok(it.format(150).includes('1.50'));",
  }),
  ...projectAt('libs/cart', {
    dependsOn: ['money'],
    source: `import { format } from '../../money/src/index.js';

export const total = (prices) => format(prices.reduce((sum, price) => sum + price, 0));`,
    test: "assert.equal(it.total([100, 50]), '$1.50');",
  }),
  ...projectAt('apps/app', {
    dependsOn: ['cart'],
    source: `import { total } from '../../../libs/cart/src/index.js';

export const receipt = (prices) => \`Total: \${total(prices)}\`;`,
    test: 'assert.match(it.receipt([100]), /^Total: .*1\\.00/);',
  }),
  ...projectAt('libs/unrelated', { source: 'export const answer = 42;', test: 'assert.equal(it.answer, 42);' }),
};

/** Passes the tests of `money` and `app`, and breaks that of `cart`. */
export const BREAKS_CART = {
  'libs/money/src/index.js': 'export const format = (cents) => `${(cents / 100).toFixed(2)} USD`;\n',
};

export interface Workspace extends Repository {
  /** Starts the workspace's Nx. Await it for `exitCode`, `stdout`, `stderr` and `all`; it never rejects. */
  nx(args: string[], options?: Options): ReturnType<typeof start>;
  /** The same for the workspace's `ralph` program. */
  ralph(args: string[], options?: Options): ReturnType<typeof start>;
  /** The counted tasks that really ran since the last call, oldest first: `['cart:test']`. */
  executed(): string[];
}

/**
 * A committed Nx workspace with the packed package installed as `ralph`. `files` may replace
 * its nx.json, package.json and .gitignore. A test that asks for the daemon ends it with `nx reset`.
 * One that installs, or writes in node_modules, asks for `ownPackages`.
 */
export function workspaceWith(
  files: Files = PROJECTS,
  {
    packages = {},
    daemon = false,
    ownPackages = false,
  }: { packages?: Record<string, string>; daemon?: boolean; ownPackages?: boolean } = {},
): Workspace {
  const dependencies = { nx: NX_VERSION, ...packages };
  const repository = repositoryWith(
    {
      '.gitignore': 'node_modules\n.nx\n',
      'nx.json': NX_JSON,
      'package.json': {
        name: 'workspace',
        private: true,
        type: 'module',
        devDependencies: { ...dependencies, ralph: 'file:nx-ralph.tgz' },
      },
      ...files,
    },
    // A process for each plugin would double the cost of every call. The install tests keep Nx's default.
    { ...nxEnv(daemon), NX_ISOLATE_PLUGINS: 'false' },
  );
  installRalph(repository.root, dependencies, ownPackages ? linkModules : pointToModules);
  return asWorkspace(repository);
}

/** An environment built from nothing, with an Nx cache and a task log of its own. */
export function nxEnv(daemon = false): Record<string, string> {
  const outside = folderWith();
  return bareEnv({
    NX_DAEMON: String(daemon),
    NX_NO_CLOUD: 'true',
    NX_CACHE_DIRECTORY: join(outside, 'cache'),
    NX_WORKSPACE_DATA_DIRECTORY: join(outside, 'data'),
    TASK_LOG: join(outside, 'tasks.log'),
  });
}

/** For a repository that has `nxEnv()` and its own installation. */
export function asWorkspace(repository: Repository): Workspace {
  return {
    ...repository,
    nx: (args, options) => start(repository, ['nx', ...args], options),
    ralph: (args, options) => start(repository, ['ralph', ...args], options),
    executed() {
      const log = repository.env.TASK_LOG ?? '';
      const tasks = existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : [];
      rmSync(log, { force: true });
      return tasks;
    },
  };
}

/** With the installed programs on PATH, as `npx` has them. */
function start({ root, env }: Repository, [program = '', ...args]: string[], options: Options = {}) {
  const bin = join(root, 'node_modules', '.bin');
  return execa(join(bin, program), args, {
    cwd: root,
    extendEnv: false,
    all: true,
    reject: false,
    ...(options.input === undefined && { stdin: 'ignore' }),
    ...options,
    env: { ...env, PATH: `${bin}${delimiter}${env.PATH}`, ...options.env },
  });
}
