import type { GradeCounts, Proof } from './proof.js';

/**
 * What a run tells the world. Events come in start and end pairs:
 *
 *     run_start
 *       verify_start, verify_end             the baseline
 *       iteration_start
 *         role_start, agent_*, role_end      once per role
 *         verify_start, verify_end           overlaps the reviewer
 *         experiment_start, experiment_end   checks on another tree, for the proof
 *         commit
 *       iteration_end
 *     run_end
 *
 * `notice`, `progress` and `wait` may come at any time, and `run_end` comes even when the run is refused before `run_start`.
 * Commits that wait to be pushed are verified before `run_start`. With `concurrency`, iterations interleave.
 */
export type RalphEvent =
  | ({ type: 'run_start' } & RunInfo)
  | { type: 'iteration_start'; iteration: number; phase: PhaseRef; tier: Tier; tierReason: string }
  // It has `agent` where that is not the run's own.
  | {
      type: 'role_start';
      iteration: number;
      role: Role;
      tier: Tier;
      model?: string;
      transcript: string;
      agent?: string;
    }
  | (AgentEvent & { iteration: number; role: Role })
  | ({ type: 'role_end'; iteration: number } & RoleResult)
  | ({ type: 'verify_start' } & Verification)
  | ({ type: 'verify_end'; passed: boolean; checks: CheckResult[]; ms: number } & Verification)
  | { type: 'experiment_start'; iteration: number; kind: ExperimentKind }
  | { type: 'experiment_end'; iteration: number; kind: ExperimentKind; checks: CheckResult[]; ms: number }
  | ({ type: 'progress'; iteration: number } & Step)
  | { type: 'commit'; iteration: number; sha: string; subject: string }
  | { type: 'diff_stat'; iteration: number; text: string }
  | ({ type: 'iteration_end'; commit?: string } & IterationRecord)
  | { type: 'wait'; reason: 'rate-limit' | 'back-off' | 'turn'; message: string; until?: string }
  | { type: 'notice'; level: LogLevel; message: string }
  | { type: 'dry_run'; text: string }
  | ({ type: 'run_end' } & RunResult);

type Verification = { iteration: number; scope: VerifyScope; part?: BaselinePart };

export type Emit = (event: RalphEvent) => void;

/** What an agent does during a call. Text and reasoning arrive in pieces. */
export type AgentEvent =
  | { type: 'agent_text'; text: string }
  | { type: 'agent_reasoning'; text: string }
  | { type: 'agent_tool_call'; tool: string; input: string }
  | { type: 'agent_tool_result'; output: string; failed: boolean };

/**
 * How far slow work has come, as in "mutant 3 of 20, src/sum.ts:4". It holds until the iteration's next step, or the
 * end of its verification or experiment. One without `what` says that the work is over.
 */
export interface Step {
  what?: string;
  at?: number;
  of?: number;
  name?: string;
}

export type Mode = 'plan' | 'prompt';
export const ROLES = ['oracle', 'coder', 'tester', 'reviewer', 'architect', 'deslop', 'planner'] as const;
export type Role = (typeof ROLES)[number];
export type Tier = 'low' | 'standard' | 'thorough';
export type LogLevel = 'debug' | 'info' | 'warn' | 'error';
export type VerifyScope = 'baseline' | 'change' | 'final';
/** The own project's baseline comes first, and that of its dependents runs beside the first agent call. */
export type BaselinePart = 'own' | 'dependents';
/** The old checks on the new source, the new checks on the old source, both old, both new, or a mutant of the new. */
export type ExperimentKind = 'old-checks' | 'old-source' | 'base' | 'control' | 'mutant' | 'moved-test';

export interface RunInfo {
  runId: string;
  mode: Mode;
  /** From the repository's root. */
  plan?: string;
  project?: string;
  agent: string;
  roles: Role[];
  phasesDone: number;
  phasesTotal: number;
  /** True where other loops or lanes may be printing at the same time. */
  parallel: boolean;
}

export interface PhaseRef {
  id: string;
  /** Follows the phase when the plan is reordered. One that holds a secret is redacted, and ends in a digest. */
  key: string;
  title: string;
  /** From 1, in file order. 0 for the work that closes a plan: repair, review and deslop. */
  position: number;
  total: number;
  /** The Nx project that the phase names as its own. */
  project?: string;
}

/** Counted alike for every agent: `inputTokens` includes `cachedTokens`. */
export interface Usage {
  inputTokens: number;
  cachedTokens: number;
  outputTokens: number;
  /** Absent where the agent reports no dollars. */
  costUsd?: number;
}

export interface RoleResult {
  role: Role;
  result:
    'claimed' | 'replied' | 'blocked' | 'approved' | 'rejected' | 'no verdict' | 'timed out' | 'cancelled' | 'error';
  ms: number;
  /** Absent in what release 0.1 stored. */
  agent?: string;
  model?: string;
  usage?: Usage;
  /** What the tester said, or a role that gives a verdict. */
  words?: string;
}

