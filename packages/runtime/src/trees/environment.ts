import { delimiter, isAbsolute, join, relative } from 'node:path';
import { has } from '../checks/manifest.js';
import { nxEnvironments } from '../checks/nx/environment.js';
import { RalphError } from '../errors.js';
import { confinedTo, type Repo } from '../git/git.js';
import { ignoredAmong } from '../git/ignored.js';
import { annexOf } from '../git/repo.js';
import { withDeadline } from '../process/deadline.js';
import { stream, type Env } from '../process/start.js';
import { which } from '../process/which.js';
import { system } from '../system/current.js';
import { isInside, relativePath } from '../text/files.js';
import type { Job } from '../workspace/job.js';
import type { InstallSetup } from './packages/install.js';
import { isEnvironment } from './packages/local-files.js';

/** Lists of folders, which `npx`, pnpm's shims and Python's `activate` point at the checkout. */
const FOLDERS =
  /^((NODE_|PYTHON|MYPY)?PATH|(INIT|PROJECT)_CWD|npm_config_local_prefix|npm_package_json|VIRTUAL_ENV|UV_PROJECT(_ENVIRONMENT)?)$/i;
/** To Nx, two lanes that run the same task under one outer run would look like a task that calls itself. */
const OUTER_NX = /^NX_(INVOCATION_.*|WORKSPACE_ROOT_PATH)$/;

/** Prints the folders that Python imports from, but for its own, and those of the projects that were installed from one. */
const SOURCES = `
import glob, json, os, sys
from urllib.parse import urlparse
from urllib.request import url2pathname
for folder in filter(None, sys.path):
    if not (folder.startswith((sys.prefix, sys.base_prefix)) and 'python' in folder or 'site-packages' in folder):
        print(os.path.realpath(folder))
    for record in glob.glob(os.path.join(glob.escape(folder), '*.dist-info', 'direct_url.json')):
        origin = json.load(open(record))
        if 'dir_info' in origin: print(os.path.realpath(url2pathname(urlparse(origin['url']).path)))
`;

/** An environment in which nothing that is started in one of Ralph's trees finds its way back to the user's sources. */
export async function environmentIn(
  checkout: Repo,
  to: string,
  env: Env,
  needs: { workspace: string; setupCmd?: readonly string[] },
): Promise<Env> {
  const { root: from } = checkout;
  const isWithin = (path: string): boolean => isAbsolute(path) && isInside(from, path);
  const moved = (path: string): string => (isWithin(path) ? join(to, relative(from, path)) : path);
  const pathName = Object.keys(env).find((name) => name.toUpperCase() === 'PATH') ?? 'PATH';
  const folders = env[pathName]?.split(delimiter) ?? [];
  // Ignored programs that a tree gets no copy of, such as a downloaded compiler, are still found in the checkout.
  const uncopied = folders
    .filter((path) => isWithin(path) && !path.includes('node_modules') && !isEnvironment(path, '..'))
    .map((path) => relativePath(from, path));
  const tools = await ignoredAmong(checkout, uncopied);
  const isSetUp = Boolean(needs.setupCmd?.length);
  const PATH = [
    ...(isSetUp ? [join(to, needs.workspace, '.venv', system.python.folder)] : []),
    ...folders.flatMap((path) => (tools.has(relativePath(from, path)) ? [moved(path), path] : moved(path))),
  ];
  const entries = Object.entries(env)
    .filter(([name]) => !OUTER_NX.test(name))
    .map(([name, value]) => [name, FOLDERS.test(name) ? value?.split(delimiter).map(moved).join(delimiter) : value]);
  const uses = (...files: string[]): boolean => has(from, ...files) || has(join(from, needs.workspace), ...files);
  return {
    ...(Object.fromEntries(entries) as Env),
    [pathName]: PATH.join(delimiter),
    ...confinedTo(to),
    // A daemon would outlive the run.
    NX_DAEMON: 'false',
    // A setup must make an environment in the tree, and not install the tree into the user's.
    ...(isSetUp && { POETRY_VIRTUALENVS_IN_PROJECT: 'true', PIPENV_VENV_IN_PROJECT: '1', VIRTUAL_ENV: undefined }),
    // These would hard-link new packages to their stores, and so to the checkout's. pnpm 11 renamed its variable.
    UV_LINK_MODE: 'copy',
    ...(uses('yarn.lock') && { YARN_NM_MODE: 'classic' }),
    ...(uses('bun.lock', 'bun.lockb') && { BUN_INSTALL_CACHE_DIR: join(annexOf(to), 'bun') }),
    ...(uses('pnpm-lock.yaml', 'pnpm-workspace.yaml') && {
      npm_config_package_import_method: 'clone-or-copy',
      pnpm_config_package_import_method: 'clone-or-copy',
    }),
  };
}

/** An agent's Nx has a cache of its own, so that the one which Ralph believes learns only from the check tree. */
export function agentEnvironment({ graph }: Job, workspace: string, env: Env): Env {
  if (!graph && !has(workspace, 'nx.json')) return env;
  // Every Nx workspace has git ignore this folder.
  const own = join(workspace, '.nx', 'workspace-data', 'agent');
  return {
    ...(graph ? nxEnvironments({ root: workspace, env }, graph).agents : env),
    NX_CACHE_DIRECTORY: join(own, 'cache'),
    NX_WORKSPACE_DATA_DIRECTORY: join(own, 'data'),
    NX_DAEMON: 'false',
    NX_SKIP_REMOTE_CACHE: 'true',
    NX_NO_CLOUD: 'true',
    NX_SELF_HOSTED_REMOTE_CACHE_SERVER: undefined,
    NX_SELF_HOSTED_REMOTE_CACHE_ACCESS_TOKEN: undefined,
    NX_CLOUD_ACCESS_TOKEN: undefined,
  };
}

/** An environment within the checkout is copied. One elsewhere is not, and may have the checkout installed in it. */
export async function checkPython({ roots, env, session, limitMs }: InstallSetup, workspace: string): Promise<void> {
  const file = which('python3', env) ?? which('python', env);
  if (!file) return;
  let printed = '';
  const call = {
    file,
    args: ['-c', SOURCES],
    cwd: join(roots.to, workspace),
    env,
    signal: withDeadline(session.signal, limitMs),
  };
  await stream(session.launcher, { ...call, purpose: 'check', onStdout: (text) => (printed += text) });
  const found = printed.split(/\r?\n/).find((folder) => folder !== '' && isInside(roots.from, folder));
  if (found === undefined) return;
  throw new RalphError(
    `${file} has ${found} installed, so the checks would test your checkout instead of the agent's change.`,
    'Give Ralph an environment of its own with --setup-cmd, such as --setup-cmd="python3 -m venv .venv && pip install -e . pytest".',
  );
}
