import { randomInt } from 'node:crypto';
import { join, resolve } from 'node:path';
import type { Env } from '../process/start.js';
import { isInside, readText } from '../text/files.js';
import { jsonc } from '../text/json.js';
import { objectAt } from '../checks/manifest.js';
import { inHome } from './homes.js';
import { hostsOf } from './hosts.js';

const HIGHEST_PID = 2 ** 22;

/** The folders and the remote cache that a workspace's Nx uses. */
export function nxNeeds(nxRoot: string, env: Env): { caches: string[]; hosts: string[] } {
  const nxJson = objectAt(jsonc().parse(readText(join(nxRoot, 'nx.json'))));
  // An agent may once have edited nx.json, so that file cannot open a folder beyond the workspace.
  const named = typeof nxJson.cacheDirectory === 'string' ? resolve(nxRoot, nxJson.cacheDirectory) : nxRoot;
  const usual = named !== nxRoot && isInside(nxRoot, named) ? named : '.nx/cache';
  const usesCloud = nxJson.nxCloudId ?? nxJson.nxCloudAccessToken ?? env.NX_CLOUD_ACCESS_TOKEN;
  const cloud = hostsOf([env.NX_CLOUD_API, nxJson.nxCloudUrl]);
  return {
    caches: [
      resolve(nxRoot, env.NX_CACHE_DIRECTORY || usual),
      resolve(nxRoot, env.NX_WORKSPACE_DATA_DIRECTORY || '.nx/workspace-data'),
      // Unless it is told of a folder, Nx shares one cache between all checkouts.
      ...(env.NX_CACHE_DIRECTORY ? [] : [inHome(env, '.nx')]),
    ],
    hosts: [
      ...hostsOf([env.NX_SELF_HOSTED_REMOTE_CACHE_SERVER]),
      ...(!usesCloud ? [] : cloud.length > 0 ? cloud : ['*.nx.app']),
    ],
  };
}

/** For each process inside. */
export function nxVariables(): Env {
  // Process ids repeat from one sandbox to the next, and Nx would take a task of another for one that calls itself.
  const root = String(randomInt(HIGHEST_PID + 1, 2 ** 31));
  return {
    // A daemon outside would load the agent's configuration with the user's rights. One inside would not last.
    NX_DAEMON: 'false',
    // Plugins would need a folder for sockets that Nx outside uses too.
    NX_ISOLATE_PLUGINS: 'false',
    // That copy lies in a folder that Nx outside loads from.
    NX_SKIP_NATIVE_FILE_CACHE: 'true',
    NX_INVOCATION_ANCESTOR_PIDS: root,
    NX_INVOCATION_ROOT_PID: root,
  };
}
