import { dirname, join } from 'node:path';
import type { Options } from '../options/options.generated.js';
import { resolveOptions, type Layer } from '../options/resolve.js';
import { guarded } from '../process/guarded.js';
import { DIRECT, type Launcher } from '../process/launcher.js';
import type { Env } from '../process/start.js';
import { objectAt, readManifest, type Json } from '../verify/manifest.js';
import { pluginOptions, readGraph, readNxJson } from '../verify/nx/workspace.js';
import type { ProjectGraph } from '../verify/verifier.js';
import { findLoops } from '../workspace/loops.js';
import { unlessRefused } from '../workspace/unless-refused.js';
import type { Workspace } from '../workspace/workspace.js';
import type { SandboxSettings } from './policy.js';
import type { Sandbox } from './sandbox.js';

export interface Wanted extends SandboxSettings {
  /** The user has turned it on, and not merely left it on. */
  isAskedFor: boolean;
}

/**
 * The sandbox's settings where it is wanted, as far as files tell. A target's options are only sure once Nx has
 * built the graph, which already runs the workspace's code. So it is enough that it is on for any loop's target.
 */
export function wantedSandbox(workspace: Workspace, options: Options = {}): Wanted | undefined {
  const { nxRoot, variables } = workspace;
  const shared = { source: 'nx.json', values: (nxRoot && unlessRefused(() => pluginOptions(nxRoot))) || {} };
  const wantedWith = (...target: Layer[]): Wanted[] => {
    const layers = [{ source: 'flag', values: { ...options } }, ...target, shared, ...variables];
    const { settings, origins } = resolveOptions(layers.map(sandboxOptionsOf), 'plan');
    return settings.sandbox ? [{ ...settings, isAskedFor: origins.sandbox?.source !== 'default' }] : [];
  };
  const targets = nxRoot && options.sandbox === undefined ? unlessRefused(() => targetOptions(workspace, nxRoot)) : [];
  const wanted = [...(targets ?? []).flatMap((target) => wantedWith(target)), ...wantedWith()];
  return wanted.find(({ isAskedFor }) => isAskedFor) ?? wanted[0];
}

/** Starts a sandbox, or raises the remedy. */
export async function openSandbox(
  workspace: Workspace,
  settings: SandboxSettings,
  env: Env,
  warn: (message: string) => void,
): Promise<Sandbox> {
  const [{ readPolicy }, { Sandbox }] = await Promise.all([import('./policy.js'), import('./sandbox.js')]);
  const policy = await readPolicy(workspace, settings, env);
  const launcher = new Sandbox(policy, guarded(env, [policy.root, ...policy.writable, ...policy.caches]), warn);
  await launcher.open().catch(async (error: unknown) => {
    await launcher.sandbox.close();
    throw error;
  });
  return launcher;
}

/**
 * For a command that is no run, but loads the workspace's configuration. The user's own Nx loads that too,
 * so the sandbox is used only where it is asked for.
 */
export async function withLauncher<T>(
  workspace: Workspace,
  env: Env,
  use: (launcher: Launcher) => Promise<T>,
): Promise<T> {
  // A hook or an agent may call such a command, and one sandbox cannot start inside another.
  const settings = env.SANDBOX_RUNTIME ? undefined : wantedSandbox(workspace);
  const launcher: Launcher = settings?.isAskedFor ? await openSandbox(workspace, settings, env, () => {}) : DIRECT;
  return use(launcher).finally(() => launcher.sandbox?.close());
}

/** The project graph for such a command. Outside Nx it is empty. */
export async function graphOf(workspace: Workspace, env: Env): Promise<ProjectGraph> {
  const { nxRoot } = workspace;
  return nxRoot ? withLauncher(workspace, env, (launcher) => readGraph(nxRoot, { env, launcher })) : new Map();
}

function sandboxOptionsOf({ source, values }: Layer): Layer {
  return {
    source,
    values: Object.fromEntries(Object.entries(values).filter(([key]) => /^(sandbox|checkpoint)/.test(key))),
  };
}

function targetOptions(workspace: Workspace, nxRoot: string): Layer[] {
  const loopsAmong = (targets: unknown): Json[] =>
    Object.entries(objectAt(targets))
      .filter(([name, target]) => name === 'ralph' || /:loop$/.test(String(objectAt(target).executor ?? name)))
      .map(([, target]) => objectAt(target, 'options'));
  const defaults = loopsAmong(readNxJson(nxRoot).targetDefaults);
  const own = findLoops(workspace).flatMap(({ project, plan }) => {
    const root = project?.root ?? dirname(join(workspace.root, plan));
    const manifests = [readManifest(root, 'project.json'), objectAt(readManifest(root, 'package.json'), 'nx')];
    return manifests.flatMap(({ targets }) => loopsAmong(targets));
  });
  return [...own, ...defaults].map((values) => ({ source: 'a target', values }));
}
