import { writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { Excerpt } from '../../process/excerpt.js';
import { plain } from '../../text/words.js';
import { describeExit, type CheckLimits } from '../shell.js';
import { findNx, streamNx, withScratch } from './program.js';

/** Follows `package:name` in the `migration:` of one that has no generator. */
export const PROMPT_ONLY = ' (prompt only)';

const KEPT_BYTES = 4000;

/** What a generator wants people to know, which Nx prints last. */
export function nextStepsIn(output: string): string | undefined {
  return /have additional information.*\n([^]+)/.exec(output)?.[1];
}

/** Runs the generator of one migration, `package:name`. Every version of Nx can run a list, so it gets a list of one. */
export function runMigration(id: string, limits: CheckLimits): Promise<{ passed: boolean; output: string }> {
  const { root, launcher, signal } = limits;
  const colon = id.indexOf(':');
  return withScratch(root, async (scratch) => {
    const file = join(scratch, 'migrations.json');
    const migration = { package: id.slice(0, colon), name: id.slice(colon + 1), version: '0.0.0' };
    writeFileSync(file, JSON.stringify({ migrations: [migration] }));
    const printed = new Excerpt(KEPT_BYTES);
    const keep = (text: string): void => printed.add(text);
    // Nx would otherwise leave the work to an agent that it detects or that nx.json names, and exit 0.
    const byItself = (findNx(root)?.major ?? 0) >= 23 ? ['--agentic=false'] : [];
    const exit = await streamNx(launcher, ['migrate', `--run-migrations=${relative(root, file)}`, ...byItself], {
      purpose: 'check',
      cwd: root,
      lent: [scratch],
      // Otherwise Nx first downloads its latest version, and installs. It still installs after a change to package.json.
      env: { ...limits.env, NX_MIGRATE_USE_LOCAL: 'true', NX_MIGRATE_SKIP_INSTALL: 'true' },
      signal,
      onStdout: keep,
      onStderr: keep,
    });
    const passed = exit.code === 0 && !signal.aborted;
    const lines = plain(printed.toString())
      .split('\n')
      .filter((line) => line.trim() !== '' && !line.includes(relative(root, file)));
    return { passed, output: [...lines, ...(passed ? [] : [describeExit(exit, limits)])].join('\n') };
  });
}
