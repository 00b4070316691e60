import { dirname, join } from 'node:path';
import { parseJson } from '../../text/json.js';
import type { Call } from '../call.js';
import { unlessGiven, type Program, type ProgramRequest } from '../program.js';
import { retryAfter } from '../failure.js';

type OutputLine =
  | { type: 'step_start' }
  | { type: 'text' | 'reasoning'; part: { text: string } }
  | { type: 'tool_use'; part: ToolUse }
  | { type: 'step_finish'; part: { reason: string; cost: number; tokens: Tokens } }
  | { type: 'error'; error: { name: string; data?: ErrorData } };

interface ToolUse {
  tool: string;
  state: { status: string; input: unknown; output?: string; error?: string; metadata?: { exit?: number } };
}

interface Tokens {
  input: number;
  output: number;
  reasoning: number;
  cache: { read: number; write: number };
}

interface ErrorData {
  message?: string;
  statusCode?: number;
  responseHeaders?: Record<string, string>;
}

interface Config {
  instructions?: string[];
  agent?: object;
}

/** OpenCode's own words for a refused call. A tool that a rule forbids outright is unavailable. */
const DENIAL = /^(The user has specified a rule|The user rejected permission|Model tried to call unavailable tool)/;
const UNKNOWN_MODEL = /^timestamp=\S+ level=ERROR \S+ message=failed \S+ error="\w*ModelNotFoundError: ([^"]*)/;
const FAILED_REQUEST =
  /^timestamp=\S+ level=ERROR \S+ message="stream error" .* small=false .*mode=(?:primary|all) error\S*="(.*)"/;

export const opencode: Program<OutputLine> = {
  name: 'opencode',
  install: 'Install it with "npm install -g --allow-scripts=opencode-ai opencode-ai".',
  login: 'Run "opencode auth login", or set the API key of your provider.',
  reportsDollars: true,

  launch(request) {
    const { access, model, systemPrompt } = request;
    const ownAgent = access === 'read' || systemPrompt?.mode === 'replace';
    return {
      args: [
        ...['run', '--format=json', '--thinking', '--title=ralph'],
        // Only its log shows that it is retrying a request.
        ...['--print-logs', '--log-level=ERROR'],
        ...(access === 'write' ? ['--auto'] : []),
        ...(ownAgent ? ['--agent=ralph'] : []),
        ...(model ? [`--model=${model}`] : []),
        ...unlessGiven('--variant', request.effort, request.extraArgs),
      ],
      env: ownAgent || systemPrompt ? { OPENCODE_CONFIG_CONTENT: JSON.stringify(configFor(request)) } : {},
    };
  },

  onLine(line, call) {
    switch (line.type) {
      case 'step_start':
        call.finished = false;
        return call.begin();
      case 'text':
        return call.say(`${line.part.text.trimEnd()}\n`);
      case 'reasoning':
        return call.think(`${line.part.text.trimEnd()}\n`);
      case 'tool_use':
        return onToolUse(line.part, call);
      case 'step_finish': {
        const { input, output, reasoning, cache } = line.part.tokens;
        call.finished = line.part.reason !== 'tool-calls' && line.part.reason !== 'error';
        return call.addUsage({
          inputTokens: input + cache.read + cache.write,
          cachedTokens: cache.read,
          outputTokens: output + reasoning,
          costUsd: line.part.cost,
        });
      }
      case 'error': {
        const { name, data = {} } = line.error;
        const status = name === 'ProviderAuthError' ? 401 : data.statusCode;
        const resetsAt = retryAfter(data.responseHeaders?.['retry-after']);
        return call.fail({ message: data.message ?? name, status, resetsAt });
      }
    }
  },

  onLog(line, call) {
    const unknown = UNKNOWN_MODEL.exec(line)?.[1];
    if (unknown) return call.abandon({ message: unknown, status: 404 });
    const failed = FAILED_REQUEST.exec(line);
    if (!failed?.[1]) return;
    call.retrying({ message: failed[1].replace(/^\w+Error: /, '') });
    // It sits out a Retry-After of any length, and never says how long that is.
    call.limitSilence();
  },
};

/** The rules go on an agent of Ralph's own, where no rule in the user's configuration can outrank them. */
function configFor({ access, systemPrompt, env, readable = [], scratch }: ProgramRequest): Config {
  const config = parseJson(env.OPENCODE_CONFIG_CONTENT || '{}', 'OPENCODE_CONFIG_CONTENT') as Config;
  const file = systemPrompt && scratch('system.md', systemPrompt.text);
  const reading = {
    '*': 'deny',
    read: { '*': 'allow', '*.env': 'deny', '*.env.*': 'deny' },
    grep: 'allow',
    glob: 'allow',
    external_directory: Object.fromEntries(readable.map((file) => [join(dirname(file), '*'), 'allow'])),
  };
  const ralph = {
    mode: 'primary',
    ...(access === 'read' && { permission: reading }),
    ...(systemPrompt?.mode === 'replace' && { prompt: `{file:${file}}` }),
  };
  const appended = file && systemPrompt.mode === 'append' ? [file] : [];
  return { ...config, agent: { ...config.agent, ralph }, instructions: [...(config.instructions ?? []), ...appended] };
}

function onToolUse({ tool, state }: ToolUse, call: Call): void {
  if (DENIAL.test(state.error ?? '')) call.deny(tool);
  call.useTool(tool, state.input);
  call.toolResult(state.output ?? state.error, state.status === 'error' || Boolean(state.metadata?.exit));
}
