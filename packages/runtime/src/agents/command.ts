import { stream } from '../process/stream.js';
import type { Agent, AgentReply, AgentRequest } from './agent.js';
import { describeExit, neverStarted, STDERR_LIMIT } from './exit.js';
import { launcherOf, purposeOf } from './launch.js';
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

async function callCommand(commandLine: string, request: AgentRequest): Promise<AgentReply> {
  const { cwd, env, signal } = request;
  const stdout = new Tail();
  const stderr = new Tail(STDERR_LIMIT);
  const exit = await stream(launcherOf(request), {
    purpose: purposeOf(request),
    file: commandLine,
    shell: true,
    cwd,
    env,
    signal,
    input: promptWithSystem(request),
    onStdout(text) {
      stdout.add(text);
      request.onOutput(text);
      request.onEvent({ type: 'agent_text', text });
    },
    onStderr(text) {
      stderr.add(text);
      request.onOutput(text);
    },
  });

  const reply = { message: stdout.toString() };
  if (exit.code === 0 || signal.aborted) return reply;
  const message = describeExit('The command', exit, stderr.toString());
  if (!neverStarted(exit)) return { ...reply, error: { reason: 'fault', message } };
  const remedy = 'Check that --agent-command names a program that is installed and executable.';
  return { ...reply, error: { reason: 'start', message, remedy } };
}
