import type { SessionNotification, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { Call } from '../call.js';

/** Takes one `session/update` notification. */
export function onUpdate({ update }: SessionNotification, call: Call): void {
  switch (update.sessionUpdate) {
    case 'agent_message_chunk':
      return update.content.type === 'text' ? call.say(update.content.text) : undefined;
    case 'agent_thought_chunk':
      return update.content.type === 'text' ? call.think(update.content.text) : undefined;
    case 'tool_call':
    case 'tool_call_update':
      return onTool(update, call);
    default:
    // Plans, modes and the like are left to the transcript.
  }
}

/** Shows a tool call once: as soon as its input is known, or when it runs. */
export function onTool(tool: ToolCallUpdate, call: Call): void {
  const { toolCallId, status, rawInput } = tool;
  const hasInput = Object.keys(rawInput ?? {}).some((key) => key !== 'cwd');
  if (!call.tools.has(toolCallId) && (hasInput || (status ?? 'pending') !== 'pending')) {
    call.useTool(nameOf(tool), hasInput ? rawInput : tool.title, toolCallId);
  }
  if (status !== 'completed' && status !== 'failed') return;
  const texts = (tool.content ?? []).flatMap((part) =>
    part.type === 'content' && part.content.type === 'text' ? part.content.text : [],
  );
  call.begin();
  call.toolResult(texts.length > 0 ? texts.join('\n') : tool.rawOutput, status === 'failed');
}

export function nameOf({ name, kind, title }: ToolCallUpdate): string {
  return name ?? (kind === 'other' ? undefined : kind) ?? title ?? 'tool';
}
