import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Env } from '../process/start.js';
import { withoutLinks } from '../text/fences.js';
import { entriesOf, readText } from '../text/files.js';
import { has } from '../checks/manifest.js';
import { CACHES, inHome } from './homes.js';
import { hostsOf, urlsAfter } from './hosts.js';

/** What package managers and compilers need. All are served, since a plan may bring in a new language. */
export interface PackageNeeds {
  /** The user's caches, which all but experiments and reading roles may write. */
  shared: string[];
  hosts: string[];
  /** The variables that name the caches. One that the user lacks, or that cannot be shared, is `own(variable)`. */
  variables(own: (variable: string, mustWrite: boolean) => string, mayShare: boolean): Env;
  /** Gradle asks for a lock over the loopback, on which a daemon outside would never hear it. */
  gradle: StandIn;
  /** Cargo and Go compile packages in their caches, where an agent's edit would reach the checks and the user. */
  forAgents: StandIn[];
}

/** A folder of Ralph's own in place of one of the user's, to some `parts` of which it has links. */
export interface StandIn {
  variable: string;
  original: string;
  parts: string[];
  /** The parts of the original that hold unpacked sources. */
  unpacked?(): string[];
}

/** Tools record these paths, so they must not lead through a home that lasts for one process. */
interface Cache {
  variable: string;
  /** From the home. Absent where the user's is never shared. */
  usual?: string;
  /** What may be written, where that is not all of it. */
  parts?: string[];
  /** Its tool does not run with it read-only. */
  mustWrite?: boolean;
}

