// Only re-exports belong here: the build leaves out those that an importer does not use.
export { RalphError } from './errors.js';
export * from './library.js';
export type {
  AgentEvent,
  ChangeSummary,
  CheckResult,
  ExperimentKind,
  IterationRecord,
  LogLevel,
  Mode,
  Outcome,
  PhaseRef,
  RalphEvent,
  Refusal,
  Role,
  RoleResult,
  RunInfo,
  RunResult,
  Stop,
  Tier,
  Usage,
  VerifyScope,
} from './events.js';
export type { Broken, Criterion, Grade, GradeCounts, Mutant, Proof } from './proof.js';
export type { Agent, AgentError, AgentReply, AgentRequest } from './agents/agent.js';
export type { Options } from './options/options.generated.js';
export type { Terminal } from './output/terminal.js';
export type { PlanRequest } from './commands/plan/planner.js';
export type { FeedbackRequest } from './commands/github/feedback.js';
export type { Imported, ImportRequest } from './commands/github/import.js';
export type { Env } from './process/start.js';
export type { ParkedAttempt } from './record/model.js';
export type { Finished, FinishRequest } from './commands/finish/finish.js';
export type { Report } from './record/report/data.js';
export type { Selection } from './workspace/workspace.js';
export type { LastStop } from './record/stop.js';
export type { LoopStatus, PhaseStatus, Status } from './commands/status.js';
export type { Diagnosis } from './commands/doctor.js';
export type { GuardRequest, TreeJudgement } from './commands/own-work.js';
export type { Clock, RunRequest } from './session/request.js';
export type { Lifted, Steered } from './commands/steer.js';
export type { Check } from './checks/verifier.js';
