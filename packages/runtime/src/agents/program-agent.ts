import { readLines } from '../process/lines.js';
import type { Agent, AgentReply } from './agent.js';
import { Call } from './call.js';
import { runProcess, STDERR_LIMIT, unexplainedExit } from './process.js';
import type { Program, ProgramRequest } from './program.js';
import { withScratch } from './scratch.js';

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
