import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { ProjectConfiguration } from '@nx/devkit';
import { PLAN_ENDINGS, PLAN_KEY, planHome, planProjectName, stateFilesOf, isAmongTests } from 'nx-ralph/internal';
import { targetsFor, type Setting } from './targets.js';

/**
 * The plans that no project answers for, by the file that shows each: the workspace's own PRD.md, and any that has a
 * progress file. A PRD.md without one, in some other folder, is more often a document.
 */
export function outsidePlans(
  files: readonly string[],
  workspaceRoot: string,
  isProjectRoot: (folder: string) => boolean,
): [file: string, plan: string][] {
  const has = (path: string): boolean => existsSync(join(workspaceRoot, path));
  return files.flatMap((file): [string, string][] => {
    const named = PLAN_ENDINGS.map((ending) => file.replace(/\.progress\.json$/, ending));
    const plan = planHome(file) === undefined ? named.find(has) : file;
    // Its path goes into a shell command, in quotes that these signs would break on some system.
    if (plan === undefined || isAmongTests(posix.dirname(plan)) || /["$`%\\{}]/.test(plan)) return [];
    const home = planHome(plan) ?? posix.dirname(plan);
    const folders = home === '.' ? [] : home.split('/').map((_, at, parts) => parts.slice(0, at + 1).join('/'));
    const isPlan = planHome(plan) === '.' || has(stateFilesOf(plan).progress);
    // A project at the root runs its own PRD.md, and holds every other file in name only.
    const isOwned = planHome(plan) === '.' ? isProjectRoot('.') : folders.some(isProjectRoot);
    return isPlan && !isOwned ? [[file, plan]] : [];
  });
}

/** Its root is a folder that never holds a file, so that none changes its project. `taken` are the names so far. */
export function projectFor(plan: string, setting: Setting, taken: Set<string>): ProjectConfiguration {
  let name = planProjectName(plan);
  for (let copy = 2; taken.has(name); copy++) name = `${planProjectName(plan)}-${copy}`;
  taken.add(name);
  // Nx cannot hash `{projectRoot}` for a project without files, so every target names its inputs.
  const inputs = [`{workspaceRoot}/${plan}`];
  const targets = Object.entries(targetsFor(setting)).map(([key, { command, ...target }]) => {
    return [key, { ...target, inputs, ...(command && { command: `${command} --plan "${plan}"` }) }] as const;
  });
  return {
    name,
    root: posix.join(stateFilesOf(plan).folder, name),
    targets: Object.fromEntries(targets),
    metadata: { description: `The plan ${plan}.`, [PLAN_KEY]: plan },
  };
}
