/** What a phase runs beside its checks: a measure, a codemod or a migration. */
import { writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Exit } from '../process/start.js';
import { oneLine } from '../text/words.js';
import { findNx, nxProgram, withScratch } from './nx/workspace.js';
import { capture, type CheckLimits, type Generated, type Ran } from './shell.js';

/** A count may be followed by words, as in `12 total`, but by no other number. */
const COUNT = /^(\d{1,15}(?:\.\d+)?)(?:\s+(?!.*(?<!\S)\d+(?![\w./-])).*)?$/;
/** `missing-tool | wc -l` prints 0 and exits 0. Only these words, from a shell or a launcher, tell that nothing was counted. */
const NEVER_RAN =
  /: (?:command )?not found$|is not recognized as an|Cannot find (?:module|package)|: Permission denied$|^npm (?:error|ERR!) (?:Missing script|could not determine)/m;
/** A search that fails in a pipe, as on a bad pattern or option. */
const SEARCH_FAILED =
  /^(?:fatal|usage|(?:\S*\/)?(?:[ef]?grep|rg|find|sed|[gm]?awk|jq)): (?!warning|.*binary file matches)/im;
/** A mistyped path, or one that the work has removed. */
const MISSING_PATH = /^.*(?:No such file|unknown revision or path not in the working tree).*$/gm;
/** Follows `package:name` in the `migration:` of one that has no generator. */
export const PROMPT_ONLY = ' (prompt only)';

/**
 * The number that a measure printed, or why there is none. `fault` continues a sentence about the measure.
 * `missing` is what a measure at 0 said of a path that it did not find.
 */
export type Measurement = { value: number; missing?: string } | { fault: string; output: string };

export async function runMeasure(command: string, limits: CheckLimits): Promise<Measurement> {
  const ran = await capture(command, limits);
  const value = limits.signal.aborted ? 'was cut short' : readCount(ran, ran.exit);
  const missing = value === 0 && ran.stderr.match(MISSING_PATH)?.[0];
  return typeof value === 'number' ? { value, ...(missing && { missing }) } : { fault: value, output: ran.output };
}

/** Exit code 1 is not a failure: `eslint --fix` gives it for what it has left, and `ast-grep` where nothing matches. */
export async function runCodemod(command: string, limits: CheckLimits): Promise<Generated> {
  const { passed, exit, stderr, output } = await capture(command, limits);
  return { passed: passed || (exit.code === 1 && !limits.signal.aborted && !NEVER_RAN.test(stderr)), output };
}

/** For a measure that is at 0 before any work, and did not find a path. */
export function doubtAbout(name: string, missing: string): string {
  return `The measure of ${name} prints 0, but check its paths. It says: ${oneLine(missing)}`;
}

/** The number on the last line, or else what is wrong. */
export function readCount({ stdout, stderr }: Pick<Ran, 'stdout' | 'stderr'>, { code }: Exit): number | string {
  const [last = '', earlier = ''] = stdout
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean)
    .reverse();
  const count = COUNT.exec(last)?.[1];
  if (count === undefined) return 'printed no number on its last line';
  if (/^\d+$/.test(earlier)) return 'printed several numbers, where one is needed';
  // `grep -c` exits 1 where it counts nothing, and a script may exit with its count.
  const complains = NEVER_RAN.test(stderr) || SEARCH_FAILED.test(stderr.replace(MISSING_PATH, ''));
  const hasFailed = code === undefined || (Number(count) === 0 && (code > 1 || complains));
  return hasFailed ? 'printed a number, but failed' : Number(count);
}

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
