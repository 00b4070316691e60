import { halves, textOf, typed, USAGE, type Turn, type Wire } from './wire.js';

interface Body {
  model: string;
  output_config?: { effort?: string };
  system?: unknown;
  tools?: { name: string }[];
  messages: { role: string; content: string | { type: string; content?: unknown }[] }[];
}

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  404: 'not_found_error',
  429: 'rate_limit_error',
};

/** Anthropic Messages. */
export const anthropic: Wire = {
  path: /\/v1\/messages$/,

  read({ model, output_config, system, tools = [], messages }: Body) {
    const contents = messages.filter(({ role }) => role === 'user').map(({ content }) => content);
    const blocks = contents.flatMap((content) => (typeof content === 'string' ? [] : content));
    return {
      model,
      effort: output_config?.effort,
      system: textOf(system),
      prompt: contents.map(textOf).join('\n'),
      tools: tools.map(({ name }) => name),
      results: blocks.filter(({ type }) => type === 'tool_result').map(({ content }) => textOf(content)),
    };
  },

  write(turn, model, id) {
    const usage = { input_tokens: USAGE.input - USAGE.cached, cache_read_input_tokens: USAGE.cached, output_tokens: 1 };
    return [
      typed('message_start', {
        message: { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [], usage },
      }),
      ...blocksOf(turn, id).flatMap(({ start, deltas }, index) => [
        typed('content_block_start', { index, content_block: start }),
        ...deltas.map((delta) => typed('content_block_delta', { index, delta })),
        typed('content_block_stop', { index }),
      ]),
      typed('message_delta', {
        delta: { stop_reason: turn.call ? 'tool_use' : 'end_turn' },
        usage: { output_tokens: USAGE.output },
      }),
      typed('message_stop'),
    ];
  },

  error: (status, message) => ({ type: 'error', error: { type: ERROR_TYPES[status] ?? 'api_error', message } }),
};

function blocksOf({ reasoning, text, call }: Turn, id: string): { start: object; deltas: object[] }[] {
  return [
    reasoning && {
      start: { type: 'thinking', thinking: '', signature: '' },
      deltas: [
        { type: 'thinking_delta', thinking: reasoning },
        { type: 'signature_delta', signature: id },
      ],
    },
    text && {
      start: { type: 'text', text: '' },
      deltas: halves(text).map((half) => ({ type: 'text_delta', text: half })),
    },
    call && {
      start: { type: 'tool_use', id: `toolu_${id}`, name: call.name, input: {} },
      deltas: [{ type: 'input_json_delta', partial_json: JSON.stringify(call.input) }],
    },
  ].flatMap((block) => block || []);
}
