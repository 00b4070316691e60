import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { errorMessage, RalphError } from '../errors.js';
import { localRoot } from '../state/local/folders.js';
import type { Report } from './data.js';
import { gather } from './gather.js';
import { toHtml } from './html.js';
import { findLoops } from '../workspace/loops.js';
import { findWorkspace, type Selection } from '../workspace/workspace.js';

export interface ReportRequest extends Selection {
  /** From `cwd`. Default: report.html in Ralph's local folder, where it cannot dirty the tree. */
  output?: string;
}

export async function writeReport({ output, ...selection }: ReportRequest = {}): Promise<{
  path: string;
  report: Report;
}> {
  const found = findWorkspace(selection);
  const [only] = found.named ? findLoops(found) : [];
  // Nx may run the report target of several projects at once.
  const folder = only ? dirname(only.folder.events) : localRoot(found.repo, found.root);
  const path = output === undefined ? join(folder, 'report.html') : resolve(selection.cwd ?? '.', output);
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
