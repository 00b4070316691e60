import { execFileSync } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { folderWith, type Files } from '../../tools/fixtures/folder.js';
import { repositoryWith } from '../../tools/fixtures/repository.js';
import { PROJECT_ROOT, TARBALL } from '../../tools/pack.js';
import { installed } from './install.js';
import { asWorkspace, nxEnv, type Workspace } from './nx.js';

/** One way in which a user gets the package. */
export interface Installation {
  source: 'tarball' | 'git';
  name: 'ralph' | 'nx-ralph';
  manager: 'npm' | 'pnpm';
  /** The version of npm. Default: the one that comes with Node. */
  npm?: string;
  nx: string;
  /** The folder of the `node` to use. Default: this one. */
  nodeFolder?: string;
}

/** A committed workspace that knows nothing of Ralph, in which a real package manager has then installed it. */
export async function consumerOf(installation: Installation, files: Files): Promise<Workspace> {
  const { source, name, manager, npm, nx, nodeFolder = dirname(process.execPath) } = installation;
  const programs = [
    ...(npm ? [join(installed({ npm }), 'node_modules/.bin')] : []),
    nodeFolder,
    ...(manager === 'pnpm' ? [join(installed({ pnpm: '10.34.9' }), 'node_modules/.bin')] : []),
  ];
  const spec = source === 'git' ? gitUrl() : `file:${TARBALL}`;
  const allowsBuild = manager === 'pnpm' && source === 'git';
  const env = nxEnv();
  const repository = repositoryWith(
    {
      '.gitignore': 'node_modules\n.nx\n',
      'nx.json': { neverConnectToCloud: true, analytics: false },
      'package.json': { name: 'workspace', private: true, type: 'module' },
      ...(allowsBuild && { 'pnpm-workspace.yaml': `onlyBuiltDependencies:\n  - "nx-ralph@${spec}"\n` }),
      ...(npm && source === 'git' && { '.npmrc': 'allow-git=root\n' }),
      ...files,
    },
    { ...env, PATH: [...programs, env.PATH].join(delimiter) },
  );
  const quiet = manager === 'npm' ? ['--no-audit', '--no-fund'] : [];
  await execa(manager, ['add', '--save-dev', '--prefer-offline', ...quiet, `nx@${nx}`, `${name}@${spec}`], {
    cwd: repository.root,
    extendEnv: false,
    env: registryEnv(programs),
  });
  return asWorkspace(repository);
}

/** A package manager needs this machine's way to the registry, but not what `npm test` says about this checkout. */
export function registryEnv(programs: string[] = []): Record<string, string | undefined> {
  const kept = Object.entries(process.env).filter(([key]) => !/^(npm_(package_|config_local_prefix)|NX_)/i.test(key));
  const path = (process.env.PATH ?? '').split(delimiter).filter((folder) => !folder.includes('node_modules'));
  return { ...Object.fromEntries(kept), PATH: [...programs, ...path].join(delimiter) };
}

let scratchUrl: string | undefined;

/** The checkout's files as they are now, committed or not, in a repository of their own. */
function gitUrl(): string {
  if (scratchUrl !== undefined) return scratchUrl;
  const repository = repositoryWith({});
  const listing = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  const paths = execFileSync('git', listing, { cwd: PROJECT_ROOT, encoding: 'utf8' }).split('\0');
  for (const path of paths.filter((each) => each !== '' && existsSync(join(PROJECT_ROOT, each)))) {
    cpSync(join(PROJECT_ROOT, path), join(repository.root, path));
  }
  repository.commit('nx-ralph');
  return (scratchUrl = `git+${pathToFileURL(repository.root).href}#${repository.git('rev-parse', 'HEAD')}`);
}

/** The folder of a `node` of this major version: the running one, or else conda-forge's. */
export async function nodeFolderFor(major: number): Promise<string> {
  if (parseInt(process.versions.node) === major) return dirname(process.execPath);
  const prefix = join(folderWith(), 'node');
  const { failed, all } = await execa(
    'micromamba',
    ['create', '-y', '-p', prefix, '-c', 'conda-forge', `nodejs=${major}`],
    {
      all: true,
      reject: false,
    },
  );
  if (failed) throw new Error(`Node ${major} comes from conda-forge. Install micromamba, then run again.\n${all}`);
  return join(prefix, 'bin');
}
