import type { RunResult } from './events.js';
import type { Selection } from './report/loops.js';
import type { Status } from './report/status.js';
import type { RunRequest } from './run/request.js';

export type { Agent, AgentError, AgentReply, AgentRequest } from './agents/agent.js';
export { asRalphError, errorMessage, RalphError, UsageError } from './errors.js';
export * from './events.js';
export type { Options } from './options/options.generated.js';
export { OPTION_SPECS, type OptionSpec } from './options/specs.js';
export type { Terminal } from './output/terminal.js';
export { draftPlan } from './plan/draft.js';
export { findPlan, PLAN_GLOB, planHome } from './plan/find.js';
export type { Env } from './process/start.js';
export type { Selection } from './report/loops.js';
export type { LoopStatus, PhaseStatus, Status } from './report/status.js';
export type { RunRequest } from './run/request.js';
export { stateFilesOf } from './state/names.js';
export { formatJson, newProgress } from './state/progress.js';
export { findHashLeaks } from './verify/hashes.js';
export type { Check } from './verify/verifier.js';
export { readOptions } from './options/given.js';
export { harmless, harmlessJson } from './output/harmless.js';
export { writeTo } from './output/terminal.js';
export { dotted, spending } from './output/figures.js';
export { decode } from './text/encoding.js';
export { count, listSome, oneLine, shellWord } from './text/words.js';
export { createRepository } from './git/repo.js';

/** Runs a loop to its end. Whatever stops it is in the result; only a bug in Ralph rejects. */
export async function run(request?: RunRequest): Promise<RunResult> {
  // Loaded on demand, so that commands which start no loop start quickly.
  return (await import('./run/run.js')).run(request);
}

/** How every loop in a workspace stands. It writes nothing and starts no process. */
export async function readStatus(selection?: Selection): Promise<Status> {
  return (await import('./report/status.js')).readStatus(selection);
}