const NAMED: Cache[] = [
  { variable: 'YARN_GLOBAL_FOLDER', usual: '.yarn/berry' },
  { variable: 'BUN_INSTALL_CACHE_DIR', usual: '.bun/install/cache' },
  { variable: 'DENO_DIR', usual: `${CACHES}/deno` },
  { variable: 'UV_CACHE_DIR', usual: '.cache/uv', mustWrite: true },
  { variable: 'UV_PYTHON_INSTALL_DIR', usual: '.local/share/uv/python', parts: [] },
  { variable: 'POETRY_CACHE_DIR' },
  { variable: 'GOCACHE', usual: `${CACHES}/go-build`, mustWrite: true },
  { variable: 'GOPATH', usual: 'go', parts: ['pkg'] },
  { variable: 'CARGO_HOME', usual: '.cargo', parts: ['registry', 'git'] },
];
/** These are reached through the home's links. */
const LINKED = [
  '.npm/_cacache',
  '.m2/repository',
  ...['pnpm', 'yarn', 'Yarn', 'pip'].map((name) => `${CACHES}/${name}`),
];
const CARGO_LOCKS = ['.package-cache', '.package-cache-mutate'];
const CARGO_PARTS = ['bin', 'config', 'config.toml', 'credentials.toml', 'registry/cache', 'registry/index', 'git/db'];
const CREDENTIAL = /^[^=\n]*(_auth|_authToken|_password)\s*=(?!\s*"?\$\{).*$/gim;

/** `folders` are the workspace's root and the repository's. */
export function packageNeeds(folders: readonly string[], env: Env): PackageNeeds {
  const caches = NAMED.map((cache) => {
    const path = cache.usual && (env[cache.variable] || inHome(env, cache.usual));
    return { ...cache, path: path && existsSync(path) ? path : undefined };
  });
  const store = pnpmStore(folders, env);
  const gradle = env.GRADLE_USER_HOME || inHome(env, '.gradle');
  const cargo = env.CARGO_HOME || inHome(env, '.cargo');
  const go = env.GOMODCACHE || join(env.GOPATH || inHome(env, 'go'), 'pkg/mod');
  const locks = CARGO_LOCKS.map((name) => join(cargo, name));
  const others = [...locks, ...LINKED.map((name) => inHome(env, name)), env.YARN_CACHE_FOLDER, env.GOMODCACHE];
  return {
    shared: [
      ...caches.flatMap(({ path, parts = ['.'] }) => (path ? parts.map((part) => join(path, part)) : [])),
      ...others.filter((path): path is string => path !== undefined && existsSync(path)),
      ...(store ? [store] : []),
    ].map(withoutLinks),
    hosts: registries(folders, env),
    variables: (own, mayShare) => ({
      ...Object.fromEntries(
        caches.map(({ variable, path, mustWrite = false }) => [
          variable,
          path && (mayShare || !mustWrite) ? path : own(variable, mustWrite),
        ]),
      ),
      // Inside, a cache and a tree look like two disks.
      UV_LINK_MODE: 'copy',
      ...(store && { npm_config_store_dir: store, pnpm_config_store_dir: store }),
      ...(has(gradle, 'caches/modules-2') && { GRADLE_RO_DEP_CACHE: join(gradle, 'caches') }),
    }),
    gradle: { variable: 'GRADLE_USER_HOME', original: gradle, parts: gradleParts(gradle) },
    forAgents: [
      {
        variable: 'CARGO_HOME',
        original: cargo,
        parts: [...CARGO_PARTS, ...CARGO_LOCKS],
        unpacked: () => ['registry/src', 'git/checkouts'],
      },
      {
        variable: 'GOMODCACHE',
        original: go,
        parts: ['cache'],
        unpacked: () => entriesOf(go).flatMap(({ name }) => (name === 'cache' ? [] : name)),
      },
    ].filter(({ original }) => existsSync(original)),
  };
}

/** The user's .npmrc without the credentials that are written out in it. Undefined where it holds none. */
export function cleanedNpmrc(env: Env): string | undefined {
  const original = readText(inHome(env, '.npmrc'));
  const text = original.replace(CREDENTIAL, '');
  return text === original ? undefined : text;
}

/** The public registries, apart from those in whose place the user has named another. */
function registries(folders: readonly string[], env: Env): string[] {
  const settingsIn = (...names: string[]): string =>
    names
      .flatMap((name) => [...folders.map((folder) => join(folder, name)), inHome(env, name)].map(readText))
      .join('\n');
  const or = (configured: readonly unknown[], ...usual: string[]): string[] =>
    hostsOf(configured).length > 0 ? hostsOf(configured) : usual;
  const node = settingsIn('.npmrc', '.yarnrc', '.yarnrc.yml', 'bunfig.toml');
  const npm = [env.npm_config_registry, env.NPM_CONFIG_REGISTRY, env.YARN_NPM_REGISTRY_SERVER];
  const python = urlsAfter('index.url|\\burl', settingsIn('uv.toml', '.config/uv/uv.toml', '.config/pip/pip.conf'));
  const cargo = settingsIn('.cargo/config.toml').replaceAll('sparse+', '');
  return [
    ...or(
      [...npm, ...urlsAfter('(?<!:)registry|npmRegistryServer', node)],
      'registry.npmjs.org',
      'registry.yarnpkg.com',
    ),
    ...hostsOf(urlsAfter(':registry', node)),
    ...or([env.PIP_INDEX_URL, env.UV_DEFAULT_INDEX, env.UV_INDEX_URL, ...python], 'pypi.org', 'files.pythonhosted.org'),
    ...or(env.GOPROXY?.split(/[,|]/) ?? [], 'proxy.golang.org'),
    ...hostsOf(urlsAfter('registry|index', cargo)),
    ...['jsr.io', 'sum.golang.org', 'index.crates.io', 'static.crates.io', 'repo.maven.apache.org', 'repo1.maven.org'],
    ...['plugins.gradle.org', 'plugins-artifacts.gradle.org', 'services.gradle.org'],
  ];
}

/** Inside, the tree and the store look like two disks. pnpm would pick a new store, and then refuse to install. */
function pnpmStore(folders: readonly string[], env: Env): string | undefined {
  if (!folders.some((folder) => has(folder, 'pnpm-lock.yaml'))) return undefined;
  const record = folders.map((folder) => readText(join(folder, 'node_modules', '.modules.yaml'))).join('\n');
  const used = /^\s*"?storeDir"?: "?([^"\r\n]+)/m.exec(record)?.[1];
  const home = env.PNPM_HOME || inHome(env, process.platform === 'darwin' ? 'Library/pnpm' : '.local/share/pnpm');
  // An agent may once have written that record, so it cannot open any folder that it likes.
  return used && /store\/v\d+$/.test(used) ? dirname(used) : join(home, 'store');
}

/** Its settings, and the releases of Java and Gradle that it has fetched, without their locks. */
function gradleParts(home: string): string[] {
  const within = (folder: string): string[] => entriesOf(join(home, folder)).map(({ name }) => join(folder, name));
  const fetched = [...within('jdks'), ...within('wrapper/dists').flatMap(within).flatMap(within)];
  const settings = within('.').filter((name) => /^(gradle\.properties|init\.)/.test(name));
  return [...settings, ...fetched.filter((name) => !/\.(lck|lock|part)$/.test(name))];
}
