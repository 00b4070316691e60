import type { ExecutorContext } from '@nx/devkit';
import { run } from 'nx-ralph/runtime';
import { flagsOf, type ExecutorOptions } from './flags.js';
import { posix } from 'node:path';
import { isLoop, PLAN_KEY } from 'nx-ralph/internal';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs a project's loop. Nx knows only success and failure, so the loop prints its outcome by name. */
export default async function loop(merged: ExecutorOptions, context: ExecutorContext): Promise<{ success: boolean }> {
  const { root, projectName: project = '', targetName: target = '' } = context;
  // The loop looks for the target in its working folder, so it must be told of that folder.
  const { workingDir, ...targetOptions } = (context.target?.options ?? {}) as ExecutorOptions;
  const plan = planOf(project, context);
  const owner = plan && loopThatNames(plan, context);
  if (owner) {
    console.log(`${plan} is the plan of ${owner}. Run that target.`);
    return { success: true };
  }
  // The loop's graph has no project for a plan outside them, so it cannot read that target's options itself.
  const options = plan ? { ...flagsOf(merged), plan } : { ...flagsOf(merged, targetOptions), project };

  // Nx repeats a signal, so a second one must not cut the saving short.
  const cancellation = new AbortController();
  const cancel = (): void => cancellation.abort();
  for (const signal of SIGNALS) process.on(signal, cancel);
  try {
    const { exitCode } = await run({
      cwd: root,
      target,
      options,
      projectGraph: freshGraph(context),
      terminal: process,
      signal: cancellation.signal,
    });
    return { success: exitCode === 0 };
  } finally {
    for (const signal of SIGNALS) process.off(signal, cancel);
  }
}

/** Nx builds its graph once for all its tasks, and another of them may have changed the workspace since. */
function freshGraph({ projectGraph, taskGraph }: ExecutorContext): ExecutorContext['projectGraph'] | undefined {
  return Object.keys(taskGraph?.tasks ?? {}).length === 1 ? projectGraph : undefined;
}

/** The plan, where the project is only the one that inference made for it. */
export function planOf(project: string, { projectsConfigurations }: ExecutorContext): string | undefined {
  const plan: unknown = projectsConfigurations.projects[project]?.metadata?.[PLAN_KEY];
  return typeof plan === 'string' ? plan : undefined;
}

/** Inference cannot see that a real project runs a plan that lies outside it. `run-many` must not run that twice. */
function loopThatNames(plan: string, { projectsConfigurations }: ExecutorContext): string | undefined {
  for (const [name, { root, metadata, targets = {} }] of Object.entries(projectsConfigurations.projects)) {
    for (const [target, { executor, options }] of metadata?.[PLAN_KEY] ? [] : Object.entries(targets)) {
      const named: unknown = isLoop(target, { executor }) && options?.plan;
      if (typeof named === 'string' && [posix.normalize(named), posix.join(root, named)].includes(plan))
        return `${name}:${target}`;
    }
  }
  return undefined;
}
