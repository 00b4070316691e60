import type { Env } from '../../process/start.js';

/**
 * How a test or a check failed.
 * - `assertion`: it compared, and found a difference.
 * - `error`: it ran, and something threw.
 * - `loading`: it could not be loaded or compiled, so it never ran.
 * - `static`: a linter, a compiler or a threshold objected.
 * - `unknown`: its output is not understood.
 */
export type FailureKind = 'assertion' | 'error' | 'loading' | 'static' | 'unknown';

export interface TestResult {
  /** From the workspace root. Empty where the runner does not say. */
  file: string;
  /** With those of its groups. Empty for a file as a whole: one that did not load, or a script without a runner. */
  name: string;
  status: 'passed' | 'failed' | 'skipped';
  /** The message and the stack. */
  error?: string;
  /** Where the runner itself can tell. */
  kind?: FailureKind;
  /** The mutant that was switched on. */
  mutant?: string;
  expected?: string;
  actual?: string;
}

/** What the runners behind one check have reported. */
export interface TestRun {
  tests: TestResult[];
  /** Each test file had a process or a sandbox of its own. */
  isolated: boolean;
  /** One of the runners has left out the files that were not chosen. */
  hasChosen: boolean;
  /** The stack with which each runner or test file ended, which names a caller of `process.exit`. */
  exits: string[];
  /** One of the runners can try a `Batch`, and knows which test files are `related`. */
  isWarm: boolean;
  /** The places in instrumented code that ran, each with its test file and its test's title where those are known. */
  reached: { id: string; file: string; title?: string }[];
}

/** Mutants to try in turn with one test file, in a runner that is running already. */
export interface Batch {
  file: string;
  ids: string[];
  /** A regular expression for the names of the tests to run. Absent for all. */
  pattern?: string;
  /** A mutant that takes longer ends the runner. */
  limitMs: number;
  /** Batches come in rounds. One after the first is begun only if, at the pace so far, it ends by this time. */
  round: number;
  endBy: number;
}

/** A test runner, which Ralph reads with no edit to the project. */
export interface Runner {
  /** Runs at the start of every Node process of a check. It gets there as text, so it may use nothing but its `kit`. */
  preload?: (kit: Kit) => void;
  /** Variables that make it write its results into `folder`, and run only the `files`. */
  variables?(job: { folder: string; env: Env; files?: readonly string[] }): Record<string, string>;
  /** Whether those have taken effect. */
  hasChosen?(from: Remains): boolean;
  read?(from: Remains): TestResult[];
}

/** What a check has left behind. */
export interface Remains {
  folder: string;
  task: { project?: string; target?: string };
  output: string;
  /** The folders in which it may have run. */
  roots: string[];
  /** When it began. */
  since: number;
}

/** What a preload has to work with. Its paths are absolute. */
export interface Kit {
  /** The program of this process, with forward slashes. */
  main: string;
  /** The test files to run. Absent for all. */
  files?: string[];
  /** The same for a runner whose files share a process, where one can alter the result of another. */
  sharedFiles?: string[];
  related?: string[];
  /** Coverage is to be switched off. */
  testsOnly?: boolean;
  /** A folder for compiled code, which the runs for one claim's mutants share. */
  cache?: string;
  require: NodeJS.Require;
  /** Lets `patch` change or replace the exports of a CommonJS module as it is loaded. */
  onLoad<Exports>(path: RegExp, patch: (exports: Exports) => Exports | void): void;
  /** Says that this process is the runner. What it starts is then left alone, since a test may start a runner too. */
  claim(isolated: boolean, file?: string): void;
  /** Says that the runner stays warm. The result is to be called after its first run, with a way to run a batch. */
  stayWarm(): (run: (batch: Batch, switchTo: (id?: string) => void) => Promise<void>) => Promise<void>;
  report(test: Omit<TestResult, 'error' | 'expected' | 'actual'> & { error?: unknown }): void;
  /** The path of a module that exports a function, for a runner that takes a reporter or a filter only by its path. */
  moduleOf(value: (...args: never[]) => unknown): string;
}
