import type { CampaignStatus, WholeCampaign } from '../../commands/campaign/standing.js';
import type { ChangeSummary, CheckResult, IterationRecord, PhaseRef, Refusal, RoleResult, Stop } from '../../events.js';
import type { ParkedAttempt, Running, RunningLane, Spend } from '../model.js';
import type { Grade } from '../../proof.js';

/** All that the report's page shows. It is embedded there as JSON. */
export interface Report {
  version: 1;
  workspace: string;
  branch?: string;
  createdAt: string;
  /** Empty outside Nx. */
  projects: { name: string; dependencies: readonly string[] }[];
  warnings: string[];
  plans: PlanReport[];
  /** Those that are split into several plans. */
  campaigns?: WholeCampaign[];
}

export interface PlanReport {
  /** From the repository's root. */
  path: string;
  project?: string;
  title: string;
  /** `stuck` needs a person; `open` only needs another run. */
  standing: 'stuck' | 'running' | 'open' | 'waiting' | 'done';
  /** The standing in a word or two, such as `paused`. */
  label: string;
  reason: string;
  steps: Step[];
  /** The iteration of the latest failure that nothing has put right. */
  failure?: number;
  /** The work that closes the plan comes last, at position 0. */
  phases: PhaseReport[];
  iterations: IterationReport[];
  /** Newest first, each with the command that shows it. */
  attempts: (ParkedAttempt & { show: string })[];
  /** Attempts that progress.json names, and this clone lacks. */
  parkedElsewhere: Step[];
  /** Where a phase names a project or a measure. */
  campaign?: CampaignStatus;
  /** Known only where it ran. */
  lastRun?: RunReport;
}

/** A command to type at the workspace root. */
export interface Step {
  purpose: string;
  command: string;
}

export interface PhaseReport extends Spend, PhaseReview, Pick<PhaseRef, 'position' | 'title'> {
  done: boolean;
  optional: boolean;
  refusal?: string;
  /** Oldest first. */
  commits: Commit[];
  /** Of all its commits together. Absent where this clone has none of them. */
  diff?: Diff;
}

export interface Diff extends Omit<ChangeSummary, 'paths'> {
  shown: FileDiff[];
  /** Shows the whole of it. */
  command: string;
}

export interface PhaseReview {
  description: string;
  criteria: readonly string[];
  project?: string;
  /** It is ticked, and Ralph did not tick it. */
  byHand: boolean;
  /** What needs a person's eye, the weightiest first. */
  concerns: string[];
  /** The coder's, for each piece of accepted work. */
  summaries: string[];
  evidence: string[];
  proof?: { grade: Grade; reason: string; details: string[] };
  /** The verdicts of the reviewer or the architect, oldest first. */
  reviews: (Rendered & { iteration: number; role: RoleResult['role']; approved: boolean; words: string })[];
}

interface Rendered {
  /** A verdict's Markdown, with no tag of the author's own, no link and no image. */
  html?: string;
}

export interface FileDiff extends Pick<ChangeSummary, 'additions' | 'deletions'> {
  path: string;
  from?: string;
  status: 'added' | 'modified' | 'deleted' | 'renamed';
  binary: boolean;
  /** Its hunks, as git prints them. */
  patch: string;
  /** The patch has met a size limit. */
  cut?: boolean;
  /** Set where another's commit came between the phase's, which are then shown one by one. */
  commit?: string;
}

export interface Commit {
  sha: string;
  subject: string;
}

type Recorded = 'iteration' | 'startedAt' | 'result' | 'checksMs' | 'times' | 'notes' | 'change' | 'summary';

export interface IterationReport extends Spend, Pick<IterationRecord, Recorded> {
  /** Of the phase in today's plan. Absent where that has been removed. */
  position?: number;
  title: string;
  /** How many more phases it finished. */
  together?: number;
  tier: string;
  roles: (Spend & Pick<RoleResult, 'role' | 'result' | 'model'>)[];
  checks: Record<CheckResult['status'], number>;
  /** Some of the checks, those that failed first. */
  named: NamedCheck[];
  refusals: (Refusal & Rendered & { moreFiles?: number })[];
  /** What its agents said as they failed. Known only where it ran. */
  errors: string[];
  commit?: Commit;
  /** False where only the committed history tells of it, which holds no output. */
  local: boolean;
}

export type NamedCheck = Pick<CheckResult, 'name' | 'project' | 'status' | 'excused' | 'flaky' | 'output'>;

/** It has no outcome while it runs, and after a kill. */
export interface RunReport extends Spend, Partial<Pick<Stop, 'outcome' | 'message' | 'remedy'>> {
  startedAt: string;
  agent: string;
  iterations: number;
  phasesFinished: number;
  /** Of a baseline or final verification that no iteration followed. */
  failures: NamedCheck[];
}

/** What the page of `ralph watch` asks for every second. */
export interface Live {
  /** Differs once the report is out of date. */
  revision: string;
  loops: LiveLoop[];
}

interface LiveLoop extends Pick<Running, 'elapsedMs' | 'usage' | 'step'> {
  /** Null for a prompt. */
  plan: string | null;
  project: string | null;
  lanes: LiveLane[];
}

export interface LiveLane extends Omit<RunningLane, 'call'> {
  /** The end of what the latest call has said and done. */
  words: string;
  diff?: Diff;
}
