import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { RalphError } from '../errors.js';
import { decode } from '../text/encoding.js';
import { readIfPresent, relativePath } from '../text/files.js';
import { jsonc } from '../text/json.js';
import { objectAt, type Json } from '../verify/manifest.js';
import { pluginOptions, readNxJson } from '../verify/nx/workspace.js';

/** An Nx project as its own files tell of it. Asking Nx takes seconds, and fails while the graph is broken. */
export interface ProjectOnDisk {
  name: string;
  /** Absolute. */
  root: string;
  /** The existing files that its `plan` options name. */
  plans: string[];
}

/** The projects that these project.json and package.json files declare, innermost first. */
export function readProjects(workspace: string, manifests: readonly string[]): ProjectOnDisk[] {
  const forAll = defaultPlans(workspace);
  const folders = [...new Set(manifests.map((path) => dirname(path)))].sort((a, b) => b.length - a.length);

  return folders.flatMap((root) => {
    const project = salvage(root, 'project.json');
    const manifest = salvage(root, 'package.json');
    const isProject = existsSync(join(root, 'project.json')) || (root === workspace ? manifest.nx : manifest.name);
    if (!isProject) return [];
    const name = String(project.name ?? objectAt(manifest, 'nx').name ?? manifest.name ?? basename(root));
    const own = [...plansIn(project.targets), ...plansIn(objectAt(manifest, 'nx').targets)];
    const plans = (own.length > 0 ? own : forAll).flatMap((plan) => {
      if (typeof plan !== 'string') return [];
      const path = plan
        .replace('{workspaceRoot}/', '')
        .replace('{projectRoot}', () => relativePath(workspace, root) || '.')
        .replace('{projectName}', () => name);
      return [resolve(workspace, path), resolve(root, path)].find(existsSync) ?? [];
    });
    return [{ name, root, plans }];
  });
}

/** Whatever can be read of a manifest, which an agent may have left half written. */
function salvage(folder: string, name: string): Json {
  const bytes = readIfPresent(join(folder, name));
  const text = bytes ? decode(bytes).text : '{}';
  try {
    return objectAt(JSON.parse(text));
  } catch {
    return objectAt(jsonc().parse(text));
  }
}

function defaultPlans(workspace: string): unknown[] {
  try {
    return [...plansIn(readNxJson(workspace).targetDefaults), pluginOptions(workspace).plan];
  } catch (error) {
    if (error instanceof RalphError) return [];
    throw error;
  }
}

function plansIn(targets: unknown): unknown[] {
  const isLoop = (name: string, { executor }: Json): boolean =>
    name === 'ralph' || /:loop$/.test(String(executor ?? name));
  return Object.entries(objectAt(targets)).flatMap(([name, target]) =>
    isLoop(name, objectAt(target)) ? (objectAt(target, 'options').plan ?? []) : [],
  );
}
