import { PassThrough } from 'node:stream';
import type { AnyMessage } from '@agentclientprotocol/sdk';
import { errorMessage } from '../../errors.js';
import { readLines } from '../../process/lines.js';
import type { Command } from '../../process/start.js';
import { isRecord } from '../../text/json.js';
import type { Agent, AgentReply, AgentRequest } from '../agent.js';
import { Call } from '../call.js';
import { classify, type AgentIdentity, type ReportedFailure } from '../failure.js';
import { runProcess, unexplainedExit } from '../process.js';
import { tolerate } from '../program.js';
import { withScratch } from '../scratch.js';
import { nameOf, onTool, onUpdate } from './updates.js';
import { basename, dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import type * as Acp from '@agentclientprotocol/sdk';
import { promptWithSystem } from '../command.js';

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

const AUTH_REQUIRED = -32000;
const READING_KINDS: readonly string[] = ['read', 'search', 'think'];

/** Opens a session and sends the prompt. It rejects when the connection closes before the turn has ended. */
async function converse(stream: Acp.Stream, request: AgentRequest, call: Call): Promise<void> {
  const sdk = await import('@agentclientprotocol/sdk');
  const client = sdk
    .client({ name: 'ralph' })
    .onRequest('session/request_permission', ({ params }) => decide(params, request, call));

  await client.connectWith(stream, async (agent) => {
    let opened = false;
    try {
      const { sessionId, text } = await openSession(agent, sdk.PROTOCOL_VERSION, request);
      opened = true;
      call.begin();
      const prompt: Acp.ContentBlock[] = [{ type: 'text', text }, ...(request.readable ?? []).map(linkTo)];
      const turn = await agent.request('session/prompt', { sessionId, prompt });
      if (turn.stopReason === 'end_turn') call.finished = true;
      else call.fail({ message: `The turn ended with "${turn.stopReason}".` });
    } catch (error) {
      if (!(error instanceof sdk.RequestError)) throw error;
      call.fail({ ...troubleOf(error), atStart: !opened });
    }
  });
}

/** Returns the text to send, which holds the system prompt where the server takes none. */
async function openSession(
  agent: Acp.ClientContext,
  protocolVersion: number,
  request: AgentRequest,
): Promise<{ sessionId: string; text: string }> {
  const { cwd, model, systemPrompt } = request;
  const { agentCapabilities } = await agent.request('initialize', { protocolVersion, clientCapabilities: {} });
  const support = agentCapabilities?.sessionCapabilities?.systemPrompt;
  const mode = systemPrompt?.mode === 'replace' && support?.mode?.override ? 'override' : 'append';
  const { sessionId, configOptions } = await agent.request('session/new', {
    cwd,
    mcpServers: [],
    ...(support && systemPrompt && { systemPrompt: { mode, content: [{ type: 'text', text: systemPrompt.text }] } }),
  });

  if (model !== undefined) {
    const option = configOptions?.find(({ category }) => category === 'model');
    // Servers that predate configuration options have a method for the model alone.
    if (!option) await agent.request('session/set_model', { sessionId, modelId: model });
    else if (option.currentValue !== model) {
      await agent.request('session/set_config_option', { sessionId, configId: option.id, value: model });
    }
  }
  return { sessionId, text: support ? request.prompt : promptWithSystem(request) };
}

/** Some servers open a file outside the workspace only when the prompt links to it. */
function linkTo(file: string): Acp.ContentBlock {
  return { type: 'resource_link', name: basename(file), uri: pathToFileURL(file).href };
}

/** Grants one use at a time, since a server may save a standing permission in the user's settings. */
function decide(
  { toolCall, options }: Acp.RequestPermissionRequest,
  { access, readable = [] }: AgentRequest,
  call: Call,
): Acp.RequestPermissionResponse {
  onTool(toolCall, call);
  const allowed = access === 'write' || READING_KINDS.includes(toolCall.kind ?? '') || opens(toolCall, readable);
  const choice = options.find(({ kind }) => kind === (allowed ? 'allow_once' : 'reject_once'));
  if (!allowed || !choice) call.deny(nameOf(toolCall));
  return { outcome: choice ? { outcome: 'selected', optionId: choice.optionId } : { outcome: 'cancelled' } };
}

/** A server may ask, apart from the tool's own permission, whether it may leave the workspace for one of these files. */
function opens({ kind, locations }: Acp.ToolCallUpdate, files: readonly string[]): boolean {
  const handedOver = ({ path }: Acp.ToolCallLocation): boolean =>
    files.some((file) => [file, dirname(file)].includes(path));
  return kind === 'other' && Boolean(locations?.length && locations.every(handedOver));
}

/** Some servers pass the provider's HTTP status on as the error's code. */
function troubleOf({ code, message, data }: Acp.RequestError): ReportedFailure {
  const status = code === AUTH_REQUIRED ? 401 : code > 400 && code < 500 ? code : undefined;
  return { message: data === undefined ? message : `${message} ${JSON.stringify(data)}`, status };
}
