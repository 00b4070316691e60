/** What is Ralph's own in an Nx workspace. Every Nx command loads this file, so it imports nothing of the runtime. */
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

const OWN_NAME = 'nx-ralph';

interface Manifest {
  name?: string;
  version?: string;
  dependencies?: object;
  devDependencies?: object;
}

/** Whether a target runs the loop. Files may leave its executor to inference, and `targetDefaults` use that as a key. */
export function isLoop(name: string, { executor, command }: { executor?: unknown; command?: unknown }): boolean {
  if (executor !== undefined) return String(executor).endsWith(':loop');
  return command === undefined && (name === 'ralph' || name.endsWith(':loop'));
}

/** A loop, or a target such as `ralph-status`. None is ever a check. */
export function isRalphTarget(name: string, target: { executor?: string } = {}): boolean {
  return /^ralph($|[-:])/.test(name) || /^(nx-)?ralph:|:loop$/.test(target.executor ?? '');
}

/** Whether a workspace means this package by a name, which may be an alias. */
export function isOwnPackage(root: string, name: string): boolean {
  return (installedPackage(root, name)?.name ?? (name === 'ralph' ? OWN_NAME : name)) === OWN_NAME;
}

/** The name under which the workspace installed this package. Nx finds executors and generators by no other. */
export function packageNameIn(root: string): string {
  const { dependencies, devDependencies } = installedPackage(root, '.') ?? {};
  const names = ['ralph', OWN_NAME, ...Object.keys({ ...dependencies, ...devDependencies })];
  return names.find((name) => installedPackage(root, name)?.name === OWN_NAME) ?? OWN_NAME;
}

export function installedPackage(root: string, name: string): Manifest | undefined {
  try {
    return readJsonFile(createRequire(join(root, 'package.json')).resolve(`${name}/package.json`));
  } catch {
    return undefined;
  }
}

/** A missing or malformed file is undefined: Nx reports it, and the plugin must not break the graph over it. */
export function readJsonFile(path: string): Manifest | undefined {
  try {
    return JSON.parse(new TextDecoder().decode(readFileSync(path))) as Manifest;
  } catch {
    return undefined;
  }
}

/**
 * Nx runs only the targets of projects, so inference makes one for each plan that lies outside them. It holds no file,
 * and the runtime leaves it out of its graph. This key in its `metadata` holds the plan, from the workspace root.
 */
export const PLAN_KEY = 'ralphPlan';

/** `campaigns/strict.md` is run as `plan-campaigns-strict:ralph`. */
export function planProjectName(plan: string): string {
  const words = plan.replace(/\.\w+$/, '').match(/[\p{L}\p{N}]+/gu) ?? [];
  return ['plan', ...words].join('-').toLowerCase();
}
