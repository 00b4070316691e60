import { createRequire } from 'node:module';
import { join } from 'node:path';
import { readManifest } from './manifest.js';

const OWN_NAME = 'nx-ralph';

/** The name under which the workspace installed this package. Nx resolves `<name>:loop` by it, and by no other. */
export function packageNameIn(workspaceRoot: string): string {
  const { dependencies, devDependencies } = readManifest(join(workspaceRoot, 'package.json')) ?? {};
  const names = ['ralph', OWN_NAME, ...Object.keys({ ...dependencies, ...devDependencies })];
  return names.find((name) => installedPackage(workspaceRoot, name)?.name === OWN_NAME) ?? OWN_NAME;
}

export function installedPackage(workspaceRoot: string, name: string): ReturnType<typeof readManifest> {
  try {
    return readManifest(createRequire(join(workspaceRoot, 'package.json')).resolve(`${name}/package.json`));
  } catch {
    return undefined;
  }
}
