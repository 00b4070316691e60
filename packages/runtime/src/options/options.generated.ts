// Generated from options.schema.json by "npm run generate".

/**
 * What a user can set. 0 turns a limit off.
 */
export interface Options {
  /**
   * The plan file. By default the project's PRD.md or prd.json.
   */
  plan?: string;
  /**
   * The tag to work on, where the plan is a tagged file of Task Master.
   */
  planTag?: string;
  /**
   * The Nx project, for the ralph program. By default the one around the plan.
   */
  project?: string;
  /**
   * Do nothing unless the plan changed since this git ref.
   */
  changedSince?: string;
  /**
   * Call the agent when a closed plan no longer verifies.
   */
  repair?: boolean;
  /**
   * Iterations per run.
   */
  maxIterations?: number;
  /**
   * Stop, successfully, after this many finished phases.
   */
  maxPhases?: number;
  /**
   * Refused attempts before the loop pauses itself. Only a finished phase or an approval resets the count.
   */
  maxFailures?: number;
  /**
   * Iterations on one phase, across runs, before the loop pauses itself.
   */
  maxPhaseIterations?: number;
  /**
   * Set a failing phase aside and go on with those that do not depend on it. The run still exits 1.
   */
  keepGoing?: boolean;
  /**
   * Limit for the whole run.
   */
  timeout?: string | 0;
  /**
   * End an agent after this long. What it wrote is still judged, as an attempt with no claim.
   */
  iterationTimeout?: string | 0;
  /**
   * End an agent that prints nothing for this long.
   */
  idleTimeout?: string | 0;
  /**
   * Pause between iterations.
   */
  iterationDelay?: string | 0;
  /**
   * Stop after this many iterations in a row that changed nothing.
   */
  stopOnNoChanges?: number;
  /**
   * Stop after this many agent errors in a row.
   */
  stopOnError?: number;
  /**
   * Stop after this many identical replies in a row.
   */
  stallAfter?: number;
  /**
   * Budget for the run, in US dollars.
   */
  maxCost?: number;
  /**
   * Budget for the run, in tokens.
   */
  maxTokens?: number;
  /**
   * Budget for all loops of the workspace over the last 24 hours, in US dollars.
   */
  maxDailyCost?: number;
  /**
   * Budget for all loops of the workspace over the last 24 hours, in tokens.
   */
  maxDailyTokens?: number;
  /**
   * Where to work. By default the current folder.
   */
  workingDir?: string;
  /**
   * Print the options with their sources, the next phase, the roles, the checks and the prompt. Call no agent and write nothing.
   */
  dryRun?: boolean;
  /**
   * The agent program. By default the first found on PATH.
   */
  agent?: 'claude' | 'codex' | 'copilot' | 'opencode' | 'gemini' | 'hermes';
  /**
   * Any shell command as the agent: the prompt on standard input, the final message on standard output.
   */
  agentCommand?: string;
  /**
   * A shell command that starts an Agent Client Protocol server.
   */
  acpCommand?: string;
  /**
   * An extra argument for the agent program.
   */
  agentArg?: string | string[];
  /**
   * Another agent for one role: ROLE=AGENT or ROLE=AGENT:MODEL.
   */
  roleAgent?: string | string[];
  /**
   * AGENT or AGENT:MODEL that takes over at a usage limit, an empty balance or an outage. Several are tried in order.
   */
  fallbackAgent?: string | string[];
  /**
   * The model. By default the agent's own.
   */
  model?: string;
  /**
   * The reasoning effort of the standard tier. Default: the agent's own.
   */
  effort?: 'low' | 'medium' | 'high';
  /**
   * The model for the low tier, in place of the general one.
   */
  modelLow?: string;
  /**
   * The model for the standard tier, in place of the general one.
   */
  modelStandard?: string;
  /**
   * The model for the thorough tier, in place of the general one.
   */
  modelThorough?: string;
  /**
   * The roles to call. The coder alone is the plain loop.
   */
  roles?: string | string[];
  /**
   * The model that advises between iterations.
   */
  oracleModel?: string;
  /**
   * Ask the oracle after every so many iterations.
   */
  oracleEvery?: number;
  /**
   * Ask the oracle after a failed verification.
   */
  oracleOnVerifyFail?: boolean;
  /**
   * Wait for a rate limit to reset, for at most 6 hours a run, rather than fail.
   */
  rateLimitWait?: boolean;
  /**
   * The phrase with which the agent claims its phase.
   */
  promise?: string;
  /**
   * When set, only this phrase blocks. By default any reason does.
   */
  blockedPhrase?: string;
  /**
   * A system prompt: text or a Markdown file.
   */
  systemPrompt?: string;
  /**
   * Whether the system prompt is added to the built-in one or replaces it.
   */
  systemPromptMode?: 'append' | 'replace';
  /**
   * What the next prompt holds of the last reply: nothing, its summary block, or all of it.
   */
  carryContext?: 'off' | 'summary' | 'verbatim';
  /**
   * Limit for the carried context, in code points.
   */
  carryContextMaxRunes?: number;
  /**
   * A text or file to put before every prompt.
   */
  promptStack?: string | string[];
  /**
   * A Markdown scratchpad that the agent keeps and every prompt includes.
   */
  planFile?: string;
  /**
   * A folder whose files every prompt lists.
   */
  specs?: string;
  /**
   * The Nx targets that verify a change. By default build, and those that test, lint or check types.
   */
  verifyTargets?: string | string[];
  /**
   * Nx targets, such as e2e, that run only when the plan closes.
   */
  closingTargets?: string | string[];
  /**
   * Projects that are never checked: names, patterns, folders and tags, as for nx run-many --exclude.
   */
  verifyExclude?: string | string[];
  /**
   * Projects that are checked only when a phase edits them, and when the plan closes.
   */
  closingProjects?: string | string[];
  /**
   * A shell check, run after the Nx tasks.
   */
  verifyCmd?: string | string[];
  /**
   * Reruns of a failed check on the same tree. One that then passes is flaky, and is excused if many more runs pass or it was flaky before.
   */
  retryChecks?: number;
  /**
   * A shell command that prepares each of Ralph's trees, as by making a Python environment. What it makes is kept until a manifest, a lock file or a file that it names changes.
   */
  setupCmd?: string | string[];
  /**
   * A shell command that fixes a change before it is judged, such as a linter with --fix.
   */
  fixCmd?: string | string[];
  /**
   * Run the fixers on a change before it is judged. In Nx, those include nx sync and the workspace's formatter.
   */
  fix?: boolean;
  /**
   * Run the checks. Without them, every commit says that it is unverified.
   */
  verify?: boolean;
  /**
   * Tasks (project:target) whose failure is reported but does not block.
   */
  knownFailing?: string | string[];
  /**
   * Let a phase finish while the loop's own project is red. Closing the plan still needs all green.
   */
  allowFailingChecks?: boolean;
  /**
   * Close on every project's checks, uncached, in a clean checkout of the commit.
   */
  fresh?: boolean;
  /**
   * Limit for one verification.
   */
  verifyTimeout?: string | 0;
  /**
   * Output kept per stream of a failed check: its start and, mostly, its end.
   */
  verifyMaxBytes?: number;
  /**
   * The limits on a change. By default the constraints.json beside the plan, or at the workspace root.
   */
  constraints?: string;
  /**
   * Let a change remove or weaken tests, or redefine a verify target.
   */
  allowCheckChanges?: boolean;
  /**
   * Run the old checks on the new source and the new checks on the old. "report" refuses weakened tests and grades the rest; "require" also refuses unproven work.
   */
  proof?: 'off' | 'report' | 'require';
  /**
   * Time for trying mutants of the changed lines, per claim. 0 tries none, and is the default without the sandbox.
   */
  proofBudget?: string | 0;
  /**
   * Commit accepted work.
   */
  autoCommit?: boolean;
  /**
   * The subject of every Ralph commit. %d is the iteration; {project}, {phase} and {title} are filled in too.
   */
  autoCommitMessage?: string;
  /**
   * With conventional, the coder writes each commit's subject, such as "feat(cart): add a total". Ralph also uses it when a commit-msg hook demands it.
   */
  commitStyle?: 'ralph' | 'conventional';
  /**
   * Commit work that fails its checks too, never ticking the phase.
   */
  autoCommitOnFailure?: boolean;
  /**
   * An annotated tag for each commit, such as ralph/iter-%d.
   */
  autoTag?: string;
  /**
   * Print the files of each change.
   */
  diffStat?: boolean;
  /**
   * Work on a plan in Ralph's own clone, and land from there. Set as a plugin option, it also lets Nx run loops in parallel.
   */
  worktree?: boolean;
  /**
   * Independent phases of one plan to work on at once, each in a clone.
   */
  concurrency?: number;
  /**
   * Run libraries' plans before those of their dependents.
   */
  ordered?: boolean;
  /**
   * Push each commit. Never by force.
   */
  push?: boolean;
  /**
   * Work on a branch of the plan's own, push it, and keep a pull request open for it.
   */
  pr?: boolean;
  /**
   * Run agents, checks, installs and commit hooks in a sandbox of the operating system.
   */
  sandbox?: boolean;
  /**
   * One more host that the sandbox may reach: name, name:port or *.name.
   */
  sandboxHost?: string | string[];
  /**
   * One more file or folder that the sandbox may write.
   */
  sandboxWrite?: string | string[];
  /**
   * One more file or folder that the sandbox may not read.
   */
  sandboxHide?: string | string[];
  /**
   * A secret-looking variable to pass into the sandbox.
   */
  sandboxEnv?: string | string[];
  /**
   * Print text, reasoning and tool calls as they arrive.
   */
  streaming?: boolean;
  /**
   * Which diagnostics go to standard error.
   */
  logLevel?: 'debug' | 'info' | 'warn' | 'error';
  /**
   * Print JSON Lines, and nothing else, on standard output.
   */
  json?: boolean;
  /**
   * Write the events to this file as JSON Lines.
   */
  jsonOutput?: string;
  /**
   * Write one line of text per event to this file.
   */
  logFile?: string;
  /**
   * POST every event to this URL, in order.
   */
  webhook?: string;
  /**
   * Limit for one POST.
   */
  webhookTimeout?: string | 0;
  /**
   * Save the run here after every iteration, for ralph resume.
   */
  checkpointFile?: string;
  /**
   * A shell hook for when the work is done.
   */
  onComplete?: string;
  /**
   * A shell hook for when the agent is blocked.
   */
  onBlocked?: string;
  /**
   * A shell hook for when the run fails.
   */
  onFailure?: string;
}

