import { realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../errors.js';
import type { Repo } from '../git/git.js';
import { findRepo } from '../git/repo.js';
import { readDotEnv, readOptions, variablesLayer } from '../options/environment.js';
import type { Options } from '../options/options.generated.js';
import { resolveOptions, type Layer } from '../options/resolve.js';
import type { Env } from '../process/start.js';
import { findNxRoot } from '../checks/nx/workspace.js';
import { sharedOptions } from './projects.js';

/** Which loops a command is about: all in the workspace, unless `plan` or `project` names one. */
export interface Selection {
  options?: Pick<Options, 'plan' | 'planTag' | 'project' | 'workingDir'>;
  cwd?: string;
  env?: Env;
}

/** Where a command was typed, and what it was pointed at. All folders are absolute, with links resolved. */
export interface Workspace {
  cwd: string;
  /** The repository's root. Outside git, the Nx workspace's, or else `cwd`. */
  root: string;
  repo?: Repo;
  /** Absent outside an Nx workspace. */
  nxRoot?: string;
  /** The `plan` option as it was typed. One in nx.json is no choice but a default, which each project applies. */
  plan?: { path: string; source: string };
  /** The `planTag` option, where one was given. */
  planTag?: string;
  project?: string;
  /** Whether a flag or a variable chose a plan or a project. */
  named: boolean;
  /** The options in the environment and in `.env` files, highest first. */
  variables: Layer[];
}

/** It searches no folder and starts no process, and works whatever an agent has broken. */
export function findWorkspace({ options = {}, cwd, env = process.env }: Selection = {}): Workspace {
  return workspaceAt(readOptions({ options, cwd, env }).cwd, options, env);
}

/** The same for a folder to which `workingDir` has been applied. */
export function workspaceAt(folder: string, options: Options, env: Env): Workspace {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UsageError(`There is no folder ${folder}.`, 'Give --working-dir a folder that exists.');
  }
  const cwd = realpathSync(folder);
  const repo = findRepo(cwd, env);
  const nxRoot = findNxRoot(cwd, repo?.root);
  const variables = [
    variablesLayer('environment', env),
    ...[...new Set([cwd, nxRoot ?? cwd])].map((each) => variablesLayer('.env', readDotEnv(join(each, '.env')))),
  ];
  const shared = { source: 'nx.json', values: nxRoot ? sharedOptions(nxRoot) : {} };
  const layers = [{ source: 'flag', values: { ...options } }, shared, ...variables];
  const { settings, origins } = resolveOptions(layers, 'plan');
  return {
    cwd,
    root: repo?.root ?? nxRoot ?? cwd,
    repo,
    nxRoot,
    plan: settings.plan === undefined ? undefined : { path: settings.plan, source: origins.plan?.source ?? 'flag' },
    planTag: origins.planTag?.source === 'default' ? undefined : settings.planTag,
    project: settings.project,
    named: [origins.plan, origins.project].some((origin) => origin && origin.source !== shared.source),
    variables,
  };
}
