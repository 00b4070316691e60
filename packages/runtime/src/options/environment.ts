import { statSync } from 'node:fs';
import { createRequire } from 'node:module';
import type * as Dotenv from 'dotenv';
import type { Env } from '../process/start.js';
import { decode } from '../text/encoding.js';
import { readIfPresent } from '../text/files.js';
import { readValue, resolveOptions, type Layer } from './resolve.js';
import { OPTION_SPECS } from './specs.js';
import { join, resolve } from 'node:path';
import type { Options, Settings } from './options.generated.js';

/** The options that `RALPH_*` variables set. An empty variable sets nothing. */
export function variablesLayer(source: string, env: Env): Layer {
  const values: Record<string, unknown> = {};
  for (const spec of OPTION_SPECS) {
    const negated = spec.kind === 'boolean' && env[spec.variable.replace('RALPH_', 'RALPH_NO_')];
    if (env[spec.variable]) {
      values[spec.name] = env[spec.variable];
    } else if (negated) {
      const reading = readValue(spec, negated);
      values[spec.name] = 'value' in reading ? !reading.value : negated;
    }
  }
  return { source, values };
}

/** The variables of a `.env` file. A folder of that name, such as a Python environment, has none. */
export function readDotEnv(path: string): Env {
  const bytes = statSync(path, { throwIfNoEntry: false })?.isFile() ? readIfPresent(path) : undefined;
  if (!bytes) return {};
  // Node's own parser loses the variable after a line of spaces.
  return (createRequire(import.meta.url)('dotenv') as typeof Dotenv).parse(decode(bytes).text);
}

type Given = { options?: Options; cwd?: string; env?: Env };

/** Checks and resolves flags, `RALPH_*` variables and `.env`, for a command that starts no run. */
export function readOptions({ options, cwd: start = '.', env = process.env }: Given): {
  settings: Settings;
  cwd: string;
} {
  const layers = [{ source: 'flag', values: { ...options } }, variablesLayer('environment', env)];
  const cwd = resolve(start, resolveOptions(layers, 'plan').settings.workingDir ?? '.');
  const { settings } = resolveOptions([...layers, variablesLayer('.env', readDotEnv(join(cwd, '.env')))], 'plan');
  return { settings, cwd };
}
