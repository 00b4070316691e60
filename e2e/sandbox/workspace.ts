import { readFileSync } from 'node:fs';
import type { Files } from '../../tools/fixtures/folder.js';
import { workspaceWith, type Workspace } from '../support/nx.js';

const manifest = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));

/** Named like any other package, since npm leaves it out as an optional one on Node 20. */
export const LIBRARY = {
  '@anthropic-ai/sandbox-runtime': manifest.optionalDependencies['@anthropic-ai/sandbox-runtime'],
};

/** An Nx workspace with the sandbox library, in which Nx chooses its own folders. */
export function sandboxedWorkspace(files: Files, packages: Record<string, string> = {}): Workspace {
  // Nx shares its cache under HOME only where that lies outside /tmp.
  process.env.TMPDIR = '/var/tmp';
  const workspace = workspaceWith(files, { packages: { ...LIBRARY, ...packages } });
  for (const name of ['NX_CACHE_DIRECTORY', 'NX_WORKSPACE_DATA_DIRECTORY', 'NX_DAEMON', 'NX_ISOLATE_PLUGINS'])
    delete workspace.env[name];
  workspace.env.TASK_LOG = '/dev/null';
  return workspace;
}
