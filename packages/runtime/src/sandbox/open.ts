import type { Options } from '../options/options.generated.js';
import { resolveOptions, type Layer } from '../options/resolve.js';
import { guarded } from '../process/guarded.js';
import { DIRECT, type Env, type Launcher } from '../process/start.js';
import { pluginOptions } from '../checks/nx/workspace.js';
import { readGraph } from '../checks/nx/ask.js';
import type { ProjectGraph } from '../checks/nx/graph.js';
import { unlessRefused } from '../errors.js';
import type { Workspace } from '../workspace/workspace.js';
import type { SandboxSettings } from './policy.js';
import type { Sandbox } from './sandbox.js';

export interface Wanted extends SandboxSettings {
  /** The user has turned it on, and not merely left it on. */
  isAskedFor: boolean;
}

/** The sandbox's settings where it is wanted. A target's own options are known only once Nx has built the graph. */
export function wantedSandbox({ nxRoot, variables }: Workspace, options: Options = {}): Wanted | undefined {
  const shared = { source: 'nx.json', values: (nxRoot && unlessRefused(() => pluginOptions(nxRoot))) || {} };
  const layers = [{ source: 'flag', values: { ...options } }, shared, ...variables];
  const { settings, origins } = resolveOptions(layers.map(sandboxOptionsOf), 'plan');
  return settings.sandbox ? { ...settings, isAskedFor: origins.sandbox?.source !== 'default' } : undefined;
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
  const launcher = new Sandbox(
    policy,
    guarded(env, [policy.root, policy.trees, ...policy.writable, ...policy.packages.shared]),
    warn,
  );
  await launcher.open().catch(async (error: unknown) => {
    await launcher.sandbox.close();
    throw error;
  });
  return launcher;
}

/**
 * For a command that is no run, but loads the workspace's configuration. The user's own Nx loads that too,
 * so the sandbox is used only where it is asked for. One that runs commands gives its `options`, and is confined as a run is.
 */
export async function withLauncher<T>(
  workspace: Workspace,
  env: Env,
  use: (launcher: Launcher) => Promise<T>,
  options?: Options,
): Promise<T> {
  // A hook or an agent may call such a command, and one sandbox cannot start inside another.
  const settings = env.SANDBOX_RUNTIME ? undefined : wantedSandbox(workspace, options);
  const isConfined = settings && (settings.isAskedFor || options);
  const launcher: Launcher = isConfined ? await openSandbox(workspace, settings, env, () => {}) : DIRECT;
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
