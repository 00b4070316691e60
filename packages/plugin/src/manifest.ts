import { readFileSync } from 'node:fs';

/** The parts of a package.json or lerna.json that the plugin reads. */
export interface Manifest {
  name?: string;
  version?: string;
  nx?: unknown;
  workspaces?: string[] | { packages?: string[] };
  packages?: string[];
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
}

/** A missing or malformed file is undefined: Nx reports it, and the plugin must not break the graph over it. */
export function readManifest(path: string): Manifest | undefined {
  try {
    return JSON.parse(readFileSync(path, 'utf8').replace(/^\uFEFF/, '')) as Manifest;
  } catch {
    return undefined;
  }
}
