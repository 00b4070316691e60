import type { CheckResult } from '../../events.js';
import type { Env } from '../../process/start.js';
import { listOf, objectAt } from '../manifest.js';
import { capture, type CheckLimits } from '../shell.js';
import type { ProjectGraph } from '../verifier.js';
import { nxCommand, nxProgram } from './program.js';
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
  const { global, ofTasks } = syncGeneratorsOf(limits.root, graph);
  if (!global && !(ofTasks && isCi(limits.env))) return [];
  const { passed, ms, output } = await capture(nxProgram(['sync:check'], limits), limits);
  const command = `${nxCommand(limits.root)} sync:check`;
  return passed ? [] : [{ name: 'nx sync:check', status: 'failed', ms, output, command }];
}

function isCi(env: Env): boolean {
  return env.CI !== 'false' && Object.entries(env).some(([name, value]) => value && CI_VARIABLE.test(name));
}
