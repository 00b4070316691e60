/** One request to the model, whatever the protocol. */
export interface Question {
  model: string;
  /** The reasoning effort, where the request names one. */
  effort?: string;
  system: string;
  /** All the text of the user's turns: Ralph's prompt, and what the agent program adds to it. */
  prompt: string;
  /** The names of the tools on offer. */
  tools: string[];
  /** What the tool calls of this conversation have returned, oldest first. */
  results: string[];
}

/** One turn of the model, in this order. Without a `call` it is the final message. */
export interface Turn {
  reasoning?: string;
  text?: string;
  call?: { name: string; input: object };
}

/** An HTTP error in place of a turn. */
export interface Refusal {
  status: number;
  headers?: Record<string, string>;
  /** Default: an error in the protocol's own shape. */
  body?: object;
}

/** What every turn is said to have used. `input` includes `cached`, and `output` includes `reasoning`. */
export const USAGE = { input: 1000, cached: 400, output: 50, reasoning: 10 };

/** One vendor's protocol. */
export interface Wire {
  path: RegExp;
  read(body: never, path: string): Question;
  /** The turn as server-sent events. `id` is unique to it. */
  write(turn: Turn, model: string, id: string): ServerEvent[];
  error(status: number, message: string): object;
}

export interface ServerEvent {
  event?: string;
  data: object | string;
}

/** The text of content that is a string or a list of parts. */
export function textOf(content: unknown): string {
  if (typeof content === 'string') return content;
  if (!Array.isArray(content)) return '';
  return content.flatMap((part: { text?: string }) => part.text ?? []).join('\n');
}

/** A text in two deltas, so that a reader has to join them. */
export function halves(text = ''): string[] {
  const middle = Math.ceil(text.length / 2);
  return [text.slice(0, middle), text.slice(middle)].filter((half) => half !== '');
}

/** An event that is named after its `type`. */
export function typed(type: string, fields: object = {}): ServerEvent {
  return { event: type, data: { type, ...fields } };
}
