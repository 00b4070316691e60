import { dirname } from 'node:path';
import type { Call } from '../call.js';
import { unlessGiven, type Program } from '../program.js';

type OutputLine = { parent_tool_use_id?: string | null } & (
  | { type: 'stream_event'; event: StreamEvent }
  | { type: 'assistant' | 'user'; message: { content: Block[] }; error?: string }
  | { type: 'system'; subtype: string; error: string; error_status: number | null; retry_delay_ms: number }
  | { type: 'rate_limit_event'; rate_limit_info: { status: string; resetsAt?: number; isUsingOverage?: boolean } }
  | Result
);

type StreamEvent =
  | { type: 'message_start'; message: { usage: Record<string, number> } }
  | { type: 'content_block_delta'; delta: { text?: string; thinking?: string } }
  | { type: 'message_delta'; usage: { output_tokens: number } };

type Block =
  | { type: 'tool_use'; id: string; name: string; input: unknown }
  | { type: 'tool_result'; tool_use_id: string; content?: string | { text?: string }[]; is_error?: boolean };

interface Result {
  type: 'result';
  subtype: string;
  is_error: boolean;
  result?: string;
  errors?: string[];
  api_error_status?: number | null;
  permission_denials?: { tool_name: string }[];
  modelUsage?: Record<string, Record<string, number>>;
}

const WRITING = ['--permission-mode=acceptEdits', '--allowedTools=Bash,PowerShell'];
const READING = ['--permission-mode=dontAsk', '--tools=Read,Grep,Glob', '--strict-mcp-config'];

export const claude: Program<OutputLine> = {
  name: 'claude',
  install: 'Install it with "npm install -g --allow-scripts=@anthropic-ai/claude-code @anthropic-ai/claude-code".',
  login: 'Run "claude auth login", or set ANTHROPIC_API_KEY.',
  keys: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'],
  reportsDollars: true,

  launch({ access, model, effort, systemPrompt, readable = [], scratch, extraArgs }) {
    const systemFlag = systemPrompt?.mode === 'replace' ? '--system-prompt-file' : '--append-system-prompt-file';
    return {
      args: [
        ...['--print', '--output-format=stream-json', '--verbose', '--include-partial-messages'],
        '--no-session-persistence',
        ...(access === 'write' ? WRITING : READING),
        ...readable.map((file) => `--add-dir=${dirname(file)}`),
        ...(model ? [`--model=${model}`] : []),
        ...unlessGiven('--effort', effort, extraArgs),
        ...(systemPrompt ? [systemFlag, scratch('system.md', systemPrompt.text)] : []),
      ],
      env: {
        // Set where Claude Code has started Ralph. Some versions then refuse to start.
        CLAUDECODE: undefined,
        // It would wait for such a task, a server too, and then take another turn whose reply replaces the claim.
        CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
      },
    };
  },

  onLine(line, call) {
    switch (line.type) {
      case 'stream_event':
        return line.parent_tool_use_id ? undefined : onStreamEvent(line.event, call);
      case 'assistant':
      case 'user':
        if (line.error === 'billing_error') call.status = 402;
        return line.message.content.forEach((block) => onBlock(block, call));
      case 'system': {
        if (line.subtype !== 'api_retry') return;
        const message = `${line.error.replaceAll('_', ' ')}${line.error_status ? ` (HTTP ${line.error_status})` : ''}`;
        return call.retrying({ message, status: line.error_status }, line.retry_delay_ms);
      }
      case 'rate_limit_event': {
        // On extra usage it is still served, so a later error has nothing to do with this reset.
        const { status, resetsAt, isUsingOverage } = line.rate_limit_info;
        call.resetsAt = status === 'rejected' && !isUsingOverage && resetsAt ? new Date(resetsAt * 1000) : undefined;
        return;
      }
      case 'result':
        return onResult(line, call);
    }
  },
};

/** Tokens are counted as they come, since a call that is cut short has no result. */
function onStreamEvent(event: StreamEvent, call: Call): void {
  if (event.type === 'message_start') {
    const { input_tokens = 0, cache_creation_input_tokens = 0, cache_read_input_tokens = 0 } = event.message.usage;
    const inputTokens = input_tokens + cache_creation_input_tokens + cache_read_input_tokens;
    call.begin();
    call.addUsage({ inputTokens, cachedTokens: cache_read_input_tokens });
  } else if (event.type === 'content_block_delta') {
    call.think(event.delta.thinking);
    call.say(event.delta.text);
  } else if (event.type === 'message_delta') {
    call.addUsage({ outputTokens: event.usage.output_tokens });
  }
}

function onBlock(block: Block, call: Call): void {
  if (block.type === 'tool_use') {
    call.useTool(block.name, block.input, block.id);
  } else if (block.type === 'tool_result') {
    const { content = '', is_error = false } = block;
    const output = typeof content === 'string' ? content : content.flatMap(({ text }) => text ?? []).join('\n');
    // A tool that a rule forbids outright is withheld, and so missing from `permission_denials`.
    if (is_error && output.startsWith('<tool_use_error>Error: No such tool'))
      call.deny(call.tools.get(block.tool_use_id));
    call.toolResult(output, is_error);
  }
}

function onResult(result: Result, call: Call): void {
  // Unlike `usage`, this includes subagents.
  const models = Object.values(result.modelUsage ?? {});
  call.setUsage(
    models.map(({ inputTokens = 0, cacheCreationInputTokens = 0, cacheReadInputTokens = 0, ...rest }) => ({
      inputTokens: inputTokens + cacheCreationInputTokens + cacheReadInputTokens,
      cachedTokens: cacheReadInputTokens,
      outputTokens: rest.outputTokens,
      costUsd: rest.costUSD,
    })),
  );
  for (const { tool_name } of result.permission_denials ?? []) call.deny(tool_name);

  // A failed request has the subtype "success" too.
  if (result.is_error || result.subtype !== 'success') {
    call.fail({
      message: result.result ?? result.errors?.join(' ') ?? result.subtype,
      status: result.api_error_status,
    });
  } else {
    call.conclude(result.result);
    call.finished = true;
  }
}
