// Generated from ci.schema.json by "npm run generate".

/**
 * Writes .github/workflows/ralph.yml, which works through the workspace's plans on GitHub Actions.
 */
export interface CiOptions {
  /**
   * The agent program to install and run. By default the one in nx.json, or else claude.
   */
  agent?: 'claude' | 'codex' | 'copilot' | 'opencode' | 'gemini' | 'hermes';
  /**
   * Any shell command as the agent. The workflow installs nothing for it.
   */
  agentCommand?: string;
  /**
   * The repository secret with the agent's key, which the agent gets under the same name. By default the one that the agent reads.
   */
  secret?: string;
  /**
   * When it starts by itself: a cron expression in UTC, or off.
   */
  schedule?: string;
  /**
   * Also start the affected plans when a push to the default branch changes a plan.
   */
  onPush?: boolean;
  /**
   * Give each plan a branch and a pull request, which reviews and failed checks continue.
   */
  pullRequest?: boolean;
  /**
   * Start a plan for each issue that gets this label. It implies --pull-request.
   */
  label?: string;
  /**
   * Run agents, checks and hooks in the sandbox, and install what it needs. On, unless nx.json turns it off.
   */
  sandbox?: boolean;
  /**
   * The phases that one job finishes. 0 is no limit.
   */
  maxPhases?: number;
  /**
   * The plans that are worked on at once.
   */
  maxParallel?: number;
  /**
   * Replace a workflow that differs from this one.
   */
  force?: boolean;
}
