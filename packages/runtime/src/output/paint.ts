import type { Env } from '../process/start.js';
import type { Screen } from './terminal.js';

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;

export type Style = keyof typeof CODES;
export type Paint = (style: Style | undefined, text: string) => string;

/** Colours only what goes to a terminal, and nothing under `NO_COLOR`. */
export function painterFor(screen: Screen, env: Env): Paint {
  const colour = screen.isTTY === true && !env.NO_COLOR && env.TERM !== 'dumb';
  return (style, text) => (colour && style && text !== '' ? `\x1b[${CODES[style]}m${text}\x1b[0m` : text);
}
