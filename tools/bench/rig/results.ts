import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import { NX_VERSION } from '../../../e2e/support/nx.js';
import { PROJECT_ROOT } from '../../pack.js';
import type { Finding, Measured } from './figures.js';

const FOLDER = join(PROJECT_ROOT, 'tmp', 'bench');

export function describeMachine(): string {
  const git = execFileSync('git', ['--version'], { encoding: 'utf8' }).trim();
  const hardware = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GB`;
  return `${hardware}; Node ${process.version}, ${git}, Nx ${NX_VERSION}`;
}

export function save(part: string, measured: Measured): void {
  mkdirSync(FOLDER, { recursive: true });
  const stored = { version: 1, machine: describeMachine(), ...measured };
  writeFileSync(join(FOLDER, `${part}.json`), `${JSON.stringify(stored, null, 2)}\n`);
}

export function load<Row>(part: string): Measured<Row> | undefined {
  const file = join(FOLDER, `${part}.json`);
  return existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as Measured<Row>) : undefined;
}

export function isMissed({ value, most }: Finding): boolean {
  return most !== undefined && !(value <= most);
}

/** A Markdown table of the rows, then a line for each finding. */
export function format({ rows, findings }: Measured): string {
  const columns = Object.keys(rows[0] ?? {});
  const cells = [columns, columns.map(() => '---'), ...rows.map((row) => columns.map((name) => show(row[name])))];
  const widths = columns.map((_, at) => Math.max(...cells.map((line) => line[at]?.length ?? 0)));
  const table = cells.map((line) => `| ${line.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join(' | ')} |`);
  const verdicts = findings.map((finding) => {
    const target = finding.most === undefined ? '' : ` (at most ${finding.most})`;
    return `${finding.what}: ${show(finding.value)}${target}${isMissed(finding) ? '  MISSED' : ''}`;
  });
  return [...table, '', ...verdicts].join('\n');
}

/** Three significant digits, but every digit before the point. */
export function show(value: string | number | undefined): string {
  if (typeof value !== 'number') return value ?? '';
  if (Number.isNaN(value)) return '';
  return value.toLocaleString('en', value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
}
