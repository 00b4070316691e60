import { join } from 'node:path';
import { readDotEnv } from '../options/environment.js';
import { createRedactor, type Redactor } from '../output/redact.js';
import type { Env } from '../process/start.js';
import { foldersUp } from '../text/files.js';
import type { Found } from './workspace.js';

/** Transcripts, attempts and plans are raw on disk. This knows the secrets that a run started here would know. */
export function redactorFor({ cwd, root, loops }: Found, env: Env = process.env): Redactor {
  const folders = new Set([...foldersUp(cwd, root), ...loops.flatMap(({ project }) => project?.root ?? [])]);
  return createRedactor(env, ...[...folders].map((folder) => readDotEnv(join(folder, '.env'))));
}
