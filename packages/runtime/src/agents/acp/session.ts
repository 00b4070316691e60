import { basename, dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import type * as Acp from '@agentclientprotocol/sdk';
import type { AgentRequest } from '../agent.js';
import type { Call } from '../call.js';
import { promptWithSystem } from '../command.js';
import type { ReportedFailure } from '../failure.js';
import { nameOf, onTool } from './updates.js';

const AUTH_REQUIRED = -32000;
const READING_KINDS: readonly string[] = ['read', 'search', 'think'];

/** Opens a session and sends the prompt. It rejects when the connection closes before the turn has ended. */
export async function converse(stream: Acp.Stream, request: AgentRequest, call: Call): Promise<void> {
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
