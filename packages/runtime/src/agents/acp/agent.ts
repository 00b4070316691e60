import { setTimeout as sleep } from 'node:timers/promises';
import type { AnyMessage, Stream } from '@agentclientprotocol/sdk';
import { errorMessage } from '../../errors.js';
import { readLines } from '../../process/lines.js';
import type { Command, Started } from '../../process/start.js';
import { isRecord } from '../../text/json.js';
import type { Agent, AgentReply, AgentRequest } from '../agent.js';
import { Call } from '../call.js';
import { tolerate } from '../program-agent.js';
import { STDERR_LIMIT, unexplainedExit } from '../exit.js';
import { launcherOf, purposeOf } from '../launch.js';
import { withScratch } from '../scratch.js';
import { Tail } from '../tail.js';
import { classify, type AgentIdentity } from '../failure.js';
import { converse } from './session.js';
import { onUpdate } from './updates.js';

type Server = Pick<Command, 'file' | 'args' | 'shell'>;

/** How long the pipes of a server that has exited may stay open. */
const DRAIN_MS = 1000;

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
  if (request.signal.aborted) return { message: '' };
  const { cwd, env } = request;
  const sdk = await import('@agentclientprotocol/sdk');
  const child = await launcherOf(request).start({ ...server, purpose: purposeOf(request), cwd, env });
  const call = new Call(identity, request);
  const link = linkTo(child, request, call);

  request.signal.addEventListener('abort', link.close);
  if (request.signal.aborted) link.close();
  void child.exited.then(() => sleep(DRAIN_MS, undefined, { ref: false })).then(link.close);
  try {
    await converse({ sdk, stream: link.stream, request, call });
  } catch (error) {
    // The SDK rejects when the link closes. The server's exit then tells why.
    if (!link.closed) call.fail({ message: errorMessage(error) });
    else if (!request.signal.aborted) await Promise.race([child.exited, sleep(DRAIN_MS, undefined, { ref: false })]);
  } finally {
    request.signal.removeEventListener('abort', link.close);
    link.close();
    await child.end();
    for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
  }

  if (link.faults.length > 0) throw link.faults[0];
  if (request.signal.aborted) return { ...call.close(), error: undefined };
  if (call.finished) return unmasked(call.close(), identity);
  const ending = { exit: await child.exited, stderr: link.stderr.toString(), started: link.started };
  return call.close(unexplainedExit(identity, ending));
}

function unmasked(reply: AgentReply, identity: AgentIdentity): AgentReply {
  const message = reply.message.trim();
  return identity.isFailure?.(message) ? { ...reply, error: classify({ message }, identity) } : reply;
}

interface ServerLink {
  stream: Stream;
  stderr: Tail;
  /** The server has sent a message. */
  started: boolean;
  closed: boolean;
  /** What the request's listeners have thrown. */
  faults: unknown[];
  close(): void;
}

/**
 * The server's pipes as a stream of messages. Updates are taken here, in the order of
 * the transcript, so that one of a kind that the SDK does not know yet is no error.
 */
function linkTo(child: Started, request: AgentRequest, call: Call): ServerLink {
  let incoming: ReadableStreamDefaultController<AnyMessage>;
  const link: ServerLink = {
    stream: {
      readable: new ReadableStream({ start: (controller) => void (incoming = controller), cancel: () => link.close() }),
      writable: new WritableStream({ write: (message) => void child.stdin.write(`${JSON.stringify(message)}\n`) }),
    },
    stderr: new Tail(STDERR_LIMIT),
    started: false,
    closed: false,
    faults: [],
    close() {
      // A stream that its reader has cancelled refuses to close, with a TypeError.
      if (!link.closed) tolerate(() => incoming.close());
      link.closed = true;
    },
  };

  const onMessage = (message: unknown): void => {
    if (!isRecord(message) || message.jsonrpc !== '2.0' || link.closed) return;
    link.started = true;
    if (message.method === 'session/update') onUpdate(message.params as never, call);
    else incoming.enqueue(message as AnyMessage);
  };
  const lines = readLines((line) => tolerate(() => onMessage(JSON.parse(line))));
  const listen = (take: (text: string) => void) => (text: string) => {
    try {
      request.onOutput(text);
      take(text);
    } catch (error) {
      link.faults.push(error);
      link.close();
    }
  };
  child.stdout.setEncoding('utf8').on('data', listen(lines.add)).once('end', link.close);
  child.stderr.setEncoding('utf8').on(
    'data',
    listen((text) => link.stderr.add(text)),
  );
  return link;
}
