import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Env } from '../../process/start.js';
import type { Launch } from '../program.js';

/** Hands Codex the settings that have no flag, as a profile that lasts for one call. It reads profiles only in its home. */
export function profileWith(settings: object, env: Env, extraArgs: readonly string[]): Launch {
  const lines = Object.entries(settings).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
  if (lines.length === 0) return { args: [] };
  // Codex takes only one profile, so beside the user's own there is only the deprecated flag.
  if (extraArgs.some((arg) => /^(-p|--profile)/.test(arg))) return { args: lines.map((line) => `--config=${line}`) };

  const home = env.CODEX_HOME || join(env.HOME || homedir(), '.codex');
  const name = `ralph-${randomUUID()}`;
  const file = join(home, `${name}.config.toml`);
  mkdirSync(home, { recursive: true });
  writeFileSync(file, lines.join('\n'), { mode: 0o600 });
  return { args: [`--profile=${name}`], cleanUp: () => rmSync(file, { force: true }) };
}