/**
 * The options after resolution. Durations are in milliseconds.
 */
export interface Settings {
  plan?: string;
  planTag: string;
  project?: string;
  changedSince?: string;
  repair: boolean;
  maxIterations: number;
  maxPhases: number;
  maxFailures: number;
  maxPhaseIterations: number;
  keepGoing: boolean;
  timeout: number;
  iterationTimeout: number;
  idleTimeout: number;
  iterationDelay: number;
  stopOnNoChanges: number;
  stopOnError: number;
  stallAfter: number;
  maxCost: number;
  maxTokens: number;
  maxDailyCost: number;
  maxDailyTokens: number;
  workingDir?: string;
  dryRun: boolean;
  agent?: 'claude' | 'codex' | 'copilot' | 'opencode' | 'gemini' | 'hermes';
  agentCommand?: string;
  acpCommand?: string;
  agentArg: string[];
  roleAgent: string[];
  fallbackAgent: string[];
  model?: string;
  effort?: 'low' | 'medium' | 'high';
  modelLow?: string;
  modelStandard?: string;
  modelThorough?: string;
  roles: ('coder' | 'tester' | 'reviewer' | 'architect' | 'deslop' | 'oracle')[];
  oracleModel?: string;
  oracleEvery: number;
  oracleOnVerifyFail: boolean;
  rateLimitWait: boolean;
  promise: string;
  blockedPhrase?: string;
  systemPrompt?: string;
  systemPromptMode: 'append' | 'replace';
  carryContext: 'off' | 'summary' | 'verbatim';
  carryContextMaxRunes: number;
  promptStack: string[];
  planFile?: string;
  specs?: string;
  verifyTargets: string[];
  closingTargets: string[];
  verifyExclude: string[];
  closingProjects: string[];
  verifyCmd: string[];
  retryChecks: number;
  setupCmd: string[];
  fixCmd: string[];
  fix: boolean;
  verify: boolean;
  knownFailing: string[];
  allowFailingChecks: boolean;
  fresh: boolean;
  verifyTimeout: number;
  verifyMaxBytes: number;
  constraints?: string;
  allowCheckChanges: boolean;
  proof: 'off' | 'report' | 'require';
  proofBudget: number;
  autoCommit: boolean;
  autoCommitMessage?: string;
  commitStyle: 'ralph' | 'conventional';
  autoCommitOnFailure: boolean;
  autoTag?: string;
  diffStat: boolean;
  worktree: boolean;
  concurrency: number;
  ordered: boolean;
  push: boolean;
  pr: boolean;
  sandbox: boolean;
  sandboxHost: string[];
  sandboxWrite: string[];
  sandboxHide: string[];
  sandboxEnv: string[];
  streaming: boolean;
  logLevel: 'debug' | 'info' | 'warn' | 'error';
  json: boolean;
  jsonOutput?: string;
  logFile?: string;
  webhook?: string;
  webhookTimeout: number;
  checkpointFile?: string;
  onComplete?: string;
  onBlocked?: string;
  onFailure?: string;
}
