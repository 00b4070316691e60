import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { layerOf } from '../git/visible.js';
import { decode } from '../text/encoding.js';
import { foldersUp, readIfPresent, relativePath } from '../text/files.js';
import { jsonc } from '../text/json.js';
import { objectAt, type Json } from '../checks/manifest.js';
import { pluginOptions, readNxJson } from '../checks/nx/workspace.js';
import { planAmong } from './plan-files.js';
import { projectRootTest } from '../checks/nx/project-roots.js';
import { unlessRefused } from '../errors.js';
import { isLoop } from '../checks/nx/ralph.js';

/** An Nx project as its own files tell of it. Asking Nx takes seconds, and fails while the graph is broken. */
export interface KnownProject {
  name: string;
  /** Absolute, like the plans. */
  root: string;
  /** What its target's `plan` option names, or else what a default for all projects names, if that file exists. */
  plan?: string;
  /** The existing files that the options of all its loops name. */
  plans: string[];
}

/** The projects whose roots are among these folders, innermost first. */
export function readProjects(nxRoot: string, folders: readonly string[]): KnownProject[] {
  const manifests = new Map<string, Json>();
  const read = (path: string): Json => {
    const manifest = manifests.get(path) ?? salvage(path);
    manifests.set(path, manifest);
    return manifest;
  };
  const isProjectRoot = projectRootTest(nxRoot, read);
  const rules = layerOf(readIfPresent(join(nxRoot, '.nxignore'))?.toString() ?? '');
  const isHidden = (folder: string): boolean =>
    foldersUp(folder, nxRoot).some((each) => each !== nxRoot && rules(`${relativePath(nxRoot, each)}/`).ignored);
  const roots = [...new Set(folders)].filter(
    (folder) => !isHidden(folder) && isProjectRoot(relativePath(nxRoot, folder) || '.'),
  );
  return describeProjects(
    nxRoot,
    roots.map((root) => ({ root })),
    'ralph',
    read,
  );
}

/** The same for folders that are known to be projects. A `name` or `plan` that Nx has told wins over the files. */
export function describeProjects(
  nxRoot: string,
  known: readonly { root: string; name?: string; plan?: unknown }[],
  target: string,
  read = salvage,
): KnownProject[] {
  const targetDefaults = planOptionsOf(unlessRefused(() => readNxJson(nxRoot).targetDefaults));
  const defaults = [...Object.values(targetDefaults), sharedOptions(nxRoot).plan];
  const projects = known.map(({ root, ...told }): KnownProject => {
    const project = read(join(root, 'project.json'));
    const manifest = read(join(root, 'package.json'));
    const name = String(told.name ?? project.name ?? objectAt(manifest, 'nx').name ?? manifest.name ?? basename(root));
    const fileOf = (option: unknown): string[] => {
      if (typeof option !== 'string') return [];
      const path = option
        .replace('{workspaceRoot}/', '')
        .replace('{projectRoot}', () => relativePath(nxRoot, root) || '.')
        .replace('{projectName}', () => name);
      return [planAmong([nxRoot, root], path)];
    };
    const existing = (...options: unknown[]): string[] => options.flatMap(fileOf).filter(existsSync);
    const own = { ...planOptionsOf(objectAt(manifest, 'nx').targets), ...planOptionsOf(project.targets) };
    const [plan] = [...existing(told.plan), ...fileOf(own[target]), ...existing(...defaults)];
    return { name, root, plan, plans: existing(plan, ...Object.values(own)) };
  });
  return projects.sort((a, b) => b.root.length - a.root.length);
}

/** The plugin's options in nx.json that choose a loop. A run reports what is wrong with that file. */
export function sharedOptions(nxRoot: string): { plan?: string; project?: string } {
  const { plan, project } = unlessRefused(() => pluginOptions(nxRoot)) ?? {};
  const text = (value: unknown): string | undefined => (typeof value === 'string' && value ? value : undefined);
  return { plan: text(plan), project: text(project) };
}

/** Whatever can be read of a manifest, which an agent may have left half written. */
function salvage(path: string): Json {
  // Most projects lack one of the two files, and asking is much quicker than failing to read.
  const bytes = existsSync(path) && readIfPresent(path);
  if (!bytes) return {};
  const { text } = decode(bytes);
  try {
    return objectAt(JSON.parse(text));
  } catch {
    return objectAt(jsonc().parse(text));
  }
}

/** The `plan` option of each loop that has one, by the name of its target. */
function planOptionsOf(targets: unknown): Json {
  const options = Object.entries(objectAt(targets)).flatMap(([name, target]): [string, unknown][] => {
    const { plan } = objectAt(target, 'options');
    return isLoop(name, objectAt(target)) && plan !== undefined ? [[name, plan]] : [];
  });
  return Object.fromEntries(options);
}
