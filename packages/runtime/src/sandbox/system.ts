import { RalphError } from '../errors.js';
import type { Env } from '../process/start.js';
import { which } from '../process/which.js';
import { readText } from '../text/files.js';
import { listSome } from '../text/words.js';
import type { Tools } from './protocol.js';

const OR_WITHOUT = 'Or run with --no-sandbox.';

const PACKAGES = { bash: 'bash', bwrap: 'bubblewrap', socat: 'socat', rg: 'ripgrep' };
const INSTALLERS = {
  'apt-get': 'apt-get install',
  dnf: 'dnf install',
  pacman: 'pacman -S',
  zypper: 'zypper install',
  apk: 'apk add',
};

/** The programs that the sandbox needs on this system. */
export function findTools(env: Env, platform: string = process.platform): Tools {
  if (platform === 'darwin') return { bash: '/bin/bash' };
  if (platform !== 'linux') {
    throw new RalphError(`The sandbox does not run on ${platform}.`, `On Windows, start Ralph in WSL 2. ${OR_WITHOUT}`);
  }
  const found = Object.entries(PACKAGES).map(([name, from]) => ({ name, from, path: which(name, env) }));
  const missing = found.filter(({ path }) => path === undefined).map(({ from }) => from);
  if (missing.length === 0) return { bash: 'bash', ...Object.fromEntries(found.map(({ name, path }) => [name, path])) };

  const installer = Object.entries(INSTALLERS).find(([program]) => which(program, env))?.[1];
  const how = installer ? `Run "sudo ${installer} ${missing.join(' ')}".` : "Use your system's package manager.";
  throw new RalphError(
    `The sandbox needs ${listSome(missing)}, which Ralph cannot find on PATH.`,
    `${how} ${OR_WITHOUT}`,
  );
}

/** `said` is what the sandbox printed as it failed. */
export function cannotStart(said: string, setting = kernelSetting): RalphError {
  return new RalphError(`The sandbox cannot start: ${said.trim()}`, `${remedyFor(said, setting)} ${OR_WITHOUT}`);
}

function remedyFor(said: string, setting: (name: string) => string): string {
  if (/seccomp not available/.test(said)) return 'Install bubblewrap 0.8 or later.';
  if (!/bwrap|namespace|uid.map|CAP_SETFCAP|apply-seccomp/i.test(said))
    return 'Fix that, and try it with "ralph doctor".';
  const obstacles = [
    ['kernel.apparmor_restrict_unprivileged_userns', '1', '0'],
    ['kernel.unprivileged_userns_clone', '0', '1'],
    ['user.max_user_namespaces', '0', '15000'],
  ] as const;
  const [name, , wanted] = obstacles.find(([name, bad]) => setting(name) === bad) ?? [];
  return name
    ? `It needs user namespaces. Allow them with "sudo sysctl -w ${name}=${wanted}".`
    : 'It needs user namespaces. A Docker container needs "--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined".';
}

function kernelSetting(name: string): string {
  return readText(`/proc/sys/${name.replace('.', '/')}`).trim();
}
