import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { errorMessage, RalphError, UsageError } from '../../errors.js';
import { localRoot } from '../local/folders.js';
import { readText } from '../../text/files.js';
import type { Report } from './data.js';
import { gather } from './gather.js';
import { isReport, toHtml } from './html.js';
import { findLoops, findWorkspace, refuseMissingPlan, type Selection } from '../../workspace/workspace.js';

const LARGEST_REPORT = 256 * 1024 * 1024;

export interface ReportRequest extends Selection {
  /** From `cwd`. Default: report.html in Ralph's local folder, where it cannot dirty the tree. */
  output?: string;
}

export async function writeReport(request: ReportRequest = {}): Promise<{ path: string; report: Report }> {
  const { output, ...selection } = request;
  const found = findWorkspace(selection);
  const [only] = found.named ? findLoops(found) : [];
  if (only) refuseMissingPlan(found, [only]);
  // Nx may run the report target of several projects at once.
  const folder = only ? dirname(only.folder.events) : localRoot(found.repo, found.root);
  const path = output === undefined ? join(folder, 'report.html') : resolve(selection.cwd ?? '.', output);
  if (output !== undefined && !mayReplace(path))
    throw new UsageError(
      `${path} exists, and is not a Ralph report.`,
      'Give --output another name, or delete the file.',
    );
  const report = await gather(found, selection.env ?? process.env);
  const html = toHtml(report);
  try {
    mkdirSync(dirname(path), { recursive: true, ...(output === undefined && { mode: 0o700 }) });
    writeFileSync(path, html);
  } catch (error) {
    throw new RalphError(`Cannot write to ${path}: ${errorMessage(error)}`, 'Give --output a writable file.', {
      cause: error,
    });
  }
  return { path, report };
}

/** What is no regular file, such as /dev/stdout or a folder, has nothing to lose or refuses by itself. */
function mayReplace(path: string): boolean {
  const stats = existsSync(path) ? statSync(path) : undefined;
  return !stats?.isFile() || stats.size === 0 || (stats.size < LARGEST_REPORT && isReport(readText(path)));
}
