import type { Exit } from '../process/start.js';
import { oneLine } from '../text/words.js';
import { capture, type CheckLimits, type Generated, type Ran } from './shell.js';
import type { Measurement } from './verifier.js';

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
