import type { Agent, AgentReply, AgentRequest } from './agent.js';
import { describeExit, neverStarted, runProcess } from './process.js';
import { Tail } from './tail.js';
import { system } from '../system/current.js';

/** Any shell command as the agent: the prompt goes to its standard input, and its standard output is the reply. */
export function commandAgent(commandLine: string): Agent {
  return {
    name: 'command',
    reports: { tokens: false, dollars: false },
    call: (request) => callCommand(commandLine, request),
  };
}

export function withArguments(commandLine: string, args: readonly string[]): string {
  return [commandLine.trimEnd(), ...args.map(system.quote)].join(' ');
}

/** For a program that has no other way to take a system prompt. */
export function promptWithSystem({ systemPrompt, prompt }: AgentRequest): string {
  return systemPrompt ? `${systemPrompt.text.trimEnd()}\n\n${prompt}` : prompt;
}

async function callCommand(file: string, request: AgentRequest): Promise<AgentReply> {
  const stdout = new Tail();
  const onStdout = (text: string): void => {
    stdout.add(text);
    request.onEvent({ type: 'agent_text', text });
  };
  const ending = await runProcess(request, { file, shell: true, input: promptWithSystem(request), onStdout });
  const reply = { message: stdout.toString() };
  if (ending.exit.code === 0 || request.signal.aborted) return reply;
  const message = describeExit('The command', ending);
  if (!neverStarted(ending)) return { ...reply, error: { reason: 'fault', message } };
  const remedy = 'Check that --agent-command names a program that is installed and executable.';
  return { ...reply, error: { reason: 'start', message, remedy } };
}
