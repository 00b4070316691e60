import { styleText } from 'node:util';
import type { Env } from '../process/start.js';
import measure from 'fast-string-truncated-width';

/** Where a run prints. `process` is one. */
export interface Terminal {
  stdout: Screen;
  stderr: Screen;
}

export interface Screen {
  write(text: string): unknown;
  on?(event: 'error', listener: () => void): unknown;
  isTTY?: boolean;
  columns?: number;
}

const watched = new WeakSet<Screen>();
const broken = new WeakSet<Screen>();

/** Writes for as long as someone reads: a closed pipe or a lost terminal must not end a run. */
export function writeTo(screen: Screen, text: string): void {
  if (text === '' || broken.has(screen)) return;
  if (!watched.has(screen)) {
    watched.add(screen);
    screen.on?.('error', () => broken.add(screen));
  }
  try {
    screen.write(text);
  } catch {
    broken.add(screen);
  }
}

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';
export type Paint = (style: Style | undefined, text: string) => string;

/** Colours only what goes to a terminal, and nothing under `NO_COLOR`. */
export function painterFor(screen: Screen, env: Env): Paint {
  const colour = screen.isTTY === true && !env.NO_COLOR && env.TERM !== 'dumb';
  return (style, text) => (colour && style && text !== '' ? styleText(style, text, { validateStream: false }) : text);
}

/** The columns that a text takes on a terminal. */
export function widthOf(text: string): number {
  return measure(text).width;
}

export function fit(text: string, columns: number): string {
  const { truncated, index } = measure(text, { limit: columns, ellipsis: '…' });
  return truncated ? `${text.slice(0, index)}…` : text;
}

/** Lines up rows of cells. The first `textColumns` go left and the rest, being figures, right. */
export function table(rows: readonly (readonly string[])[], textColumns: number): string[] {
  const widths = (rows[0] ?? []).map((_, at) => rows.reduce((most, row) => Math.max(most, widthOf(row[at] ?? '')), 0));
  const pad = (cell: string, at: number): string => {
    const space = ' '.repeat((widths[at] ?? 0) - widthOf(cell));
    return at < textColumns ? cell + space : space + cell;
  };
  return rows.map((row) => row.map(pad).join('  ').trimEnd());
}
