import { Excerpt } from '../process/excerpt.js';
import type { Exit } from '../process/start.js';
import { stream } from '../process/stream.js';
import { oneLine, plain } from '../text/words.js';
import { describeExit, type CheckLimits } from './shell.js';
import type { Measurement } from './verifier.js';

type Printed = Record<'stdout' | 'stderr', string>;

const KEPT_BYTES = 4000;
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
  const { printed, exit } = await runInShell(command, limits);
  const value = limits.signal.aborted ? 'was cut short' : readCount(printed, exit);
  const missing = value === 0 && printed.stderr.match(MISSING_PATH)?.[0];
  if (typeof value === 'number') return { value, ...(missing && { missing }) };
  const output = [printed.stdout, printed.stderr, describeExit(exit, limits)].filter(Boolean).join('\n');
  return { fault: value, output };
}

/** Exit code 1 is no failure: `eslint --fix` gives it for what it has left, and `ast-grep` where nothing matches. */
export async function runCodemod(command: string, limits: CheckLimits): Promise<{ passed: boolean; output: string }> {
  const { printed, exit } = await runInShell(command, limits);
  const passed = !limits.signal.aborted && (exit.code === 0 || (exit.code === 1 && !NEVER_RAN.test(printed.stderr)));
  return {
    passed,
    output: [printed.stdout, printed.stderr, !passed && describeExit(exit, limits)].filter(Boolean).join('\n'),
  };
}

async function runInShell(command: string, limits: CheckLimits): Promise<{ printed: Printed; exit: Exit }> {
  const [stdout, stderr] = [new Excerpt(KEPT_BYTES), new Excerpt(KEPT_BYTES)];
  const exit = await stream(limits.launcher, {
    purpose: 'check',
    file: command,
    shell: true,
    cwd: limits.root,
    env: limits.env,
    signal: limits.signal,
    onStdout: (text) => stdout.add(text),
    onStderr: (text) => stderr.add(text),
  });
  return { printed: { stdout: plain(String(stdout)).trim(), stderr: plain(String(stderr)).trim() }, exit };
}

/** For a measure that is at 0 before any work, and did not find a path. */
export function doubtAbout(name: string, missing: string): string {
  return `The measure of ${name} prints 0, but check its paths. It says: ${oneLine(missing)}`;
}

/** The number on the last line, or else what is wrong. */
export function readCount({ stdout, stderr }: Printed, { code }: Exit): number | string {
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
