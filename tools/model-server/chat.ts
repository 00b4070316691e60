import { halves, textOf, USAGE, type ServerEvent, type Wire } from './wire.js';

interface Body {
  model: string;
  reasoning_effort?: string;
  tools?: { function?: { name: string } }[];
  messages: { role: string; content: unknown }[];
}

const ERROR_CODES: Record<number, string> = { 401: 'invalid_api_key', 429: 'rate_limit_exceeded' };

/** OpenAI Chat Completions. */
export const chat: Wire = {
  path: /\/chat\/completions$/,

  read({ model, reasoning_effort, tools = [], messages }: Body) {
    const from = (...roles: string[]): string[] =>
      messages.filter(({ role }) => roles.includes(role)).map(({ content }) => textOf(content));
    return {
      model,
      effort: reasoning_effort,
      system: from('system', 'developer').join('\n'),
      prompt: from('user').join('\n'),
      tools: tools.flatMap((tool) => tool.function?.name ?? []),
      results: from('tool'),
    };
  },

  write({ reasoning, text, call }, model, id) {
    const chunk = (fields: object): ServerEvent => ({
      data: { id: `chatcmpl-${id}`, object: 'chat.completion.chunk', created: 0, model, ...fields },
    });
    const invocation = call && { name: call.name, arguments: JSON.stringify(call.input) };
    const deltas = [
      { role: 'assistant' },
      ...(reasoning ? [{ reasoning_content: reasoning }] : []),
      ...halves(text).map((content) => ({ content })),
      ...(call ? [{ tool_calls: [{ index: 0, id: `call_${id}`, type: 'function', function: invocation }] }] : []),
    ];
    const usage = {
      prompt_tokens: USAGE.input,
      prompt_tokens_details: { cached_tokens: USAGE.cached },
      completion_tokens: USAGE.output,
      completion_tokens_details: { reasoning_tokens: USAGE.reasoning },
      total_tokens: USAGE.input + USAGE.output,
    };
    return [
      ...deltas.map((delta) => chunk({ choices: [{ index: 0, delta, finish_reason: null }] })),
      chunk({ choices: [{ index: 0, delta: {}, finish_reason: call ? 'tool_calls' : 'stop' }], usage }),
      { data: '[DONE]' },
    ];
  },

  error: (status, message) => ({
    error: { message, type: status < 500 ? 'invalid_request_error' : 'server_error', code: ERROR_CODES[status] },
  }),
};
