import { existsSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { RalphError } from '../../errors.js';
import type { CheckResult } from '../../events.js';
import { annexOf } from '../../git/worktree.js';
import { withDeadline } from '../../process/deadline.js';
import type { Env } from '../../process/start.js';
import { which } from '../../process/which.js';
import { foldersUp, relativePath } from '../../text/files.js';
import { has, packageManagerOf, readManifest } from '../../verify/manifest.js';
import { runCommand } from '../../verify/shell.js';
import { environmentIn } from './environment.js';
import { isPackages, neededFiles } from './ignored.js';
import { cleanInstallIn } from './install.js';
import { mirror, type Roots } from './mirror.js';
import { checkOutSubmodules } from './nested.js';
import type { WorktreeSetup } from './prepare.js';

type CleanSetup = Omit<WorktreeSetup, 'usesNx'>;

/** No edit to the project can fix these. */
const MACHINE_FAULT = /\b(ENOTFOUND|EAI_AGAIN|ECONN\w+|ETIMEDOUT|ENOTCACHED|ENOSPC|E40[13]|E50\d)\b|code 12[67]\.$/;
const OUTPUT_BYTES = 4000;

/**
 * Gives a new worktree what a teammate's clone would have: submodules, local settings such as `.env`, and newly
 * installed packages. It shares no cache. Returns its environment, and the install that failed, if one did.
 */
export async function prepareCleanCheckout(setup: CleanSetup): Promise<{ env: Env; failure?: CheckResult }> {
  const { checkout, worktree, workspace, signal } = setup;
  const roots = { from: checkout.root, to: worktree.root };
  const annex = annexOf(worktree.root);
  const env = {
    ...environmentIn(roots, setup.env),
    NX_CACHE_DIRECTORY: join(annex, 'nx-cache'),
    NX_WORKSPACE_DATA_DIRECTORY: join(annex, 'nx-data'),
    POETRY_VIRTUALENVS_IN_PROJECT: 'true',
  };

  for (const { path, original, copy } of await checkOutSubmodules(checkout, worktree)) {
    for (const file of copy ? await neededFiles(original, copy) : []) await mirror(roots, join(path, file), signal);
  }
  const home = relativePath(checkout.root, workspace);
  const needed = await neededFiles(checkout, worktree, home);
  for (const path of needed.filter((each) => !isPackages(each))) await mirror(roots, path, signal);

  const outermostFirst = needed.filter(isPackages).sort((a, b) => a.length - b.length);
  for (const folder of outermostFirst.map(dirname)) {
    const failure = await installPackages({ ...setup, env }, roots, folder);
    if (failure) return { env, failure };
  }
  return { env, failure: await providePython({ ...setup, env }, roots, home) };
}

async function installPackages(setup: CleanSetup, roots: Roots, folder: string): Promise<CheckResult | undefined> {
  const cwd = join(roots.to, folder);
  const command = cleanInstallIn(cwd);
  if (command !== undefined) return blamed(await install(setup, cwd, command));
  if (!has(cwd, 'package.json') || foldersUp(cwd, roots.to).slice(1).some(installsMembers)) return undefined;

  // With no lock file, nothing promises that an install works.
  const failure = await install(setup, cwd, `${packageManagerOf(cwd)} install`);
  if (!failure) return undefined;
  const packages = join(folder, 'node_modules');
  setup.say('warn', `There is no lock file and "${failure.name}" fails, so --fresh takes ${packages} as it is.`);
  await mirror(roots, packages, setup.signal);
  return undefined;
}

function installsMembers(folder: string): boolean {
  return has(folder, 'pnpm-workspace.yaml') || readManifest(folder, 'package.json').workspaces !== undefined;
}

/** uv makes its own environment. One that no lock file describes cannot be made again, or moved, so it is linked. */
async function providePython(setup: CleanSetup, { from, to }: Roots, home: string): Promise<CheckResult | undefined> {
  const cwd = join(to, home);
  if (has(cwd, 'uv.lock') && which('uv', setup.env)) return undefined;
  if (has(cwd, 'poetry.lock') && which('poetry', setup.env))
    return blamed(await install(setup, cwd, 'poetry install --no-interaction'));
  for (const name of ['.venv', 'venv']) {
    const source = join(from, home, name);
    if (has(source, 'pyvenv.cfg') && !existsSync(join(cwd, name))) symlinkSync(source, join(cwd, name), 'junction');
  }
  return undefined;
}

/** Returns a failure as that of a check. */
async function install(setup: CleanSetup, root: string, command: string): Promise<CheckResult | undefined> {
  const { env, launcher, installMs, say } = setup;
  say('info', `Running "${command}" in the clean checkout.`);
  const signal = withDeadline(setup.signal, installMs);
  const result = await runCommand(command, { root, env, launcher, signal, maxBytes: OUTPUT_BYTES }, 'install');
  setup.signal.throwIfAborted();
  return result.status === 'failed' ? result : undefined;
}

/** An agent is asked to repair a lock file that does not install, but not a network. */
function blamed(failure: CheckResult | undefined): CheckResult | undefined {
  if (!failure || !MACHINE_FAULT.test(failure.output ?? '')) return failure;
  throw new RalphError(
    `--fresh could not install the packages with "${failure.name}":\n${failure.output}`,
    'Fix the error above, then run again.',
  );
}
