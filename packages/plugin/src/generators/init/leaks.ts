import { posix } from 'node:path';
import { readNxJson, type TargetConfiguration, type Tree } from '@nx/devkit';
import { listSome } from 'nx-ralph/runtime';
import picomatch from 'picomatch';
import { filesWrittenFor, NOT_RALPH } from '../../not-ralph.js';
import { patternOf, type Inputs } from './hashes.js';
import { projectFilesOf, type Project } from './project.js';

/** Names the cached targets whose hash still changes when Ralph writes for these plans, each with its fix. */
export function describeLeaks(tree: Tree, projects: readonly Project[], plans: readonly string[]): string[] {
  const nxJson = readNxJson(tree) ?? {};
  const written = plans.flatMap(filesWrittenFor).map((file) => file.replace('**/*', 'context/plan.md'));
  const tasksByFix = new Map<string, string[]>();

  for (const project of projects) {
    const files = projectFilesOf(tree, project).map(({ settings }) => settings);
    const own = files.toReversed().map((settings) => settings.namedInputs);
    const named: Record<string, Inputs> = Object.assign({}, nxJson.namedInputs, project.namedInputs, ...own);

    for (const [name, target] of Object.entries(project.targets ?? {})) {
      if (!target.cache) continue;
      // The graph is from before this run's edits, so what the files now declare comes first.
      const fallback = nxJson.targetDefaults?.[target.executor ?? ''] ?? nxJson.targetDefaults?.[name];
      const declared = [...files.map((settings) => settings.targets?.[name]), fallback].flat();
      const edited = (declared as (TargetConfiguration | undefined)[]).find((each) => each?.inputs)?.inputs ?? [];
      const inputs = [...(target.inputs ?? ['{projectRoot}/**/*']), ...edited.filter((input) => input === NOT_RALPH)];
      const fix = fixFor(expand(inputs, named), project.root, written);
      if (fix) tasksByFix.set(fix, [...(tasksByFix.get(fix) ?? []), `${project.name}:${name}`]);
    }
  }
  return [...tasksByFix].map(([fix, tasks]) => `Ralph's own writes will re-run ${listSome(tasks, 5)}. ${fix}`);
}

/** Replaces named inputs with their patterns, but for `NOT_RALPH`. */
function expand(inputs: Inputs, named: Record<string, Inputs>): string[] {
  return inputs.flatMap((input) => {
    const isOwnName = typeof input === 'object' && 'input' in input && Object.keys(input).length === 1;
    const word = (isOwnName ? input.input : patternOf(input)) ?? '';
    const { [word]: definition, ...others } = named;
    return definition && word !== NOT_RALPH ? expand(definition, others) : [word];
  });
}

function fixFor(patterns: readonly string[], root: string, written: readonly string[]): string | undefined {
  /** The first pattern of a kind that takes in one of Ralph's files which no exclusion of that kind takes out. */
  const reading = (token: string, base: string): string | undefined => {
    const globOf = (pattern: string): string => posix.join(base, pattern.slice(pattern.indexOf('}') + 1));
    const negated = token.replace(/^\^?/, '$&!');
    const ignore = patterns.filter((pattern) => pattern.startsWith(negated)).map(globOf);
    const reads = (pattern: string): boolean => {
      const matches = picomatch(globOf(pattern), { dot: true, ignore });
      return written.some((file) => matches(file));
    };
    return patterns.filter((pattern) => pattern.startsWith(token)).find(reads);
  };
  const own = patterns.includes(NOT_RALPH) ? undefined : reading('{projectRoot}', root);
  if (own) return `If "${own}" is not meant to read the plan and its state, add "${NOT_RALPH}" to the inputs.`;
  const upstream = reading('^{projectRoot}', '**');
  if (upstream) return `Put "${upstream}" in a named input beside "${NOT_RALPH}", and use that with "^".`;
  const wide = reading('{workspaceRoot}', '.');
  return wide && `Narrow "${wide}", or add a "!{workspaceRoot}/…" input for the plan and for each file beside it.`;
}
