import { isDeepStrictEqual } from 'node:util';
import type { ExecutorContext } from '@nx/devkit';
import { isLoop, OPTION_SPECS, PLAN_KEY } from 'nx-ralph/internal';
import { run, type Options } from 'nx-ralph/runtime';
import { posix } from 'node:path';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** The target's options, its configuration and the command line, as Nx merged them. */
type ExecutorOptions = Record<string, unknown> & { __unparsed__?: string[] };

/** Runs a project's loop. Nx knows only success and failure, so the loop prints its outcome by name. */
export default async function loop(merged: ExecutorOptions, context: ExecutorContext): Promise<{ success: boolean }> {
  const { root, projectName: project = '', targetName: target = '' } = context;
  // The loop looks for the target in its working folder, so it must be told of that folder.
  const { workingDir, ...targetOptions } = (context.target?.options ?? {}) as ExecutorOptions;
  // Only a project that inference made for a plan has this.
  const plan = context.projectsConfigurations.projects[project]?.metadata?.[PLAN_KEY] as string | undefined;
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
      // Nx builds its graph once for all its tasks, and another of them may have changed the workspace since.
      projectGraph: Object.keys(context.taskGraph?.tasks ?? {}).length === 1 ? context.projectGraph : undefined,
      terminal: process,
      signal: cancellation.signal,
    });
    return { success: exitCode === 0 };
  } finally {
    for (const signal of SIGNALS) process.off(signal, cancel);
  }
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

/** What the command line or a configuration set. The loop reads the target's own options itself, and checks all. */
export function flagsOf(merged: ExecutorOptions, targetOptions: Record<string, unknown> = {}): Options {
  const { _, verbose, __unparsed__: words = [], ...options } = merged;
  const flags = Object.entries(options)
    .filter(([name, value]) => !isDeepStrictEqual(value, targetOptions[name]))
    .map(([name, value]) => [name, restored(value, typed(name, words))]);
  return Object.fromEntries(flags) as Options;
}

/** Nx makes numbers of the model `4.10` and the commit `12e4567`, and takes the outer quotes off `"a b" "c"`. */
function restored(value: unknown, word: string | undefined): unknown {
  const isNumber = typeof value === 'number' || value === null;
  const isUnquoted = typeof value === 'string' && /["']/.test(value) && word?.slice(1, -1) === value;
  return isNumber || isUnquoted ? (word ?? value) : value;
}

function typed(name: string, words: readonly string[]): string | undefined {
  const flag = OPTION_SPECS.find((spec) => spec.name === name)?.flag ?? name;
  const at = words.findLastIndex((word) => [`--${name}`, `--${flag}`].includes(word.replace(/=.*/s, '')));
  return at < 0 ? undefined : (/=(.*)/s.exec(words[at] ?? '')?.[1] ?? words[at + 1]);
}
