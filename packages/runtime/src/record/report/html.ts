import { createHash } from 'node:crypto';
import type { Report } from './data.js';

/** packages/page, bundled. The build fills it in. */
declare const REPORT_PAGE: { script: string; style: string };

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

export function isReport(text: string): boolean {
  return (
    text.startsWith('<!doctype html>') && text.includes('\n<script type="application/json" id="report">{"version":')
  );
}
