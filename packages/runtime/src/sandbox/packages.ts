import { dirname, join } from 'node:path';
import type { Env } from '../process/start.js';
import { readText } from '../text/files.js';
import { has } from '../verify/manifest.js';
import type { Homes } from './homes.js';
import { hostsOf, urlsAfter } from './hosts.js';

/** What the workspace's package managers and compilers need. */
export interface PackageNeeds {
  caches: string[];
  hosts: string[];
  env: Env;
}

interface Ecosystem {
  /** Any of these files in the workspace shows that it is used. */
  marks: string[];
  caches: (string | undefined)[];
  /** The public registry, unless `configured` names another. */
  usual: string[];
  configured?: (string | undefined)[];
}

const CREDENTIAL = /^[^=\n]*(_auth|_authToken|_password)\s*=(?!\s*"?\$\{).*$/gim;

/** `folders` are the workspace's root and the repository's. */
export function packageNeeds(folders: readonly string[], homes: Homes, env: Env): PackageNeeds {
  const uses = (...marks: string[]): boolean => folders.some((folder) => has(folder, ...marks));
  const settings = [...folders, homes.home]
    .flatMap((folder) => ['.npmrc', '.yarnrc', '.yarnrc.yml', 'bunfig.toml'].map((name) => join(folder, name)))
    .concat(npmrcOf(homes, env))
    .map(readText)
    .join('\n');
  const used = ecosystems(homes, env, settings).filter(({ marks }) => uses(...marks));
  const registries = used.flatMap(({ usual, configured = [] }) => {
    const own = hostsOf(configured);
    return own.length > 0 ? own : usual;
  });
  return {
    caches: used.flatMap(({ caches }) => caches.filter((folder) => folder !== undefined)),
    hosts: [...registries, ...hostsOf(urlsAfter(':registry', settings))],
    env: uses('pnpm-lock.yaml') ? pnpmStore(folders) : {},
  };
}

/** The user's .npmrc without the credentials that are written out in it. Undefined where it holds none. */
export function cleanedNpmrc(homes: Homes, env: Env): { path: string; text: string } | undefined {
  const path = npmrcOf(homes, env);
  const original = readText(path);
  const text = original.replace(CREDENTIAL, '');
  return text === original ? undefined : { path, text };
}

function ecosystems({ home, cache, data }: Homes, env: Env, settings: string): Ecosystem[] {
  const onMac = process.platform === 'darwin';
  const caches = onMac ? join(home, 'Library', 'Caches') : cache;
  const npm = env.npm_config_cache || env.NPM_CONFIG_CACHE || join(home, '.npm');
  const pnpm = env.PNPM_HOME || join(onMac ? join(home, 'Library') : data, 'pnpm');
  const cargo = env.CARGO_HOME || join(home, '.cargo');
  const configured = [
    ...[env.npm_config_registry, env.NPM_CONFIG_REGISTRY, env.YARN_NPM_REGISTRY_SERVER],
    ...urlsAfter('(?<!:)registry|npmRegistryServer', settings),
  ];
  const usual = ['registry.npmjs.org'];
  return [
    // Not the folder in which npx installs programs: the user would run those later.
    { marks: ['package.json'], caches: [join(npm, '_cacache'), join(npm, '_logs')], usual, configured },
    { marks: ['pnpm-lock.yaml'], caches: [join(pnpm, 'store'), join(caches, 'pnpm')], usual: [] },
    {
      marks: ['yarn.lock'],
      caches: [env.YARN_CACHE_FOLDER || join(caches, onMac ? 'Yarn' : 'yarn'), join(home, '.yarn', 'berry')],
      usual: ['registry.yarnpkg.com'],
      configured,
    },
    { marks: ['bun.lock', 'bun.lockb'], caches: [join(home, '.bun', 'install', 'cache')], usual: [] },
    { marks: ['deno.json', 'deno.jsonc'], caches: [env.DENO_DIR || join(caches, 'deno')], usual: ['jsr.io', ...usual] },
    {
      marks: ['pyproject.toml', 'requirements.txt'],
      caches: [join(caches, 'pip'), env.UV_CACHE_DIR || join(cache, 'uv')],
      usual: ['pypi.org', 'files.pythonhosted.org'],
      configured: [env.PIP_INDEX_URL, env.UV_DEFAULT_INDEX],
    },
    {
      marks: ['go.mod', 'go.work'],
      caches: [env.GOCACHE || join(caches, 'go-build'), env.GOMODCACHE || join(env.GOPATH || join(home, 'go'), 'pkg')],
      usual: ['proxy.golang.org', 'sum.golang.org'],
      configured: env.GOPROXY?.split(/[,|]/),
    },
    {
      marks: ['Cargo.toml'],
      caches: [join(cargo, 'registry'), join(cargo, 'git')],
      usual: ['index.crates.io', 'static.crates.io'],
    },
    { marks: ['pom.xml'], caches: [join(home, '.m2', 'repository')], usual: ['repo.maven.apache.org'] },
  ];
}

function npmrcOf({ home }: Homes, env: Env): string {
  return env.npm_config_userconfig || env.NPM_CONFIG_USERCONFIG || join(home, '.npmrc');
}

/** Inside, the tree and the store look like two disks. pnpm would pick a new store, and then refuse to install. */
function pnpmStore(folders: readonly string[]): Env {
  const record = folders.map((folder) => readText(join(folder, 'node_modules', '.modules.yaml'))).join('\n');
  const store = /^\s*"?storeDir"?: "?([^"\r\n]+)/m.exec(record)?.[1];
  return store ? { npm_config_store_dir: dirname(store), pnpm_config_store_dir: dirname(store) } : {};
}
