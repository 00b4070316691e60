import type { Tree } from '@nx/devkit';
import { parseDocument } from 'yaml';

const FOLDER = '.github/workflows';

/** The names of the other workflows that check pull requests. `workflow_run` must name those that it waits for. */
export function workflowsOnPullRequests(tree: Tree, own: string): string[] {
  const paths = tree.children(FOLDER).map((name) => `${FOLDER}/${name}`);
  return paths
    .filter((path) => path !== own && /\.ya?ml$/.test(path))
    .sort()
    .flatMap((path) => {
      const document = parseDocument(tree.read(path, 'utf-8') ?? '');
      const { name = path, on } = (document.errors.length === 0 && document.toJS()) || {};
      const events = typeof on === 'object' && !Array.isArray(on) ? Object.keys(on ?? {}) : [on].flat();
      // The names are read as patterns.
      return events.includes('pull_request') ? String(name).replace(/[*?+![\]\\]/g, '\\$&') : [];
    });
}
