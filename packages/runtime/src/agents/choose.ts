import { resolve } from 'node:path';
import { RalphError } from '../errors.js';
import type { Settings } from '../options/options.generated.js';
import type { Env } from '../process/start.js';
import { which } from '../process/which.js';
import { acpAgent } from './acp/agent.js';
import type { Agent } from './agent.js';
import { commandAgent, withArguments } from './command.js';
import { programAgent, type AcpProgram, type Program } from './program.js';
import { claude } from './programs/claude.js';
import { codex } from './programs/codex.js';
import { copilot } from './programs/copilot.js';
import { gemini } from './programs/gemini.js';
import { hermes } from './programs/hermes.js';
import { opencode } from './programs/opencode.js';

/** In the order of preference. */
export const PROGRAMS: readonly (Program | AcpProgram)[] = [claude, codex, copilot, opencode, gemini, hermes];

type AgentChoice = Pick<Settings, 'agent' | 'agentCommand' | 'acpCommand' | 'agentArg'>;

/** The agent that the settings name, or else the first on PATH. It never stands one in for another. */
export function chooseAgent({ agent, agentCommand, acpCommand, agentArg }: AgentChoice, env: Env): Agent {
  if (agentCommand !== undefined) return commandAgent(withArguments(agentCommand, agentArg));
  if (acpCommand !== undefined) {
    const server = { name: 'acp', login: 'Log in with the program that --acp-command starts.' };
    return acpAgent(server, { file: withArguments(acpCommand, agentArg), shell: true });
  }

  const wanted = PROGRAMS.filter(({ name }) => agent === undefined || name === agent);
  for (const program of wanted) {
    const found = agentOnPath(program, env, agentArg);
    if (found) return found;
  }

  if (agent === undefined) {
    throw new RalphError(
      `No agent is on PATH. Ralph looked for ${PROGRAMS.map(({ name }) => name).join(', ')}.`,
      'Install one of them, or name any program with --agent-command.',
    );
  }
  const others = agentsOnPath(env).map(({ name }) => `--agent=${name}`);
  const instead = others.length > 0 ? ` Or use ${others.join(' or ')}.` : '';
  throw new RalphError(`The agent ${agent} is not on PATH.`, `${wanted[0]?.install}${instead}`);
}

export function agentOnPath(program: Program | AcpProgram, env: Env, args: readonly string[]): Agent | undefined {
  const path = which(program.name, env);
  if (path === undefined) return undefined;
  return 'acpArgs' in program
    ? acpAgent(program, { file: resolve(path), args: [...program.acpArgs, ...args] })
    : programAgent(program, resolve(path), args);
}

/** In the order of preference. */
export function agentsOnPath(env: Env): { name: string; path: string }[] {
  return PROGRAMS.flatMap(({ name }) => {
    const path = which(name, env);
    return path === undefined ? [] : [{ name, path }];
  });
}

const ANY_MODEL_KEY =
  /^(ANTHROPIC|OPENAI|CODEX|GEMINI|GOOGLE|GOOGLE_GENERATIVE_AI|OPENROUTER|XAI|MISTRAL|DEEPSEEK|GROQ)_(API_KEY|AUTH_TOKEN)$/;

/** Whether an agent may take this variable for the key to its model. */
export function isModelKey(variable: string, agent: string): boolean {
  return PROGRAMS.find(({ name }) => name === agent)?.keys?.includes(variable) ?? ANY_MODEL_KEY.test(variable);
}
