import { join } from 'node:path';
import type { CheckResult } from '../events.js';
import { entriesOf, lookAt } from '../text/files.js';
import { isLockFile } from '../workspace/kinds/files.js';
import { listOf, objectAt, readManifest } from './manifest.js';
import type { ProjectGraph } from './nx/graph.js';
import { nodeProgram, nxCommand, nxProgram, readNxJson } from './nx/workspace.js';
import { capture, runCheck, type CheckLimits } from './shell.js';

/** Those that `nx format` knows. That command itself would also rewrite root files that are not part of the change. */
const FORMATTERS = [
  { name: 'oxfmt', config: /^(\.oxfmtrc|oxfmt\.config\.)/, args: ['--write', '--no-error-on-unmatched-pattern'] },
  { name: 'prettier', config: /^(\.prettierrc|prettier\.config\.)/, args: ['--write', '--ignore-unknown'] },
];
/** Keeps a command line within what Windows allows. */
const FILES_AT_ONCE = 100;
/** Nx takes any of these for a sign of CI. */
const CI_VARIABLE =
  /^(CI|TF_BUILD|GITHUB_ACTIONS|BUILDKITE|CIRCLECI|CIRRUS_CI|TRAVIS|bamboo.buildKey|CODEBUILD_BUILD_ID|GITLAB_CI|HEROKU_TEST_RUN_ID|BUILD_(ID|NUMBER|BUILDID)|TEAMCITY_VERSION|(JENKINS|HUDSON)_URL)$/;

/** `failed` are of the user's commands. */
type Fixed = { ran: boolean; failed: CheckResult[] };

export interface FixRequest {
  /** From the workspace root. */
  files: readonly string[];
  /** Absent outside Nx, where only the commands run. */
  graph?: ProjectGraph;
  commands: readonly string[];
}

/**
 * Runs `nx sync`, the user's commands, and last the formatter. A fixer refuses nothing, since the checks will tell
 * what it could not fix.
 */
export async function runFixers({ files, graph, commands }: FixRequest, limits: CheckLimits): Promise<Fixed> {
  const { root: cwd, env } = limits;
  const syncs = graph !== undefined && Object.values(syncGeneratorsOf(cwd, graph)).includes(true);
  if (syncs) await capture(nxProgram(['sync'], limits), limits);

  const results = [];
  for (const command of commands) results.push(await runCheck(command, limits));

  const formatter = graph && formatterOf(cwd);
  const paths = files.filter(
    (path) => !path.startsWith('../') && !isLockFile(path) && lookAt(join(cwd, path))?.isFile(),
  );
  for (let at = 0; formatter && at < paths.length; at += FILES_AT_ONCE)
    await capture(
      nodeProgram([...formatter, ...paths.slice(at, at + FILES_AT_ONCE).map((path) => `./${path}`)], env),
      limits,
    );
  const failed = results.filter(({ status }) => status === 'failed');
  return { ran: syncs || results.length > 0 || formatter !== undefined, failed };
}

/** The script and arguments of the formatter that the workspace has installed, and set up or asked for by name. */
function formatterOf(root: string): string[] | undefined {
  const { dependencies, devDependencies, ...manifest } = readManifest(root, 'package.json');
  const named = { ...objectAt(dependencies), ...objectAt(devDependencies) };
  const rootFiles = entriesOf(root).map(({ name }) => name);
  const formatter =
    FORMATTERS.find(({ name, config }) => name in manifest || rootFiles.some((file) => config.test(file))) ??
    FORMATTERS.find(({ name }) => name in named);
  if (!formatter) return undefined;
  const folder = join(root, 'node_modules', formatter.name);
  const { bin } = readManifest(folder, 'package.json');
  const script = typeof bin === 'string' ? bin : objectAt(bin)[formatter.name];
  return typeof script === 'string' ? [join(folder, script), ...formatter.args] : undefined;
}

/** Which kinds of sync generator a workspace has. */
function syncGeneratorsOf(root: string, graph: ProjectGraph): { global: boolean; ofTasks: boolean } {
  const { globalGenerators, disabledTaskSyncGenerators } = objectAt(readNxJson(root), 'sync');
  const targets = [...graph.values()].flatMap((project) => Object.values(project.targets));
  const names = targets.flatMap(({ syncGenerators }) => listOf(syncGenerators));
  const ofTasks = names.some((name) => !listOf(disabledTaskSyncGenerators).includes(name));
  return { global: listOf(globalGenerators).length > 0, ofTasks };
}

/**
 * Runs `nx sync:check` where running tasks does not: Nx leaves their sync generators out in CI, and the global
 * ones always. Only a failure is returned, since a pass says nothing of the work.
 */
export async function checkSync(graph: ProjectGraph, limits: CheckLimits): Promise<CheckResult[]> {
  const { global, ofTasks } = syncGeneratorsOf(limits.root, graph);
  const isCi = Object.entries(limits.env).some(([name, value]) => value && CI_VARIABLE.test(name));
  if (!global && !(ofTasks && isCi && limits.env.CI !== 'false')) return [];
  const { passed, ms, output } = await capture(nxProgram(['sync:check'], limits), limits);
  const command = `${nxCommand(limits.root)} sync:check`;
  return passed ? [] : [{ name: 'nx sync:check', status: 'failed', ms, output, command }];
}
