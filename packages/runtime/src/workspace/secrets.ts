import { statSync } from 'node:fs';
import { join } from 'node:path';
import { findNxRoot } from '../checks/nx/workspace.js';
import { findRepo } from '../git/repo.js';
import { searchTree } from '../git/visible.js';
import { readDotEnv } from '../options/environment.js';
import { createRedactor, type Redactor } from '../output/redact.js';
import type { Env } from '../process/start.js';
import { entriesOf, foldersUp, isUnreadable, readText } from '../text/files.js';
import { assignmentsIn, ENV_FILE, isEnvFile } from './kinds/settings.js';

/** Transcripts, attempts and plans are raw on disk. This knows the secrets that a run started in `cwd` knows. */
export function redactorFor({ cwd }: { cwd: string }, env: Env = process.env): Redactor {
  return createRedactor(env, ...variablesAround(cwd));
}

/**
 * The variables of every environment file in the user's checkout, which no agent can delete from a work tree. With
 * the environment, they hold all secrets that Ralph knows. It starts no process.
 */
export function variablesAround(cwd: string): Env[] {
  const repo = findRepo(cwd, {});
  const root = repo?.root ?? findNxRoot(cwd);
  // Any other folder may be as large as HOME.
  const files = new Set([...foldersUp(cwd, root ?? cwd).flatMap(envFilesIn), ...(root ? envFilesBelow(root) : [])]);
  return [...files].flatMap(variablesIn);
}

/** A file that git ignores is private, even with the name of an example. Ignored folders are large, so only their top counts. */
function envFilesBelow(root: string): string[] {
  const { visible, ignored, passedOver } = searchTree(findRepo(root, {}), root, ENV_FILE);
  const isRepository = (path: string): boolean => findRepo(path, {})?.root === path;
  const others = passedOver.flatMap((path) => (isRepository(path) ? envFilesBelow(path) : envFilesIn(path)));
  return [...visible.filter(isEnvFile), ...ignored, ...others];
}

function envFilesIn(folder: string): string[] {
  return entriesOf(folder).flatMap(({ name }) => (isEnvFile(name) ? join(folder, name) : []));
}

/** As a program would load them, and then each line alone, since a key that is overridden or commented out is still a key. */
function variablesIn(path: string): Env[] {
  try {
    if (!statSync(path).isFile()) return [];
    return [readDotEnv(path), ...assignmentsIn(readText(path)).map(([name, value]) => ({ [name]: value }))];
  } catch (error) {
    if (isUnreadable(error)) return [];
    throw error;
  }
}
