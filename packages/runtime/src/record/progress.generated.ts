// Generated from progress.schema.json by "npm run generate".

/**
 * progress.json. The plan is the truth about what is done; this is the history. Unknown keys are kept.
 */
export interface Progress {
  /**
   * Ralph writes 1.2. Each version only adds keys to the one before.
   */
  version: '1.0' | '1.1' | '1.2';
  /**
   * Tells this file from another tool's.
   */
  generator: 'nx-ralph';
  created_at: string;
  /**
   * The tag of a Task Master file that the last run worked on. Without one, it is master.
   */
  plan_tag?: string;
  /**
   * The number of the latest iteration, across runs.
   */
  iteration: number;
  phases: PhaseHistory[];
  completed_phases: string[];
  /**
   * The latest iterations. .ralph/iterations.jsonl has them all.
   */
  logs: LogEntry[];
  /**
   * The Ralph commit before the one that holds this file.
   */
  last_commit: string | null;
  /**
   * True once the plan is closed: every required phase done, and verified.
   */
  verification_passed: boolean;
  /**
   * The checks that failed, and were allowed to, when the plan was last closed.
   */
  known_failures?: string[];
  /**
   * What the checks left out when the plan was last closed.
   */
  not_checked?: string;
  /**
   * Accepted iterations. Every tenth leaves a lesson.
   */
  auto_improve_counter: number;
  settings: {
    max_iterations?: number;
    /**
     * False runs the reviewer after the checks.
     */
    subagent_parallel?: boolean;
    /**
     * False drops the reviewer.
     */
    self_critique_enabled?: boolean;
    [k: string]: unknown;
  };
  closing?: PhaseHistory1;
  /**
   * How many iterations ended each way.
   */
  results?: {
    [k: string]: number;
  };
  usage?: StoredUsage;
  /**
   * The latest checks that failed, and then passed on the same tree.
   */
  flaky?: string[];
  usageByAgent?: {
    [k: string]: StoredUsage;
  };
  /**
   * What the iteration that last completed a phase hands over to the next phase.
   */
  carried?: string;
  /**
   * How a run ended that left the plan open. It holds until the next iteration.
   */
  stop?: {
    outcome: 'stalled' | 'agent-error' | 'failed' | 'max-iterations' | 'budget' | 'timeout';
    message: string;
    iteration: number;
  };
  paused?: {
    reason: string;
    at: string;
    /**
     * Ralph also set PAUSED in AGENTS.md, so clearing that line lifts this pause.
     */
    contract?: boolean;
  };
  /**
   * A phase moved the folder around the plan. Both paths are from the repository's root.
   */
  moved?: {
    from: string;
    to: string;
  };
  /**
   * The user's notes that hold until the plan closes.
   */
  standingNotes?: string[];
  approval?: {
    /**
     * A digest of the phases and of the files that the plan changed.
     */
    content: string;
    tier: string;
    deslopped: boolean;
  };
  /**
   * By the architect, since the last approval.
   */
  rejections?: {
    count: number;
    tier: 'low' | 'standard' | 'thorough';
    /**
     * The last one asked for a repair, and none has been accepted since.
     */
    unanswered: boolean;
    /**
     * The start of the last one.
     */
    findings?: string;
  };
  context?: {
    /**
     * The snapshot's name, in .ralph/context.
     */
    file: string;
    /**
     * A digest of the goal for which it was made.
     */
    goal: string;
  };
  [k: string]: unknown;
}
export interface PhaseHistory {
  id: string;
  key: string;
  title: string;
  done: boolean;
  /**
   * All that were spent on it.
   */
  iterations?: number;
  ms?: number;
  usage?: StoredUsage;
  /**
   * Iterations since it was last opened or resumed.
   */
  tries?: number;
  /**
   * Refused attempts since it was last opened or resumed.
   */
  refused?: number;
  /**
   * Work on it has been accepted without a claim.
   */
  progressed?: boolean;
  /**
   * Why its last attempt was refused.
   */
  refusal?: string;
  /**
   * A digest of the last attempt that the tester has seen.
   */
  tested?: string;
  /**
   * The checks that failed when it began, and that its accepted progress made pass.
   */
  mended?: string[];
  /**
   * What its measure printed: at first, on the accepted work, and at the lowest on a refused attempt.
   */
  measure?: {
    first: number;
    now: number;
    lowest?: number;
  };
  /**
   * Why it was set aside, until it is tried again.
   */
  aside?: string;
  /**
   * Ralph has run its migration or codemod.
   */
  generated?: boolean;
  /**
   * The grade with which it was last completed.
   */
  proof?: 'proven' | 'changed-expectations' | 'unproven';
  /**
   * The ref of its parked attempt.
   */
  attempt?: string;
  /**
   * What its next prompt holds of its last reply.
   */
  carried?: string;
  /**
   * The agent's questions and the user's notes. Once it is done, only the questions that were answered.
   */
  exchanges?: Exchange[];
  /**
   * The coder's claim, where no agent or no budget was left to judge it.
   */
  claim?: {
    /**
     * Of the task and the work.
     */
    digest: string;
    /**
     * The tests that the coder named for the criteria.
     */
    tests?: string;
    summary?: string;
  };
  /**
   * The coder's last reply was a question.
   */
  blocked?: boolean;
  /**
   * The checks that were failing when work on it began.
   */
  failedBefore?: string[];
}
export interface StoredUsage {
  inputTokens: number;
  cachedTokens: number;
  outputTokens: number;
  costUsd?: number;
}
export interface Exchange {
  question?: string;
  note?: string;
}
export interface LogEntry {
  iteration: number;
  timestamp: string;
  phase: string;
  /**
   * The phase's key. Absent in entries that were written in format 1.0.
   */
  key?: string;
  title: string;
  result: string;
  detail: string;
}
/**
 * The history of the work after the last phase: repairs, review and deslop.
 */
