import { DIRECT, stream, type Exit, type Streaming } from '../process/start.js';
import { oneLine } from '../text/words.js';
import type { AgentError, AgentRequest } from './agent.js';
import { classify, type AgentIdentity } from './failure.js';
import { Tail } from './tail.js';

/** How much of a program's standard error is kept to explain its exit. */
export const STDERR_LIMIT = 16 * 1024;

interface Ending {
  exit: Exit;
  stderr: string;
}

/** Runs an agent's process to its end, and hands all that it prints to the transcript. `env` adds to the request's. */
export async function runProcess(
  { access, cwd, env, signal, launcher = DIRECT, onOutput }: AgentRequest,
  command: Pick<Streaming, 'file'> & Partial<Streaming>,
): Promise<Ending> {
  const stderr = new Tail(STDERR_LIMIT);
  const exit = await stream(launcher, {
    ...command,
    purpose: access === 'read' ? 'reading-agent' : 'agent',
    cwd,
    env: { ...env, ...command.env },
    signal: command.signal ? AbortSignal.any([signal, command.signal]) : signal,
    onStdout(text) {
      onOutput(text);
      command.onStdout?.(text);
    },
    onStderr(text) {
      onOutput(text);
      stderr.add(text);
      command.onStderr?.(text);
    },
  });
  return { exit, stderr: stderr.toString() };
}

/** The error for a program that ended with its work unfinished, and named no cause in its protocol. */
export function unexplainedExit(identity: AgentIdentity, ending: Ending, started: boolean): AgentError {
  const message = describeExit('The program', ending);
  // Once it has started to speak its protocol, standard error may hold a tool's words, which prove nothing.
  if (started || ending.exit.signal) return { reason: 'fault', message };
  const named = classify({ message }, identity);
  if (!neverStarted(ending) && named.reason !== 'fault') return { ...named, message };
  const remedy = `Check that ${identity.name} runs by itself, is up to date, and accepts each --agent-arg.`;
  return { reason: 'start', message, remedy };
}

/** The system, or a shell with code 126 or 127, could not run the program. */
export function neverStarted({ exit: { startError, code } }: Ending): boolean {
  return startError !== undefined || code === 126 || code === 127;
}

/** How a program ended and the last that it said, in a sentence. */
export function describeExit(name: string, { exit: { startError, signal, code }, stderr }: Ending): string {
  if (startError !== undefined) return `${name} could not be started: ${startError}`;
  const ending = signal ? `was ended by ${signal}` : `exited${code === 0 ? ' unfinished' : ''} with code ${code}`;
  const lines = stderr.split('\n').filter((line) => line.trim() !== '' && !/^\s+at /.test(line));
  const last = lines.slice(-5).join(' ');
  const words = oneLine(last.length > 500 ? `…${last.slice(-499)}` : last, 500);
  return words === '' ? `${name} ${ending}.` : `${name} ${ending}: ${words}`;
}
