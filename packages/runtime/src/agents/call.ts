import { addUsage, type AgentEvent, type Usage } from '../events.js';
import { Excerpt } from '../process/excerpt.js';
import { isRecord } from '../text/json.js';
import { clip } from '../text/words.js';
import type { AgentError, AgentReply, AgentRequest } from './agent.js';
import { Tail } from './tail.js';
import { classify, type AgentIdentity, type ReportedFailure } from './failure.js';

/** A program may sit out this much of a rate limit, and so keep its context. A longer wait is the loop's. */
const PATIENCE_MS = 60_000;

/** Events carry this much of a tool's input and output. The transcript has all of it. */
const TOOL_TEXT_LIMIT = 4096;
const TELLING_INPUTS = ['command', 'pattern', 'file_path', 'filePath', 'path', 'url', 'query'];

/** One call of an agent, as its adapter tells it: passes the events on, and gathers the reply. */
export class Call {
  /** The program has said that it ended well. */
  finished = false;
  /** A reset time that the program has announced, for a rate limit that it may report later. */
  resetsAt?: Date;
  /** The HTTP status of the program's failure, where it gives that apart from the failure. */
  status?: number;
  /** Tool names by the program's id for each use. */
  readonly tools = new Map<string, string>();

  readonly #stop = new AbortController();
  readonly #message = new Tail();
  readonly #denied = new Set<string>();
  #usage?: Usage;
  #failure?: ReportedFailure;
  /** What the program is retrying. */
  #pending?: { error: AgentError; since: number };
  #patience?: ReturnType<typeof setTimeout>;

  constructor(
    private readonly identity: AgentIdentity,
    private readonly request: Pick<AgentRequest, 'onEvent' | 'onUsage'>,
  ) {}

  /** Aborts when the program should be ended, because its retries cannot help. */
  get hopeless(): AbortSignal {
    return this.#stop.signal;
  }

  /** The model has begun a message. What it said before is not its final one. */
  begin(): void {
    this.#message.clear();
    this.#recover();
  }

  say(text: string | undefined): void {
    if (typeof text !== 'string' || text === '') return;
    this.#message.add(text);
    this.#emit({ type: 'agent_text', text });
  }

  think(text: string | undefined): void {
    if (typeof text === 'string' && text !== '') this.#emit({ type: 'agent_reasoning', text });
  }

  /** The whole of the latest message. It is shown unless it has arrived in pieces already. */
  conclude(text: string | undefined): void {
    const shown = this.#message.toString() !== '';
    this.#message.clear();
    if (shown && typeof text === 'string') this.#message.add(text);
    else this.say(text);
  }

  useTool(tool: string, input: unknown, id?: string): void {
    if (id !== undefined) this.tools.set(id, tool);
    this.#message.clear();
    this.#emit({ type: 'agent_tool_call', tool: describe(tool), input: clip(describeInput(input), TOOL_TEXT_LIMIT) });
  }

  toolResult(output: unknown, failed: boolean): void {
    const excerpt = new Excerpt(TOOL_TEXT_LIMIT);
    excerpt.add(describe(output));
    this.#emit({ type: 'agent_tool_result', output: excerpt.toString(), failed });
  }

  deny(tool: string | undefined): void {
    this.#denied.add(typeof tool === 'string' ? tool : 'a tool');
  }

  addUsage(usage: Partial<Usage>): void {
    const figure = (value: unknown): number => (Number.isFinite(value) ? Math.max(0, Number(value)) : 0);
    this.#usage = addUsage(this.#usage, {
      inputTokens: figure(usage.inputTokens),
      cachedTokens: figure(usage.cachedTokens),
      outputTokens: figure(usage.outputTokens),
      ...(usage.costUsd !== undefined && { costUsd: figure(usage.costUsd) }),
    });
    if (this.#usage) this.request.onUsage?.(this.#usage);
  }

  /** Puts the program's totals in place of what was counted on the way. */
  setUsage(totals: Partial<Usage>[]): void {
    if (totals.length > 0) this.#usage = undefined;
    for (const total of totals) this.addUsage(total);
  }

  /** The program has given up. */
  fail(failure: ReportedFailure): void {
    this.finished = false;
    this.#failure = failure;
  }

  /** Ends the call now, with this error whatever the program may say next. */
  abandon(failure: ReportedFailure): void {
    this.#stop.abort(this.#classify(failure));
  }

  /** The program will try again, after `delayMs` if it says so. Ends the call where that cannot help soon. */
  retrying(failure: ReportedFailure, delayMs?: number): void {
    const resetsAt = delayMs === undefined ? undefined : new Date(Date.now() + delayMs);
    const error = this.#classify({ resetsAt, ...failure });
    const since = this.#pending?.error.reason === error.reason ? this.#pending.since : undefined;
    this.#recover();
    this.#pending = { error, since: since ?? Date.now() };

    // Programs renew an expired token after one refusal, so it is the second that shows a bad login.
    if (error.reason === 'login' && since !== undefined) this.#stop.abort(error);
    if (error.reason === 'billing') this.#stop.abort(error);
    if (error.reason !== 'rate-limit') return;
    const waited = (error.resetsAt?.getTime() ?? Date.now()) - this.#pending.since;
    if (waited > PATIENCE_MS) this.#stop.abort(error);
  }

  /** Ends the call if the program is retrying a rate limit, and then stays silent for too long. */
  limitSilence(): void {
    const error = this.#pending?.error;
    if (error?.reason === 'rate-limit') this.#patience = setTimeout(() => this.#stop.abort(error), PATIENCE_MS);
  }

  /** Ends the call. `otherwise` is the error, if any, when the program has named none. */
  close(otherwise?: AgentError): AgentReply {
    const failure = this.#failure && { ...this.#failure, status: this.status ?? this.#failure.status };
    const named = failure ? this.#classify(failure) : this.#pending?.error;
    const cause = this.hopeless.reason as AgentError | undefined;
    const error = cause ?? (this.finished ? otherwise : (named ?? otherwise));
    this.#recover();
    return {
      message: this.#message.toString(),
      ...(this.#usage && { usage: this.#usage }),
      ...(error && { error }),
      ...(this.#denied.size > 0 && { deniedTools: [...this.#denied] }),
    };
  }

  #classify(failure: ReportedFailure): AgentError {
    const resetsAt = [this.resetsAt, failure.resetsAt].find((time) => time && !Number.isNaN(time.getTime()));
    return classify({ ...failure, message: describe(failure.message), resetsAt }, this.identity);
  }

  #emit(event: AgentEvent): void {
    this.#recover();
    this.request.onEvent(event);
  }

  #recover(): void {
    clearTimeout(this.#patience);
    this.#pending = undefined;
  }
}

/** A tool's command or path, where its input has one. */
function describeInput(input: unknown): string {
  const telling = isRecord(input) ? TELLING_INPUTS.map((key) => input[key]) : [];
  return telling.find((value) => typeof value === 'string') ?? describe(input);
}

function describe(value: unknown): string {
  return typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
}