export interface PhaseHistory1 {
  id: string;
  key: string;
  title: string;
  done: boolean;
  /**
   * All that were spent on it.
   */
  iterations?: number;
  ms?: number;
  usage?: StoredUsage;
  /**
   * Iterations since it was last opened or resumed.
   */
  tries?: number;
  /**
   * Refused attempts since it was last opened or resumed.
   */
  refused?: number;
  /**
   * Work on it has been accepted without a claim.
   */
  progressed?: boolean;
  /**
   * Why its last attempt was refused.
   */
  refusal?: string;
  /**
   * A digest of the last attempt that the tester has seen.
   */
  tested?: string;
  /**
   * The checks that failed when it began, and that its accepted progress made pass.
   */
  mended?: string[];
  /**
   * What its measure printed: at first, on the accepted work, and at the lowest on a refused attempt.
   */
  measure?: {
    first: number;
    now: number;
    lowest?: number;
  };
  /**
   * Why it was set aside, until it is tried again.
   */
  aside?: string;
  /**
   * Ralph has run its migration or codemod.
   */
  generated?: boolean;
  /**
   * The grade with which it was last completed.
   */
  proof?: 'proven' | 'changed-expectations' | 'unproven';
  /**
   * The ref of its parked attempt.
   */
  attempt?: string;
  /**
   * What its next prompt holds of its last reply.
   */
  carried?: string;
  /**
   * The agent's questions and the user's notes. Once it is done, only the questions that were answered.
   */
  exchanges?: Exchange[];
  /**
   * The coder's claim, where no agent or no budget was left to judge it.
   */
  claim?: {
    /**
     * Of the task and the work.
     */
    digest: string;
    /**
     * The tests that the coder named for the criteria.
     */
    tests?: string;
    summary?: string;
  };
  /**
   * The coder's last reply was a question.
   */
  blocked?: boolean;
  /**
   * The checks that were failing when work on it began.
   */
  failedBefore?: string[];
}
