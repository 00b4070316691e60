import { RalphError } from '../../errors.js';
import type { Launcher } from '../../process/launcher.js';
import type { Env } from '../../process/start.js';
import { clip, plain } from '../../text/words.js';
import { nestedEnv } from './environment.js';
import { streamNx } from './program.js';

/** The names that `nx show projects` lists for these flags. `what` says in an error what was asked. */
export async function showProjects(
  root: string,
  { flags, what }: { flags: readonly string[]; what: string },
  { env, launcher, signal }: { env: Env; launcher: Launcher; signal?: AbortSignal },
): Promise<string[]> {
  let output = '';
  const keep = (text: string): void => void (output += text);
  const call = { cwd: root, env: nestedEnv(root, env), signal, onStdout: keep, onStderr: keep };
  const { code } = await streamNx(launcher, ['show', 'projects', ...flags, '--json'], call);
  signal?.throwIfAborted();
  // Plugins may print too.
  const list = /^\[(".*")?\]$/m.exec(plain(output))?.[0];
  if (code === 0 && list) return JSON.parse(list) as string[];
  throw new RalphError(`Nx cannot tell ${what}:\n${clip(plain(output), 2000)}`, 'Fix what Nx reports.');
}
