import { readLines } from '../process/lines.js';
import { stream } from '../process/stream.js';
import type { Agent, AgentReply, AgentRequest } from './agent.js';
import { Call } from './call.js';
import { STDERR_LIMIT, unexplainedExit } from './exit.js';
import { launcherOf, purposeOf } from './launch.js';
import type { CallSetup, Program } from './program.js';
import { withScratch } from './scratch.js';
import { Tail } from './tail.js';

/** The program at `path` as an agent: a new process for each call, read through its adapter. */
export function programAgent(program: Program, path: string, extraArgs: readonly string[]): Agent {
  return {
    name: program.name,
    reports: { tokens: true, dollars: program.reportsDollars },
    call: (given) =>
      withScratch(given, (request, scratch) => {
        const call = new Call(program, request);
        return callProgram({ program, path, request, call, setup: { extraArgs, scratch } }).finally(() => call.close());
      }),
  };
}

interface ProgramCall {
  program: Program;
  path: string;
  request: AgentRequest;
  call: Call;
  setup: CallSetup;
}

async function callProgram({ program, path, request, call, setup }: ProgramCall): Promise<AgentReply> {
  const { args, env, cleanUp, input = request.prompt } = program.launch(request, setup);
  let started = false;
  const events = readLines((line) => {
    if (!line.startsWith('{')) return;
    started = true;
    tolerate(() => program.onLine(JSON.parse(line) as never, call));
  });
  const log = readLines((line) => program.onLog?.(line, call), STDERR_LIMIT);
  const stderr = new Tail(STDERR_LIMIT);

  const exit = await stream(launcherOf(request), {
    purpose: purposeOf(request),
    file: path,
    args: [...args, ...setup.extraArgs],
    cwd: request.cwd,
    env: { ...request.env, ...env },
    input,
    signal: AbortSignal.any([request.signal, call.hopeless]),
    onStdout(text) {
      request.onOutput(text);
      events.add(text);
    },
    onStderr(text) {
      request.onOutput(text);
      stderr.add(text);
      log.add(text);
    },
  }).finally(cleanUp);
  events.end();
  log.end();
  tolerate(() => program.onExit?.(exit, call, setup));

  if (request.signal.aborted) return { ...call.close(), error: undefined };
  if (call.finished && exit.code === 0) return call.close();
  return call.close(unexplainedExit(program, { exit, stderr: stderr.toString(), started }));
}

/** Passes over output that is not JSON, or not in the shape that the adapter knows. The transcript has it. */
export function tolerate(read: () => void): void {
  try {
    read();
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof TypeError)) throw error;
  }
}
