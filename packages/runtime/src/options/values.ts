import { millisecondsIn } from '../text/words.js';
import type { OptionSpec } from './specs.js';

/** A value as the loop uses it, or what was expected in its place. */
export type Reading = { value: unknown } | { expected: string };

/** Timers overflow a little above this. */
const LONGEST_DAYS = 24;

/** Reads a value from any source: JSON gives it typed, flags and variables as text. */
export function readValue(spec: OptionSpec, given: unknown): Reading {
  if (spec.kind === 'list' || spec.kind === 'names') return readList(spec, given);
  const last: unknown = Array.isArray(given) ? given.at(-1) : given;
  if (spec.kind === 'boolean') return readBoolean(last);
  const text = typeof last === 'string' || typeof last === 'number' ? String(last) : '';
  if (spec.kind === 'duration') return readDuration(text.trim());
  return spec.kind === 'string' ? readText(spec, text) : readNumber(spec, text.trim());
}

function readBoolean(given: unknown): Reading {
  if (/^(true|1|yes|on)$/i.test(String(given))) return { value: true };
  return /^(false|0|no|off)$/i.test(String(given)) ? { value: false } : { expected: 'true or false' };
}

function readDuration(text: string): Reading {
  if (text === '0') return { value: 0 };
  if (!/^(\d+(\.\d+)?(ms|s|m|h|d))+$/.test(text)) return { expected: 'a duration such as 90s, 10m or 1h30m, or 0' };
  const ms = millisecondsIn(text);
  return ms > LONGEST_DAYS * 86_400_000 ? { expected: `at most ${LONGEST_DAYS}d, or 0` } : { value: Math.ceil(ms) };
}

function readNumber({ kind, minimum = 0, maximum }: OptionSpec, text: string): Reading {
  const value = Number(text);
  const wellFormed = (kind === 'integer' ? /^\d+$/ : /^\d*\.?\d+$/).test(text);
  if (wellFormed && value >= minimum && value <= (maximum ?? Number.MAX_SAFE_INTEGER)) return { value };
  const range = maximum === undefined ? `of ${minimum} or more` : `from ${minimum} to ${maximum}`;
  return { expected: `${kind === 'integer' ? 'a whole number' : 'a number'} ${range}` };
}

function readText({ choices, pattern, placeholder }: OptionSpec, text: string): Reading {
  if (choices && !choices.includes(text)) return { expected: `one of ${choices.join(', ')}` };
  if (text.trim() === '') return { expected: 'a text that is not empty' };
  return pattern && !new RegExp(pattern).test(text) ? { expected: `a valid ${placeholder}` } : { value: text };
}

function readList(spec: OptionSpec, given: unknown): Reading {
  const items: unknown[] = Array.isArray(given) ? given : [given];
  if (items.some((item) => typeof item !== 'string' && typeof item !== 'number')) {
    return { expected: 'a text or a list of texts' };
  }
  const texts = items.map(String);
  const values = spec.kind === 'names' ? texts.flatMap((text) => text.split(',')).map((name) => name.trim()) : texts;
  return values.map((value) => readText(spec, value)).find((reading) => 'expected' in reading) ?? { value: values };
}