export interface CheckResult {
  /** `project:target`, or the shell command. */
  name: string;
  /** The project of an Nx task. */
  project?: string;
  /** `skipped`: it could not run, because a task that it depends on failed. */
  status: 'passed' | 'cached' | 'failed' | 'skipped';
  ms: number;
  /** True for a failure that `knownFailing` or `allowFailingChecks` lets through. */
  excused?: boolean;
  /** It both failed and passed on the same tree. It counts as failed unless that was shown not to be the change's doing. */
  flaky?: boolean;
  /** True for a shell check that was still running when the time for the verification ran out. */
  timedOut?: boolean;
  /** For a failure: what the sandbox did not let it do, and what would allow that. */
  denied?: { what: string; remedy: string };
  /** The start and end of what it printed. Never committed. */
  output?: string;
  /** For a failure: what to type at the workspace root to run it as Ralph did. */
  command?: string;
}

/** Why work was not accepted. */
export interface Refusal {
  /** A guard rule's name, or `checks`, `no-checks`, `no-change`, `files`, `reviewer`, `architect`, `commit`, `conflict`. */
  rule: string;
  /** The rule and the figure, in a sentence. */
  message: string;
  files?: string[];
  /** Raw output or findings, for the next prompt. Never committed. */
  detail?: string;
  /** What to type at the workspace root to see the failure. */
  command?: string;
}

export interface ChangeSummary {
  files: number;
  additions: number;
  deletions: number;
  /** The first few. */
  paths: string[];
}

export type Times = Partial<Record<'experiments' | 'mutants' | 'hooks', number>>;

export interface IterationRecord {
  iteration: number;
  startedAt: string;
  ms: number;
  phase: PhaseRef;
  result:
    'completed' | 'progress' | 'approved' | 'unchanged' | 'refused' | 'dropped' | 'blocked' | 'error' | 'interrupted';
  tier: Tier;
  tierReason: string;
  roles: RoleResult[];
  checks: CheckResult[];
  checksMs: number;
  /** In milliseconds. Release 0.1 counted experiments and mutants among the checks. */
  times?: Times;
  refusals: Refusal[];
  /** What is worth knowing but blocks nothing, such as an edit to test configuration. */
  notes: string[];
  /** Why each role beside the coder was called, or was not. */
  reasons?: Partial<Record<Role, string>>;
  /** Each time that one agent took over from another, and why. */
  switches?: string[];
  change?: ChangeSummary;
  /** Absent with `proof: 'off'`, and where the work did not get that far. */
  proof?: Proof;
  /** What the phase's measure printed on the base, and on the change if that got so far. */
  measure?: { before: number; after?: number };
  /** Ralph ran the phase's migration or codemod. */
  generated?: boolean;
  /** The other phases that a codemod finished in it. The same checks saw them, and the same commit holds them. */
  together?: { phase: PhaseRef; measure: { before: number; after: number } }[];
  summary?: string;
  /** The subject that the coder proposes for a conventional commit. */
  subject?: string;
  /** What a blocked agent needs from a person. */
  question?: string;
  lessons: string[];
}

/** How a run can end, and the exit code of the `ralph` program for each. */
export const EXIT_CODES = {
  done: 0,
  'nothing-to-do': 0,
  'dry-run': 0,
  paused: 0,
  'max-phases': 0,
  failed: 1,
  'agent-error': 1,
  stalled: 1,
  'max-failures': 1,
  cancelled: 2,
  invalid: 2,
  timeout: 3,
  'max-iterations': 4,
  budget: 4,
  blocked: 5,
} as const;

export type Outcome = keyof typeof EXIT_CODES;

/** Why a run stops, and what the user can do about it. */
export interface Stop {
  outcome: Outcome;
  message: string;
  remedy?: string;
}

export interface RunResult extends Stop {
  exitCode: number;
  /** True only when all the work is done and checks have passed on it. */
  verified: boolean;
  iterations: number;
  phasesFinished: number;
  /** How many of the plan's finished phases have each grade. */
  proof?: GradeCounts;
  ms: number;
  usage?: Usage;
  usageByAgent?: Record<string, Usage>;
  /** The refs under which this run parked unaccepted work. */
  attempts: string[];
  /** The command that a user would type next. */
  next?: string;
}

/** How some work ends a run. */
export type RunEnd = Stop & Partial<Pick<RunResult, 'verified' | 'attempts' | 'proof' | 'next'>>;

/** Whether this is the work after a plan's last phase: repair, review and deslop. */
export function isClosing({ position }: Pick<PhaseRef, 'position'>): boolean {
  return position === 0;
}

export function addUsage(a: Usage | undefined, b: Usage | undefined): Usage | undefined {
  if (!a || !b) return a ?? b;
  const priced = a.costUsd !== undefined || b.costUsd !== undefined;
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    cachedTokens: a.cachedTokens + b.cachedTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    ...(priced && { costUsd: (a.costUsd ?? 0) + (b.costUsd ?? 0) }),
  };
}

export function usageOf({ roles }: Pick<IterationRecord, 'roles'>): Usage | undefined {
  return roles.reduce<Usage | undefined>((sum, { usage }) => addUsage(sum, usage), undefined);
}

export function addByAgent(
  sums: Record<string, Usage> | undefined,
  calls: readonly RoleResult[],
): Record<string, Usage> | undefined {
  return calls.reduce((all, { agent, usage }) => {
    const sum = usage && addUsage(all?.[agent ?? ''], usage);
    return agent !== undefined && sum ? { ...all, [agent]: sum } : all;
  }, sums);
}

export function totalTokens(usage: Usage | undefined): number {
  return usage ? usage.inputTokens + usage.outputTokens : 0;
}
