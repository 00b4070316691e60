import type { AgentEvent, Usage } from '../events.js';
import type { Env, Launcher } from '../process/start.js';

/** Anything that can take a prompt and work in a folder. Each call has a fresh context. */
export interface Agent {
  name: string;
  /** What the replies count. A budget in a unit that is not reported is refused at the start. */
  reports?: { tokens: boolean; dollars: boolean };
  /** Resolves, also when the agent fails or `signal` aborts. No process outlives it. */
  call(request: AgentRequest): Promise<AgentReply>;
}

export interface AgentRequest {
  prompt: string;
  systemPrompt?: { text: string; mode: 'append' | 'replace' };
  access: 'write' | 'read';
  model?: string;
  /** How hard the model is to think. Absent, the agent's own setting holds. */
  effort?: 'low' | 'medium' | 'high';
  /** The workspace root. */
  cwd: string;
  /** Files beyond the workspace's own that the agent must be able to read. The prompt names each by this absolute path. */
  readable?: string[];
  /** The whole environment, with the `RALPH_*` variables of this call. */
  env: Env;
  signal: AbortSignal;
  /** Starts the agent's processes. Without one they are started directly. */
  launcher?: Launcher;
  onEvent(event: AgentEvent): void;
  /** Takes what the call has used so far, so that it counts even if Ralph is killed. */
  onUsage?(usage: Usage): void;
  /** Takes all that the program prints, for the transcript. It also counts as a sign of life. */
  onOutput(text: string): void;
}

export interface AgentReply {
  /** The final message alone: no echoed prompt, tool output or reasoning. */
  message: string;
  usage?: Usage;
  error?: AgentError;
  /** Tools that the agent asked for and was refused. */
  deniedTools?: string[];
}

export type AgentError =
  /** No retry can help: the login is refused, the account has no credit, or the program does not start. */
  | { reason: 'login' | 'billing' | 'start'; message: string; remedy: string }
  | { reason: 'rate-limit'; message: string; resetsAt?: Date }
  /** May pass by itself. */
  | { reason: 'fault'; message: string };
