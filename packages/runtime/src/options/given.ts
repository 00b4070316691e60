import { join, resolve } from 'node:path';
import type { Env } from '../process/start.js';
import { readDotEnv, variablesLayer } from './environment.js';
import type { Options, Settings } from './options.generated.js';
import { resolveOptions } from './resolve.js';

type Given = { options?: Options; cwd?: string; env?: Env };

/** Checks and resolves flags, `RALPH_*` variables and `.env`, for a command that starts no run. */
export function readOptions({ options, cwd: start = '.', env = process.env }: Given): { settings: Settings; cwd: string } {
  const layers = [{ source: 'flag', values: { ...options } }, variablesLayer('environment', env)];
  const cwd = resolve(start, resolveOptions(layers, 'plan').settings.workingDir ?? '.');
  const { settings } = resolveOptions([...layers, variablesLayer('.env', readDotEnv(join(cwd, '.env')))], 'plan');
  return { settings, cwd };
}
