import type { Exit } from '../process/start.js';
import { Call } from './call.js';
import type { AgentIdentity } from './failure.js';
import { withScratch, type ScratchRequest } from './scratch.js';
import { readLines } from '../process/lines.js';
import type { Agent, AgentReply } from './agent.js';
import { runProcess, STDERR_LIMIT, unexplainedExit } from './process.js';

interface Installable extends AgentIdentity {
  /** The executable, and the value of `--agent`. */
  name: string;
  /** The remedy when it is not on PATH. */
  install: string;
  /** The variables in which it finds a key. Absent for a program that can use any vendor's. */
  keys?: readonly string[];
}

/** An agent program that serves the Agent Client Protocol when it is given these arguments. */
export interface AcpProgram extends Installable {
  acpArgs: string[];
}

/** An agent program that takes its prompt on standard input and prints one JSON `OutputLine` for each event. */
export interface Program<OutputLine = never> extends Installable {
  reportsDollars: boolean;
  launch(request: ProgramRequest): Launch;
  /** A line in another shape than `OutputLine` may throw a TypeError. That line is then passed over. */
  onLine(line: OutputLine, call: Call): void;
  /** For what a program says only on standard error. */
  onLog?(line: string, call: Call): void;
  onExit?(exit: Exit, call: Call, request: ProgramRequest): void;
}

/** `extraArgs` is what `--agent-arg` adds after the adapter's own arguments. */
export type ProgramRequest = ScratchRequest & { extraArgs: readonly string[] };

interface Launch {
  args: string[];
  /** Laid over the request's environment. */
  env?: Record<string, string | undefined>;
  /** Default: the prompt. */
  input?: string;
}

/** A flag with its value, if there is one and `--agent-arg` has not set that flag. */
export function unlessGiven(flag: string, value: string | undefined, extraArgs: readonly string[]): string[] {
  return value === undefined || extraArgs.some((arg) => arg.split('=')[0] === flag) ? [] : [`${flag}=${value}`];
}

/** The program at `path` as an agent: a new process for each call, read through its adapter. */
export function programAgent(program: Program, path: string, extraArgs: readonly string[]): Agent {
  return {
    name: program.name,
    reports: { tokens: true, dollars: program.reportsDollars },
    call: (given) => withScratch(given, (request) => callProgram(program, path, { ...request, extraArgs })),
  };
}

async function callProgram(program: Program, path: string, request: ProgramRequest): Promise<AgentReply> {
  const { args, env, input = request.prompt } = program.launch(request);
  const call = new Call(program, request);
  request.afterCall(() => call.close());
  let started = false;
  const events = readLines((line) => {
    if (!line.startsWith('{')) return;
    started = true;
    tolerate(() => program.onLine(JSON.parse(line) as never, call));
  });
  const log = readLines((line) => program.onLog?.(line, call), STDERR_LIMIT);

  const command = { file: path, args: [...args, ...request.extraArgs], env, input, signal: call.hopeless };
  const ending = await runProcess(request, { ...command, onStdout: events.add, onStderr: log.add });
  events.end();
  log.end();
  tolerate(() => program.onExit?.(ending.exit, call, request));
  if (request.signal.aborted) return { ...call.close(), error: undefined };
  return call.close(call.finished && ending.exit.code === 0 ? undefined : unexplainedExit(program, ending, started));
}

/** Passes over output that is not JSON, or not in the shape that the adapter knows. The transcript has it. */
export function tolerate(read: () => void): void {
  try {
    read();
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof TypeError)) throw error;
  }
}
