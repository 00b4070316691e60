import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { errorMessage, RalphError, UsageError } from '../../errors.js';
import { localRoot } from '../local/folders.js';
import { readText } from '../../text/files.js';
import type { Report } from './data.js';
import { gather } from './gather.js';
import { findLoops, findWorkspace, refuseMissingPlan, type Selection } from '../../workspace/workspace.js';

const LARGEST_REPORT = 256 * 1024 * 1024;
const REPORT_MARKS = /^<!doctype html>[^]*?\n<script type="application\/json" id="report">\{"version":/;

export interface ReportRequest extends Selection {
  /** From `cwd`. Default: report.html in Ralph's local folder, where it cannot dirty the tree. */
  output?: string;
}

/** packages/page, bundled. The build fills it in. */
declare const REPORT_PAGE: { script: string; style: string };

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
    const remedy = 'Give --output a writable file.';
    throw new RalphError(`Cannot write to ${path}: ${errorMessage(error)}`, remedy, { cause: error });
  }
  return { path, report };
}

/** What is no regular file, such as /dev/stdout or a folder, has nothing to lose or refuses by itself. */
function mayReplace(path: string): boolean {
  const stats = existsSync(path) ? statSync(path) : undefined;
  return !stats?.isFile() || stats.size === 0 || (stats.size < LARGEST_REPORT && REPORT_MARKS.test(readText(path)));
}

/** One file that asks for nothing. Its policy lets no other script or style run, and no request leave but a live page's. */
export function toHtml(report: Report, { isLive = false } = {}): string {
  const { script, style } = REPORT_PAGE;
  const hash = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
  const policy = `default-src 'none'; script-src ${hash(script)}; style-src ${hash(style)}; img-src data:; base-uri 'none'${isLive ? "; connect-src 'self'" : ''}`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Ralph · ${report.workspace.replace(/[&<]/g, (letter) => `&#${letter.charCodeAt(0)};`)}</title>
<link rel="icon" href="data:,">
<style>${style}</style>
</head>
<body${isLive ? ' data-live' : ''}>
<noscript>This report needs JavaScript. "ralph status" and ralph_log.md tell the same in text.</noscript>
<script type="application/json" id="report">${JSON.stringify(report).replaceAll('<', '\\u003c')}</script>
<script>${script}</script>
</body>
</html>
`;
}
