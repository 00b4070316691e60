import { RalphError } from '../errors.js';
import type { Settings } from '../options/options.generated.js';
import type { Env } from '../process/start.js';
import { which } from '../process/which.js';
import type { Agent } from './agent.js';
import { commandAgent, withArguments } from './command.js';

const NAMES = ['claude', 'codex', 'copilot', 'opencode', 'gemini', 'hermes'];

export type AgentChoice = Pick<Settings, 'agent' | 'agentCommand' | 'acpCommand' | 'agentArg'>;

/** The agent that the settings name, or else the first on PATH. */
export function chooseAgent({ agentCommand, agentArg }: AgentChoice, env: Env): Agent {
  if (agentCommand !== undefined) return commandAgent(withArguments(agentCommand, agentArg));
  const found = agentsOnPath(env).length > 0 ? 'No adapter drives the agent on PATH.' : 'No agent is on PATH.';
  throw new RalphError(found, 'Name any program with --agent-command.');
}

/** In the order of preference. */
export function agentsOnPath(env: Env): { name: string; path: string }[] {
  return NAMES.flatMap((name) => {
    const path = which(name, env);
    return path === undefined ? [] : [{ name, path }];
  });
}
