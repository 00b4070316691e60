import { PassThrough } from 'node:stream';
import type { AnyMessage } from '@agentclientprotocol/sdk';
import { errorMessage } from '../../errors.js';
import { readLines } from '../../process/lines.js';
import type { Command } from '../../process/start.js';
import { isRecord } from '../../text/json.js';
import type { Agent, AgentReply, AgentRequest } from '../agent.js';
import { Call } from '../call.js';
import { classify, type AgentIdentity } from '../failure.js';
import { runProcess, unexplainedExit } from '../process.js';
import { tolerate } from '../program-agent.js';
import { withScratch } from '../scratch.js';
import { converse } from './session.js';
import { onUpdate } from './updates.js';

type Server = Pick<Command, 'file' | 'args' | 'shell'>;

/** An Agent Client Protocol server as the agent: a new process and a new session for each call. */
export function acpAgent(identity: AgentIdentity, server: Server): Agent {
  return {
    name: identity.name,
    // Usage is not in the stable protocol, and each server that sends it counts something else.
    reports: { tokens: false, dollars: false },
    call: (given) => withScratch(given, (request) => callServer(identity, server, request)),
  };
}

async function callServer(identity: AgentIdentity, server: Server, request: AgentRequest): Promise<AgentReply> {
  const call = new Call(identity, request);
  const toServer = new PassThrough();
  const fromServer = new TransformStream<AnyMessage, AnyMessage>();
  const incoming = fromServer.writable.getWriter();
  // The SDK stops reading when the turn is over, and what comes after that does not matter.
  const ignore = (): void => {};
  let [started, exited] = [false, false];

  // Updates are taken here, in the order of the transcript, so that a kind that the SDK does not know is not an error.
  const onMessage = (message: unknown): void => {
    if (!isRecord(message) || message.jsonrpc !== '2.0' || over.signal.aborted) return;
    started = true;
    if (message.method === 'session/update') onUpdate(message.params as never, call);
    else incoming.write(message as AnyMessage).catch(ignore);
  };
  const lines = readLines((line) => tolerate(() => onMessage(JSON.parse(line))));
  const writable = new WritableStream({ write: (message) => void toServer.write(`${JSON.stringify(message)}\n`) });

  const over = new AbortController();
  const conversation = converse({ readable: fromServer.readable, writable }, request, call)
    // The SDK also rejects when the server has exited. The exit then tells why.
    .catch((error) => exited || call.fail({ message: errorMessage(error) }))
    .finally(() => over.abort());
  const command = { ...server, input: toServer, signal: over.signal, onStdout: lines.add };
  const ending = await runProcess(request, command).finally(() => {
    exited = true;
    incoming.close().catch(ignore);
  });
  await conversation;

  if (request.signal.aborted) return { ...call.close(), error: undefined };
  if (!call.finished) return call.close(unexplainedExit(identity, ending, started));
  const reply = call.close();
  const message = reply.message.trim();
  return identity.isFailure?.(message) ? { ...reply, error: classify({ message }, identity) } : reply;
}
