import { writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { capture, type CheckLimits, type Generated } from '../shell.js';
import { findNx, nxProgram, withScratch } from './program.js';

/** Follows `package:name` in the `migration:` of one that has no generator. */
export const PROMPT_ONLY = ' (prompt only)';

/** What a generator wants people to know, which Nx prints last. */
export function nextStepsIn(output: string): string | undefined {
  return /have additional information.*\n([^]+)/.exec(output)?.[1];
}

/** Runs the generator of one migration, `package:name`. Every version of Nx can run a list, so it gets a list of one. */
export function runMigration(id: string, limits: CheckLimits): Promise<Generated> {
  const { root } = limits;
  const colon = id.indexOf(':');
  return withScratch(root, async (scratch) => {
    const file = join(scratch, 'migrations.json');
    const migration = { package: id.slice(0, colon), name: id.slice(colon + 1), version: '0.0.0' };
    writeFileSync(file, JSON.stringify({ migrations: [migration] }));
    // Nx would otherwise leave the work to an agent that it detects or that nx.json names, and exit 0.
    const byItself = (findNx(root)?.major ?? 0) >= 23 ? ['--agentic=false'] : [];
    const args = ['migrate', `--run-migrations=${relative(root, file)}`, ...byItself];
    // Otherwise Nx first downloads its latest version, and installs. It still installs after a change to package.json.
    const env = { ...limits.env, NX_MIGRATE_USE_LOCAL: 'true', NX_MIGRATE_SKIP_INSTALL: 'true' };
    const { passed, stdout, output } = await capture({ ...nxProgram(args, { root, env }), lent: [scratch] }, limits);
    const lines = (passed ? stdout : output).split('\n');
    return { passed, output: lines.filter((line) => line.trim() && !line.includes(relative(root, file))).join('\n') };
  });
}
