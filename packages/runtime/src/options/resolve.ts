import { UsageError } from '../errors.js';
import type { Mode } from '../events.js';
import { clip, millisecondsIn, nearest } from '../text/words.js';
import type { Settings } from './options.generated.js';
import { flagOf, OPTION_SPECS, type OptionName, type OptionSpec } from './specs.js';

/** The options that one place sets. */
export interface Layer {
  /** As a user would name the place: `flag`, `nx.json`, `environment`. */
  source: string;
  values: Readonly<Record<string, unknown>>;
}

export interface Resolved {
  settings: Settings;
  /** The value as it was given, and where, for every option that has one. */
  origins: Partial<Record<OptionName, { given: unknown; source: string }>>;
}

/** Each names the agent, so one set higher up hides all three below. */
const AGENT_CHOICES: readonly OptionName[] = ['agent', 'agentCommand', 'acpCommand'];

/** Takes each option from the first layer that sets it. Every value is checked, hidden or not. */
export function resolveOptions(layers: readonly Layer[], mode: Mode): Resolved {
  const settings: Partial<Record<OptionName, unknown>> = {};
  const origins: Resolved['origins'] = {};

  for (const { source, values } of [...layers, defaultsFor(mode)]) {
    const agentChosen = AGENT_CHOICES.some((name) => name in settings);
    for (const [key, given] of Object.entries(values)) {
      if (given === undefined || given === null) continue;
      const spec = specFor(key, source);
      const reading = readValue(spec, given);
      if ('expected' in reading) throw badValue(spec, source, given, reading.expected);
      if (spec.name in settings || (agentChosen && AGENT_CHOICES.includes(spec.name))) continue;
      settings[spec.name] = reading.value;
      origins[spec.name] = { given, source };
    }
  }

  const agents = AGENT_CHOICES.filter((name) => name in settings).map((name) => `--${flagOf(name)}`);
  if (agents.length > 1) throw new UsageError(`${agents.join(' and ')} each name an agent.`, 'Keep one of them.');
  // A mutant is broken code, and may delete whatever it can reach.
  if (!settings.sandbox && origins.proofBudget?.source === 'default') settings.proofBudget = 0;
  return { settings: settings as Settings, origins };
}

function defaultsFor(mode: Mode): Layer {
  const entries = OPTION_SPECS.map((spec): [string, unknown] => {
    const value = (mode === 'prompt' ? spec.promptDefault : undefined) ?? spec.default;
    return [spec.name, value ?? (spec.kind === 'list' || spec.kind === 'names' ? [] : undefined)];
  });
  return { source: 'default', values: Object.fromEntries(entries) };
}

function specFor(key: string, source: string): OptionSpec {
  const spec = OPTION_SPECS.find(({ name, flag, alias }) => key === name || key === flag || key === alias);
  if (spec) return spec;
  const near = nearest(flagOf(key), OPTION_SPECS, ({ flag }) => flag);
  throw new UsageError(
    `Unknown option "${key}" (${source}).`,
    near ? `Did you mean ${near.name} (--${near.flag})?` : 'Remove it. "ralph run --help" lists the options.',
  );
}

function badValue(spec: OptionSpec, source: string, given: unknown, expected: string): UsageError {
  const names = { flag: `--${spec.flag}`, environment: spec.variable, '.env': `${spec.variable} in .env` };
  const name = names[source as keyof typeof names] ?? `${spec.name} (${source})`;
  return new UsageError(`${name} cannot be ${clip(JSON.stringify(given), 100)}.`, `Give ${expected}.`);
}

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
