import type { ParkedAttempt } from '../commands/parked-attempt.js';
import type { ChangeSummary, CheckResult, IterationRecord, Outcome, Refusal, RoleResult } from '../events.js';

/** All that the report's page shows. It is embedded there as JSON. */
export interface Report {
  version: 1;
  workspace: string;
  branch?: string;
  createdAt: string;
  /** Empty outside Nx. */
  projects: { name: string; dependencies: readonly string[] }[];
  /** What could not be read. */
  warnings: string[];
  plans: PlanReport[];
}

export interface PlanReport {
  /** From the repository's root. */
  path: string;
  project?: string;
  title: string;
  /** `stuck` needs a person; `open` only needs another run. */
  standing: 'stuck' | 'running' | 'open' | 'done';
  /** The standing in a word or two, such as `paused`. */
  label: string;
  /** Why it stands so. */
  reason: string;
  steps: Step[];
  /** The work that closes the plan comes last, at position 0. */
  phases: PhaseReport[];
  iterations: IterationReport[];
  /** Newest first, each with the command that shows it. */
  attempts: (ParkedAttempt & { show: string })[];
  /** Known only where it ran. */
  lastRun?: RunReport;
}

/** A command to type at the workspace root. */
export interface Step {
  purpose: string;
  command: string;
}

export interface Spend {
  ms: number;
  tokens?: number;
  costUsd?: number;
}

export interface PhaseReport extends Spend {
  position: number;
  title: string;
  done: boolean;
  optional: boolean;
  /** Why its last attempt was refused. */
  refusal?: string;
  /** Oldest first. */
  commits: Commit[];
}

export interface Commit {
  sha: string;
  subject: string;
}

export interface IterationReport extends Spend {
  iteration: number;
  startedAt: string;
  /** Of the phase in today's plan. Absent where that has been removed. */
  position?: number;
  title: string;
  result: IterationRecord['result'];
  tier: string;
  roles: (Spend & Pick<RoleResult, 'role' | 'result' | 'model'>)[];
  checks: Record<CheckResult['status'], number>;
  checksMs: number;
  /** Some of the checks, those that failed first. */
  named: NamedCheck[];
  refusals: Refusal[];
  notes: string[];
  change?: ChangeSummary;
  summary?: string;
  commit?: Commit;
  /** False where only the committed history tells of it, which holds no output. */
  local: boolean;
}

export type NamedCheck = Pick<CheckResult, 'name' | 'project' | 'status' | 'excused' | 'output'>;

export interface RunReport extends Spend {
  startedAt: string;
  agent: string;
  /** Absent while it runs, and after a kill. */
  outcome?: Outcome;
  message?: string;
  remedy?: string;
  iterations: number;
  phasesFinished: number;
  /** Of a baseline or final verification that no iteration followed. */
  failures: NamedCheck[];
}
