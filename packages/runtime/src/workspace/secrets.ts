import { join } from 'node:path';
import { readDotEnv } from '../options/environment.js';
import { createRedactor, type Redactor } from '../output/redact.js';
import type { Env } from '../process/start.js';
import { foldersUp } from '../text/files.js';
import { findLoops } from './loops.js';
import type { Workspace } from './workspace.js';

/** Transcripts, attempts and plans are raw on disk. This knows the secrets that a run started here would know. */
export function redactorFor(workspace: Workspace, env: Env = process.env): Redactor {
  const projects = findLoops(workspace).flatMap(({ project }) => project?.root ?? []);
  const folders = new Set([...foldersUp(workspace.cwd, workspace.root), ...projects]);
  return createRedactor(env, ...[...folders].map((folder) => readDotEnv(join(folder, '.env'))));
}
