import { halves, textOf, USAGE, type Wire } from './wire.js';

interface Body {
  systemInstruction?: { parts: unknown };
  tools?: { functionDeclarations?: { name: string }[] }[];
  contents: { role: string; parts: { functionResponse?: { response: Record<string, unknown> } }[] }[];
}

const STATUSES: Record<number, string> = {
  400: 'INVALID_ARGUMENT',
  401: 'UNAUTHENTICATED',
  404: 'NOT_FOUND',
  429: 'RESOURCE_EXHAUSTED',
};

/** Google's Gemini API. */
export const gemini: Wire = {
  path: /:streamGenerateContent$/,

  read({ systemInstruction, tools = [], contents }: Body, path) {
    const parts = contents.filter(({ role }) => role === 'user').flatMap((content) => content.parts);
    return {
      model: /models\/([^:]+)/.exec(path)?.[1] ?? '',
      system: textOf(systemInstruction?.parts),
      prompt: textOf(parts),
      tools: tools.flatMap(({ functionDeclarations = [] }) => functionDeclarations.map(({ name }) => name)),
      results: parts.flatMap(({ functionResponse: it }) => (it ? Object.values(it.response).join('\n') : [])),
    };
  },

  write({ reasoning, text, call }, model) {
    const parts = [
      ...(reasoning ? [{ text: reasoning, thought: true }] : []),
      ...halves(text).map((half) => ({ text: half })),
      ...(call ? [{ functionCall: { name: call.name, args: call.input } }] : []),
    ];
    const usageMetadata = {
      promptTokenCount: USAGE.input,
      cachedContentTokenCount: USAGE.cached,
      candidatesTokenCount: USAGE.output - USAGE.reasoning,
      thoughtsTokenCount: USAGE.reasoning,
      totalTokenCount: USAGE.input + USAGE.output,
    };
    return parts.map((part, index) => {
      const last = index === parts.length - 1;
      const candidate = { index: 0, content: { role: 'model', parts: [part] }, ...(last && { finishReason: 'STOP' }) };
      return { data: { candidates: [candidate], modelVersion: model, ...(last && { usageMetadata }) } };
    });
  },

  error: (code, message) => ({ error: { code, message, status: STATUSES[code] ?? 'INTERNAL' } }),
};
