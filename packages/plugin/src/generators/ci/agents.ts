import type { Options } from 'nx-ralph/runtime';
import type { CiOptions } from './ci.generated.js';

interface AgentSteps {
  /** For `ralph run`, with a space at its end. Empty where nx.json says it all. */
  flag: string;
  install?: string;
  /** A step that it needs after that. */
  prepare?: { name: string; run: string };
  /** The repository secret, and the variable in which the agent expects it. */
  secret?: string;
  command?: string;
}

/** Hermes is not released on PyPI. */
const HERMES_INSTALLER = 'https://hermes-agent.nousresearch.com/install.sh';

const ON_PATH = { name: 'Put it on PATH', run: 'echo "$HOME/.local/bin" >> "$GITHUB_PATH"' };
/** Ubuntu 24.04 and later forbid them, and Codex can then run no command. */
const USER_NAMESPACES = {
  name: "Allow the user namespaces of Codex's sandbox",
  run: 'sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0',
};

const PROGRAMS: Record<NonNullable<CiOptions['agent']>, Omit<AgentSteps, 'flag'>> = {
  claude: { install: withScripts('@anthropic-ai/claude-code'), secret: 'ANTHROPIC_API_KEY' },
  codex: { install: 'npm install --global @openai/codex', prepare: USER_NAMESPACES, secret: 'CODEX_API_KEY' },
  copilot: { install: 'npm install --global @github/copilot', secret: 'COPILOT_GITHUB_TOKEN' },
  opencode: { install: withScripts('opencode-ai'), secret: 'ANTHROPIC_API_KEY' },
  gemini: { install: 'npm install --global @google/gemini-cli', secret: 'GEMINI_API_KEY' },
  hermes: {
    install: `curl -fsSL ${HERMES_INSTALLER} | bash -s -- --skip-setup`,
    prepare: ON_PATH,
    secret: 'OPENROUTER_API_KEY',
  },
};

/** The agent that the generator was given, or else the one among the plugin's options. */
export function agentSteps({ agent, agentCommand, secret }: CiOptions, configured: Options): AgentSteps {
  if (agentCommand !== undefined) return { flag: '--agent-command="$AGENT_COMMAND" ', command: agentCommand, secret };
  if (agent === undefined && (configured.agentCommand ?? configured.acpCommand)) return { flag: '', secret };
  const name = agent ?? configured.agent ?? 'claude';
  if (!Object.hasOwn(PROGRAMS, name)) {
    throw new Error(
      `nx.json names the agent "${name}". Choose one of ${Object.keys(PROGRAMS).join(', ')} with --agent.`,
    );
  }
  return { ...PROGRAMS[name], flag: `--agent=${name} `, ...(secret !== undefined && { secret }) };
}

/** The package links its binary in an install script, which npm 12 runs only when told to. */
function withScripts(name: string): string {
  return `npm install --global ${name} --allow-scripts=${name}`;
}
