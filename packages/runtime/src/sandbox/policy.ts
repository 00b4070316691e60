import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { RalphError, unlessRefused, UsageError } from '../errors.js';
import { readDotEnv } from '../options/environment.js';
import type { Settings } from '../options/options.generated.js';
import { guarded } from '../process/guarded.js';
import type { Env } from '../process/start.js';
import { treesHomeOf } from '../record/local/folders.js';
import { withoutLinks } from '../text/fences.js';
import { entriesOf, isInside } from '../text/files.js';
import { findLoops, type Workspace } from '../workspace/workspace.js';
import { readAgentNeeds, type AgentNeeds } from './agents.js';
import { gitFilesIn } from './git-settings.js';
import { credentialPaths, inHome } from './homes.js';
import { hostNamed } from './hosts.js';
import { nxNeeds } from './nx.js';
import { cleanedNpmrc, packageNeeds, type PackageNeeds } from './packages.js';
import { socketFolders } from './sockets.js';
import { PUSH_TOKEN } from '../process/push-token.js';

export type SandboxSettings = Pick<
  Settings,
  'sandboxHost' | 'sandboxWrite' | 'sandboxHide' | 'sandboxEnv' | 'checkpointFile'
>;

/** What holds for every process of a run. It is settled before the first starts, so none can loosen it. */
export interface Policy {
  /** The user's checkout. */
  root: string;
  home: string;
  /** The folder of Ralph's own trees. */
  trees: string;
  /** The user's git folders, which hold Ralph's local state too. */
  git: string[];
  /** What stays read-only where the checkout is the work tree. */
  kept: string[];
  packages: PackageNeeds;
  /** The user's Nx cache, which only checks write. */
  nxCaches: string[];
  /** What `--sandbox-write` names. */
  writable: string[];
  /** Credentials, and the folders of daemons' sockets. */
  credentials: string[];
  /** What `--sandbox-hide` names. */
  hidden: string[];
  hosts: string[];
  /** Node's `fetch` is told to use the proxy. Node 22 then warns in every process, which fails tests of a program's output. */
  proxiesFetch: boolean;
  /** The secret-looking variables that every process gets. */
  passed: string[];
  /** The user's own, by which the parts of the home are found. */
  env: Env;
  /** Stands in for the user's .npmrc. */
  npmrc?: string;
  agents: ReadonlyMap<string, AgentNeeds>;
}

const DOT_ENV = /^\.env(\.(?!example|sample|template).+)?$|^\..+\.env$/;
const LOOSENING = /^RALPH_SANDBOX_(HOST|WRITE|ENV)$/;

export async function readPolicy(workspace: Workspace, settings: SandboxSettings, env: Env): Promise<Policy> {
  const { cwd, root, repo, nxRoot } = workspace;
  const home = inHome(env);
  if (isInside(root, home)) {
    throw new RalphError(
      `The sandbox would have to leave all of ${root} writable, and your home folder lies in it.`,
      'Start Ralph in a project with a repository of its own.',
    );
  }
  const roots = [...new Set([nxRoot ?? cwd, cwd, root])];
  // Nx loads these files into the environment of the next run.
  const projects = unlessRefused(() => findLoops(workspace))?.flatMap(({ project }) => project?.root ?? []) ?? [];
  const dotEnvs = [...new Set([...roots, ...projects])].flatMap((folder) =>
    entriesOf(folder).flatMap((entry) => (entry.isFile() && DOT_ENV.test(entry.name) ? join(folder, entry.name) : [])),
  );
  dotEnvs.forEach(refuseLoosening);

  // An agent may have made a link in the tree, so only the user's own are followed.
  const real = (path: string): string => (isInside(root, path) ? path : withoutLinks(path));
  const named = (path: string): string => (/^~($|\/)/.test(path) ? join(home, path.slice(1)) : resolve(cwd, path));
  const writable = settings.sandboxWrite.map(named).map(real);
  const hidden = settings.sandboxHide.map(named);
  refuseMissing('--sandbox-write', writable);
  refusePatterns(hidden);

  const packages = packageNeeds(roots, env);
  const nx = nxRoot ? nxNeeds(nxRoot, env) : { caches: [], hosts: [] };
  const isGranted = (path: string): boolean => writable.includes(real(path));
  const npmrc = isGranted(inHome(env, '.npmrc')) ? undefined : cleanedNpmrc(env);
  const localSettings = roots.map((folder) => join(folder, '.claude', 'settings.local.json'));
  // A resumed run takes its options from the checkpoint.
  const checkpoint = settings.checkpointFile === undefined ? [] : [resolve(cwd, settings.checkpointFile)];
  const kept = [
    ...dotEnvs,
    ...localSettings.filter(existsSync),
    ...checkpoint,
    ...(repo ? await gitFilesIn({ ...repo, env: guarded(repo.env, [root]) }) : []),
  ];
  return {
    root,
    home,
    trees: withoutLinks(treesHomeOf({ env, root })),
    git: repo ? [...new Set([repo.commonDir, repo.gitDir])] : [],
    kept: [join(root, '.git'), ...kept.filter((path) => isInside(root, path) && !isGranted(path))],
    packages,
    nxCaches: nx.caches.map(real),
    writable,
    credentials: [
      ...credentialPaths(env),
      ...socketFolders(home, env),
      ...(npmrc === undefined ? [] : [inHome(env, '.npmrc')]),
    ].filter((path) => !isGranted(path)),
    hidden,
    hosts: [...new Set([...packages.hosts, ...nx.hosts, ...settings.sandboxHost.map(hostNamed)])],
    proxiesFetch: settings.sandboxHost.length > 0 || !process.versions.node.startsWith('22.'),
    passed: settings.sandboxEnv.map(variableNamed),
    env,
    npmrc,
    agents: readAgentNeeds(env),
  };
}

/** Git ignores such a file, so no guard would see an agent write it. */
function refuseLoosening(file: string): void {
  const name = Object.keys(readDotEnv(file)).find((each) => LOOSENING.test(each));
  if (name === undefined) return;
  throw new UsageError(
    `${file} sets ${name}. The sandbox cannot be widened from a file that an agent could have written unseen.`,
    'Remove that line. Give the option as a flag, in nx.json, or in the environment.',
  );
}

function refuseMissing(flag: string, paths: readonly string[]): void {
  const missing = paths.find((path) => !existsSync(path));
  if (missing) throw new UsageError(`${flag} names ${missing}, which does not exist.`, 'Create it, then run again.');
}

/** A pattern would hide nothing, and nobody would notice. */
function refusePatterns(paths: readonly string[]): void {
  const pattern = paths.find((path) => path.includes('*') && !existsSync(path));
  if (pattern) throw new UsageError(`--sandbox-hide takes no pattern: ${pattern}.`, 'Name each file, or their folder.');
}

function variableNamed(name: string): string {
  if (name === PUSH_TOKEN) {
    throw new UsageError(`--sandbox-env cannot pass ${name}.`, "Leave it out. That token is for Ralph's own pushes.");
  }
  if (/^[^\s=,]+$/.test(name)) return name;
  throw new UsageError(
    "--sandbox-env takes one variable's name, without a value.",
    'Set the variable in the environment, and repeat the option for each name.',
  );
}
