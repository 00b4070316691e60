import { isLoop, PLAN_KEY } from 'nx-ralph/internal';
import { posix } from 'node:path';
import type { ExecutorContext } from '@nx/devkit';

/** The plan, where the project is only the one that inference made for it. */
export function planOf(project: string, { projectsConfigurations }: ExecutorContext): string | undefined {
  const plan: unknown = projectsConfigurations.projects[project]?.metadata?.[PLAN_KEY];
  return typeof plan === 'string' ? plan : undefined;
}

/** Inference cannot see that a real project runs a plan that lies outside it. `run-many` must not run that twice. */
export function loopThatNames(plan: string, { projectsConfigurations }: ExecutorContext): string | undefined {
  for (const [name, { root, metadata, targets = {} }] of Object.entries(projectsConfigurations.projects)) {
    for (const [target, { executor, options }] of metadata?.[PLAN_KEY] ? [] : Object.entries(targets)) {
      const named: unknown = isLoop(target, { executor }) && options?.plan;
      if (typeof named === 'string' && [posix.normalize(named), posix.join(root, named)].includes(plan))
        return `${name}:${target}`;
    }
  }
  return undefined;
}
