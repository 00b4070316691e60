import { execa } from 'execa';
import stripAnsi from 'strip-ansi';

export interface FileResult {
  passed: number;
  failed: number;
  output: string;
  seconds: number;
}

/** uvu prints a mark after each test, so this much silence is one test that hangs. */
const TEST_LIMIT_MS = 6 * 60_000;

/** Runs one compiled uvu file. A file that hangs, crashes, skips a test or runs none has failed. */
export async function runFile(file: string, limitMs = TEST_LIMIT_MS): Promise<FileResult> {
  const child = execa(process.execPath, ['--enable-source-maps', file], { all: true, reject: false, stdin: 'ignore' });
  const watchdog = setTimeout(() => {
    child.kill('SIGKILL');
    child.stdout.destroy();
    child.stderr.destroy();
  }, limitMs);
  child.stdout.on('data', () => watchdog.refresh());
  const result = await child;
  clearTimeout(watchdog);

  const output = stripAnsi(result.all);
  const figure = (name: string): number => Number(new RegExp(`^ {2}${name}: +(\\d+)$`, 'm').exec(output)?.[1] ?? 0);
  const passed = figure('Passed');
  const failed = figure('Total') - passed + figure('Skipped');
  const seconds = result.durationMs / 1000;
  if (failed > 0 || (passed > 0 && !result.failed)) return { passed, failed, output, seconds };

  const cause = result.isTerminated ? `ran over ${limitMs} ms` : result.failed ? 'crashed' : 'never calls run()';
  return { passed, failed: 1, output: `${output}\n${file} ${cause}.`, seconds };
}
