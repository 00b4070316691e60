import { createRequire } from 'node:module';
import { join } from 'node:path';
import type * as DotenvExpand from 'dotenv-expand';
import { readDotEnv } from '../../options/environment.js';
import type { Env } from '../../process/start.js';
import type { Project, ProjectGraph } from './graph.js';
import { findNx } from './workspace.js';

/** What an outer Nx run sets for its own task, and what would steer an inner run away from the change. */
const OUTER_RUN =
  /^(NX_(TASK_.*|INVOCATION_.*|TERMINAL_.*|READY_.*|(STREAM|PREFIX)_OUTPUT|SKIP_NX_CACHE|BASE|HEAD|WORKSPACE_ROOT(_PATH)?|DRY_RUN|VERBOSE_LOGGING|PROFILE)|LERNA_PACKAGE_NAME)$/;

/**
 * By these, Nx knows that an agent has started it, as when a chat starts Ralph. It then hands migrations to that
 * agent, prints less, and goes on without a plugin that failed to start. Test runners change their output too.
 */
const UNDER_AGENT =
  /^(AI_AGENT|CLAUDE_?CODE|CODEX_THREAD_ID|SUPERSET_AGENT_ID|CURSOR_(AGENT|TRACE_ID)|GEMINI_CLI|OPENCODE|COPILOT_CLI|VSCODE_AGENT|REPL_ID)$/;

/** What agent programs read to reach their models, and Ralph's own options. */
const FOR_AGENTS =
  /^(RALPH|ANTHROPIC|CLAUDE|OPENAI|CODEX|COPILOT|GH|GITHUB|GEMINI|GOOGLE|OPENCODE|OPENROUTER|HERMES|AWS|AZURE)_|_API_KEY$|^(HTTPS?|NO)_PROXY$/i;

type Environments = Record<'checks' | 'agents', Env>;

/**
 * The environments of one Nx workspace. Nx gives a task its project's `.env`, and
 * those values would override the `.env` of every project that is verified below it.
 */
export function nxEnvironments(setup: { root: string; env: Env }, graph?: ProjectGraph): Environments {
  const { root, env } = setup;
  const nested = nestedEnv(root, env);
  const outerProject = graph?.get(env.NX_TASK_TARGET_PROJECT ?? '');
  if (!outerProject) return { checks: nested, agents: nested };

  const { ofProject, ofTarget } = loadedByNx(root, env, outerProject);
  const isProducts = (name: string): boolean =>
    ofProject.has(name) && !FOR_AGENTS.test(name) && !name.startsWith('NX_');
  return {
    checks: without(nested, (name) => (ofProject.has(name) || ofTarget.has(name)) && !/^(RALPH|NX)_/.test(name)),
    // A file such as .env.ralph was written for the loop, so its agents keep all of it. An empty value withholds a variable.
    agents: without(nested, (name) => isProducts(name) || (ofTarget.has(name) && !env[name])),
  };
}

/** The variables that an outer Nx took from the project's own `.env`, and from no file that was written for the loop. */
export function projectVariables(root: string, env: Env, project: Project): string[] {
  const { ofProject, ofTarget } = loadedByNx(root, env, project);
  return [...ofProject].filter((name) => env[name] && !ofTarget.has(name));
}

/** The NODE_OPTIONS that Nx loads for a project's targets, as long as its own environment has none. */
export function nodeOptionsOf(root: string, project: Project | undefined, targets: readonly string[]): string {
  const labels = [...targets.map((target) => `.${target}`), ''];
  const filesIn = (folder = ''): string[] => labels.flatMap((label) => dotEnvFiles(join(root, folder), label));
  return [...filesIn(project?.root), ...filesIn()].flatMap((file) => readDotEnv(file).NODE_OPTIONS ?? [])[0] ?? '';
}

function loadedByNx(root: string, env: Env, project: Project): { ofProject: Set<string>; ofTarget: Set<string> } {
  const outerRoot = env.NX_WORKSPACE_ROOT ?? root;
  const folder = join(outerRoot, project.root);
  const { NX_TASK_TARGET_TARGET: target, NX_TASK_TARGET_CONFIGURATION: configuration } = env;
  const labels = configuration ? [`.${target}.${configuration}`, `.${configuration}`, `.${target}`] : [`.${target}`];
  const ofTarget = labels.flatMap((label) => [...dotEnvFiles(folder, label), ...dotEnvFiles(outerRoot, label)]);
  return { ofProject: loadedFrom(dotEnvFiles(folder, ''), env), ofTarget: loadedFrom(ofTarget, env) };
}

/**
 * An environment in which Nx behaves as if no other Nx and no agent had started it. The daemon builds its graph anew
 * for a call whose variables differ from the last one's, so only those that it overlooks may be added here.
 */
export function nestedEnv(root: string, env: Env): Env {
  const underNx = env.NX_TASK_TARGET_PROJECT !== undefined;
  return {
    ...without(env, (name) => OUTER_RUN.test(name) || UNDER_AGENT.test(name) || (underNx && name === 'FORCE_COLOR')),
    NX_CACHE_FAILURES: 'false',
    NX_TUI: 'false',
    // Other machines cannot see uncommitted work.
    NX_CLOUD_DISTRIBUTED_EXECUTION: 'false',
    // The daemon of Nx 22 can miss a deleted folder, and then caches a pass for the broken tree.
    ...((findNx(root)?.major ?? 0) < 23 && { NX_DAEMON: 'false' }),
  };
}

function dotEnvFiles(folder: string, label: string): string[] {
  return [`.env${label}.local`, `.env${label}`, `${label}.local.env`, `${label}.env`].map((name) => join(folder, name));
}

/** The variables whose present value is the one that these files give them. */
function loadedFrom(files: readonly string[], env: Env): Set<string> {
  // Nx expands with this library too.
  const { expand } = createRequire(import.meta.url)('dotenv-expand') as typeof DotenvExpand;
  const isLoaded = ([name, value = '']: [string, string?]): boolean => {
    const { parsed } = expand({ parsed: { [name]: value }, processEnv: { ...(env as object), [name]: '' } });
    return [value, parsed?.[name]].includes(env[name] ?? '');
  };
  const entries = files.flatMap((file) => Object.entries(readDotEnv(file)));
  return new Set(entries.filter(isLoaded).map(([name]) => name));
}

function without(env: Env, unwanted: (name: string) => boolean): Env {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !unwanted(name)));
}
