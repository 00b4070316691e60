import { styleText } from 'node:util';
import type { Env } from '../process/start.js';
import type { Screen } from './terminal.js';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';
export type Paint = (style: Style | undefined, text: string) => string;

/** Colours only what goes to a terminal, and nothing under `NO_COLOR`. */
export function painterFor(screen: Screen, env: Env): Paint {
  const colour = screen.isTTY === true && !env.NO_COLOR && env.TERM !== 'dumb';
  return (style, text) => (colour && style && text !== '' ? styleText(style, text, { validateStream: false }) : text);
}
