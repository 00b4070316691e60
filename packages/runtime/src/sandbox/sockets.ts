import { statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Env } from '../process/start.js';
import { entriesOf, readText } from '../text/files.js';

/**
 * The Unix sockets of this machine, behind which Docker, an ssh agent or the Nx daemon would act with the user's rights.
 * On Linux the library can only forbid all sockets, without which Chromium and tsx do not start. So these are hidden.
 */
export function machineSockets(env: Env): string[] {
  const listed = [...readText('/proc/net/unix').matchAll(/^(?:\S+ +){7}(\/.*)$/gm)].flatMap(([, path]) => path ?? []);
  const named = [env.SSH_AUTH_SOCK, env.DOCKER_HOST?.replace('unix://', '')].flatMap((path) => path || []);
  // The kernel's list lacks a socket that was renamed, or that a container got from its host.
  const inRun = entriesOf('/run').flatMap((entry) => (entry.isDirectory() ? join('/run', entry.name) : []));
  const folders = new Set(['/run', ...inRun, ...listed.map(dirname)]);
  const found = [...folders].flatMap((folder) =>
    entriesOf(folder).flatMap((entry) => (entry.isSocket() ? join(folder, entry.name) : [])),
  );
  // The sandbox has a /dev of its own.
  return [...new Set([...listed, ...named, ...found])].filter((path) => !path.startsWith('/dev/') && isSocket(path));
}

/** Folders that hold nothing but sockets. Hiding them also covers those that appear while a process runs. */
export function socketFolders(home: string, env: Env): string[] {
  const named = [env.NX_SOCKET_DIR, env.NX_DAEMON_SOCKET_DIR].flatMap((path) => path || []);
  return ['/tmp/.nx', join(home, '.nx', 'sockets'), ...named, '/tmp/.X11-unix', `/tmp/tmux-${process.getuid?.()}`];
}

function isSocket(path: string): boolean {
  try {
    return statSync(path).isSocket();
  } catch {
    // What this user cannot look at, the sandbox cannot reach.
    return false;
  }
}
