import type { Files } from '../../tools/fixtures/folder.js';
import { workspaceWith, type Workspace } from '../support/nx.js';

/** An Nx workspace in which the sandbox is on, and Nx chooses its own folders. */
export function sandboxedWorkspace(files: Files, packages: Record<string, string> = {}): Workspace {
  // Nx shares its cache under HOME only where that lies outside /tmp.
  process.env.TMPDIR = '/var/tmp';
  const workspace = workspaceWith(files, { packages, ownPackages: true });
  for (const name of [
    'RALPH_SANDBOX',
    'NX_CACHE_DIRECTORY',
    'NX_WORKSPACE_DATA_DIRECTORY',
    'NX_DAEMON',
    'NX_ISOLATE_PLUGINS',
  ])
    delete workspace.env[name];
  workspace.env.TASK_LOG = '/dev/null';
  return workspace;
}
