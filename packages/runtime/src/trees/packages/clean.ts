import { dirname, join } from 'node:path';
import { RalphError } from '../../errors.js';
import type { CheckResult } from '../../events.js';
import { removeAll } from '../../text/files.js';
import { packageManagerOf } from '../../checks/manifest.js';
import { cleanInstallIn, install, installsUnlocked, type InstallSetup } from './install.js';
import { mirror } from './mirror.js';

/** No edit to the project can fix these. */
const MACHINE_FAULT = /\b(ENOTFOUND|EAI_AGAIN|ECONN\w+|ETIMEDOUT|ENOTCACHED|ENOSPC|E40[13]|E50\d)\b|code 12[67]\.$/;

/** Replaces some node_modules by new installs. Returns the one that failed, where an agent could repair it. */
export async function installAnew(setup: InstallSetup, packages: readonly string[]): Promise<CheckResult | undefined> {
  const { roots, say, stopping } = setup;
  for (const path of packages) removeAll(join(roots.to, path));
  for (const path of packages.toSorted((a, b) => a.length - b.length)) {
    const cwd = join(roots.to, dirname(path));
    const locked = cleanInstallIn(roots.to, cwd);
    if (!locked && !installsUnlocked(roots.to, cwd)) continue;
    const command = locked ?? `${packageManagerOf(cwd)} install`;
    say('info', `Running "${command}" in the check tree (--fresh).`);
    const failure = await install(setup, cwd, command);
    if (failure && locked) return blamed(failure);
    if (!failure) continue;
    // With no lock file, nothing promises that an install works.
    say('warn', `There is no lock file and "${command}" fails, so --fresh takes ${path} as it is.`);
    await mirror(roots, path, stopping);
  }
  return undefined;
}

/** An agent is asked to repair a lock file that does not install, but not a network. */
function blamed(failure: CheckResult): CheckResult {
  if (!MACHINE_FAULT.test(failure.output ?? '')) return failure;
  throw new RalphError(
    `--fresh could not install the packages with "${failure.name}":\n${failure.output}`,
    'Fix the error above, then run again.',
  );
}
