import type { BaselinePart, CheckResult, Step, VerifyScope } from '../events.js';
import type { ProjectGraph } from './nx/graph.js';
import type { Batch, TestRun } from './runners/runner.js';
import type { ShellStep } from './steps.js';
import type { Settings } from '../options/options.generated.js';
import type { Env, Launcher } from '../process/start.js';

/** The name of the failed check where Nx itself failed or ran out of time, so that tasks may not have run. */
export const NX_ITSELF = 'nx';

/** An Nx task has a project and a target. Any other check is a command, or one that a user of the library supplied. */
export interface NamedCheck {
  name: string;
  project?: string;
  target?: string;
  /** Where its programs tell. `purposeOf` has the whole answer. */
  purpose?: Purpose;
}

/** What a check does. One of `unknown` purpose may do any of it. */
export type Purpose = 'test' | 'lint' | 'typecheck' | 'build' | 'unknown';

export interface ProbeRequest extends Pick<VerifyRequest, 'survey' | 'files' | 'signal'> {
  checks: readonly NamedCheck[];
  /** The files hold a tree that will never land, so they are not trusted with anything of the user's. */
  isVariant: boolean;
  /** The test files to run, from the workspace root. A runner may run more. */
  only?: readonly string[];
  /** What those files do to the others matters, so a runner that does not keep its files apart runs them all. */
  mustBeApart?: boolean;
  /** The mutant to switch on in instrumented code. What the checks depend on has been built already. */
  mutant?: string;
  /** Only the test files that are one of these files, or import one. A runner may run more. */
  related?: readonly string[];
  /** For a runner that stays warm. Only the results of single tests tell of these. */
  batches?: readonly Batch[];
  /** Linters and coverage thresholds are left out, since they would object to mutated code for no test's sake. */
  testsOnly?: boolean;
}

export type Probed = CheckResult & TestRun;

export interface Survey {
  /** Absent outside Nx. */
  graph?: ProjectGraph;
  /** Absent outside Nx, and where checks are off. */
  choice?: Choice;
  /** Each check that the tree defines, by name, with a text that differs once the check is redefined. */
  checks: ReadonlyMap<string, string>;
  /** Each step behind the `verify` of any phase. */
  phaseCommands?: readonly ShellStep[];
  /** The loop's own project: the plan's, or that of the phase at hand. The closing has those of all phases. */
  own?: readonly string[];
  /** The names of the checks of the loop's own project, shell checks included. Without a project, of all checks. */
  ownChecks: readonly string[];
  /** What an agent can type at the workspace root to run the same checks. */
  commands: readonly string[];
}

/** Which of a workspace's tasks are checks. */
export interface Choice {
  /** Not every project need have them. */
  targets: readonly string[];
  /** The graph, without the tasks that must not be run. */
  checked: ProjectGraph;
  /** Those tasks that are checks. */
  tasks: readonly NamedCheck[];
  /** The projects that are never checked. */
  excluded: readonly string[];
  /** Those that are checked only when they are edited, and when the plan closes. */
  atClosing: readonly string[];
  /** Those in which no check runs tests, whether or not they have any. */
  untested: readonly string[];
  /** The same, for those that have an end-to-end target. */
  endToEnd: readonly string[];
  /** By project, the test targets that would be checks if the user had named no others. */
  unnamed: ReadonlyMap<string, readonly string[]>;
}

export interface VerifyRequest {
  /**
   * - `baseline`: the loop's own project and its dependents.
   * - `change`: what `files` affect.
   * - `final`: the loop's own project, and what `files` affect.
   */
  scope: VerifyScope;
  /** Only this half of a baseline. The shell checks go with the own project. */
  part?: BaselinePart;
  /** From the workspace root, without Ralph's own; both paths of a rename. */
  files: readonly string[];
  /** Of the tree as it is now. */
  survey: Survey;
  /** Check the loop's own project even where `files` don't affect it. */
  includeOwn?: boolean;
  /** Check every project, whatever `files` affect. */
  everyProject?: boolean;
  /** Shell checks for this verification alone, run last. */
  commands?: readonly string[];
  fresh?: boolean;
  signal: AbortSignal;
  /** Also run the closing targets, once all else has passed. */
  closing?: boolean;
  /** Results that hold for this tree already, in place of the Nx tasks that `files` affect. */
  standing?: readonly CheckResult[];
  /** Tasks may be left out once a refusal is certain. */
  stopsEarly?: boolean;
  /** Whether a check's failure blocks nothing. */
  mayFail?(name: string): boolean;
  /** Called as soon as a check is known to bar the work. */
  onFailure?: (check: CheckResult) => void;
  onStep?: (step: Step) => void;
}

/** A check that a user of the library supplies. */
export interface Check {
  name: string;
  run(context: {
    cwd: string;
    files: readonly string[];
    signal: AbortSignal;
  }): Promise<{ passed: boolean; output?: string }>;
}

export interface VerifierSetup {
  /** The workspace root, in the check tree. */
  root: string;
  nx: boolean;
  /** The loop's own project. */
  project?: string;
  /** Just read, so that the first survey starts no process. */
  graph?: ProjectGraph;
  settings: Settings;
  env: Env;
  launcher: Launcher;
  checks?: readonly Check[];
  /** The `verify` commands of the plan's phases. They run only for their phase, and are guarded all along. */
  ofPhases?: readonly string[];
  /** Output names the work tree in place of the check tree, or an agent would edit the wrong files. */
  shownAs?: { from: string; to: string };
  /** False drops the tests, and keeps the other checks. */
  requireTests?: boolean;
  /** False runs only what the user configured. */
  detect?: boolean;
}

/** With its defaults, and without the checks if they are off. */
export type Setup = VerifierSetup &
  Required<Pick<VerifierSetup, 'checks' | 'ofPhases' | 'detect' | 'requireTests'>> &
  Pick<Settings, 'verifyCmd' | 'closingTargets'>;
