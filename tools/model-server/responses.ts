import { chat } from './chat.js';
import { textOf, typed, USAGE, type Turn, type Wire } from './wire.js';

interface Body {
  model: string;
  reasoning?: { effort?: string };
  instructions?: string;
  tools?: { name?: string; type: string }[];
  input: { type?: string; role?: string; content?: unknown; output?: unknown }[];
}

/** OpenAI Responses. */
export const responses: Wire = {
  path: /\/responses$/,

  read({ model, reasoning, instructions = '', tools = [], input }: Body) {
    const from = (wanted: string): string[] =>
      input.filter(({ role }) => role === wanted).map(({ content }) => textOf(content));
    return {
      model,
      effort: reasoning?.effort,
      system: [instructions, ...from('developer')].join('\n'),
      prompt: from('user').join('\n'),
      tools: tools.map(({ name, type }) => name ?? type),
      results: input.filter(({ type }) => type?.endsWith('_call_output')).map(({ output }) => textOf(output)),
    };
  },

  write(turn, model, id) {
    const response = { id: `resp_${id}`, model };
    const output = itemsOf(turn, id);
    const usage = {
      input_tokens: USAGE.input,
      input_tokens_details: { cached_tokens: USAGE.cached },
      output_tokens: USAGE.output,
      output_tokens_details: { reasoning_tokens: USAGE.reasoning },
      total_tokens: USAGE.input + USAGE.output,
    };
    return [
      typed('response.created', { response }),
      ...output.map((item, index) => typed('response.output_item.done', { output_index: index, item })),
      typed('response.completed', { response: { ...response, status: 'completed', output, usage } }),
    ];
  },

  error: chat.error,
};

function itemsOf({ reasoning, text, call }: Turn, id: string): object[] {
  return [
    reasoning && { type: 'reasoning', id: `rs_${id}`, summary: [{ type: 'summary_text', text: reasoning }] },
    text && { type: 'message', id: `msg_${id}`, role: 'assistant', content: [{ type: 'output_text', text }] },
    call && { type: 'function_call', call_id: `call_${id}`, name: call.name, arguments: JSON.stringify(call.input) },
  ].flatMap((item) => item || []);
}
