import type { CheckResult } from '../../events.js';
import { Excerpt } from '../../process/excerpt.js';
import type { Env } from '../../process/start.js';
import { plain } from '../../text/words.js';
import { listOf, objectAt } from '../manifest.js';
import { describeExit, type CheckLimits } from '../shell.js';
import type { ProjectGraph } from '../verifier.js';
import { nxCommand, streamNx } from './program.js';
import { readNxJson } from './workspace.js';

/** Nx takes any of these for a sign of CI. */
const CI_VARIABLE =
  /^(CI|TF_BUILD|GITHUB_ACTIONS|BUILDKITE|CIRCLECI|CIRRUS_CI|TRAVIS|bamboo.buildKey|CODEBUILD_BUILD_ID|GITLAB_CI|HEROKU_TEST_RUN_ID|BUILD_(ID|NUMBER|BUILDID)|TEAMCITY_VERSION|(JENKINS|HUDSON)_URL)$/;

/** Which kinds of sync generator a workspace has. */
export function syncGeneratorsOf(root: string, graph: ProjectGraph): { global: boolean; ofTasks: boolean } {
  const { globalGenerators, disabledTaskSyncGenerators } = objectAt(readNxJson(root), 'sync');
  const ofTasks = [...graph.values()]
    .flatMap(({ targets }) => Object.values(targets))
    .flatMap(({ syncGenerators }) => listOf(syncGenerators));
  return {
    global: listOf(globalGenerators).length > 0,
    ofTasks: ofTasks.some((name) => !listOf(disabledTaskSyncGenerators).includes(name)),
  };
}

/**
 * Runs `nx sync:check` where running tasks does not: Nx leaves their sync generators out in CI, and the global
 * ones always. Only a failure is returned, since a pass says nothing of the work.
 */
export async function checkSync(graph: ProjectGraph, limits: CheckLimits): Promise<CheckResult[]> {
  const { root: cwd, env, signal } = limits;
  const { global, ofTasks } = syncGeneratorsOf(cwd, graph);
  if (!global && !(ofTasks && isCi(env))) return [];

  const began = Date.now();
  const printed = new Excerpt(limits.maxBytes);
  const keep = (text: string): void => printed.add(text);
  const call = { purpose: 'check', cwd, env, signal, onStdout: keep, onStderr: keep } as const;
  const exit = await streamNx(limits.launcher, ['sync:check'], call);
  if (exit.code === 0 && !signal.aborted) return [];
  const output = `${plain(printed.toString()).trim()}\n${describeExit(exit, limits)}`;
  const command = `${nxCommand(cwd)} sync:check`;
  return [{ name: 'nx sync:check', status: 'failed', ms: Date.now() - began, output, command }];
}

function isCi(env: Env): boolean {
  return env.CI !== 'false' && Object.entries(env).some(([name, value]) => value && CI_VARIABLE.test(name));
}
