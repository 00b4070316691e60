import { dirname } from 'node:path';
import { readIfPresent } from '../../text/files.js';
import { unlessGiven, type Program } from '../program.js';

/** `agentId` marks the events of a subagent. */
type OutputLine = { agentId?: string } & (
  | { type: 'assistant.turn_start' }
  | { type: 'assistant.message_delta' | 'assistant.reasoning_delta'; data: { deltaContent: string } }
  | { type: 'assistant.message'; data: { content: string } }
  | { type: 'tool.execution_start'; data: { toolCallId: string; toolName: string; arguments: unknown } }
  | { type: 'tool.execution_complete'; data: ToolEnd }
  | { type: 'model.call_failure'; data: { statusCode?: number; errorMessage?: string } }
  | { type: 'session.error'; data: { errorType: string; statusCode?: number; message: string } }
  | { type: 'result'; exitCode: number }
);

interface ToolEnd {
  toolCallId: string;
  success: boolean;
  result?: { content: string };
  error?: { code?: string; message: string };
  shellExecution?: { exitCode: number };
}

interface UsageFile {
  modelMetrics: Record<string, { usage: { inputTokens: number; cacheReadTokens: number; outputTokens: number } }>;
}

const WRITING = ['--allow-all-tools'];
const READING = ['--available-tools=view,grep,glob', '--deny-tool=write', '--deny-tool=shell'];
const DENIALS = ['denied', 'rejected'];
const WITHHELD = /^Tool '\S+' does not exist/;
const STATUSES: Record<string, number> = { authentication: 401, authorization: 403, quota: 402, rate_limit: 429 };

export const copilot: Program<OutputLine> = {
  name: 'copilot',
  install: 'Install it with "npm install -g @github/copilot".',
  login: 'Run "copilot login", or set COPILOT_GITHUB_TOKEN.',
  keys: ['COPILOT_GITHUB_TOKEN', 'COPILOT_PROVIDER_API_KEY', 'GH_TOKEN', 'GITHUB_TOKEN'],
  reportsDollars: false,

  launch({ access, model, effort, systemPrompt, env, readable = [], scratch, extraArgs }) {
    // Copilot's own system prompt cannot be replaced. It takes in the instruction files of these folders.
    const ours = systemPrompt && dirname(scratch('ralph.instructions.md', systemPrompt.text));
    const folders = [env.COPILOT_CUSTOM_INSTRUCTIONS_DIRS, ours].filter(Boolean).join(',');
    return {
      args: [
        ...['--output-format=json', '--no-ask-user', `--usage-output-file=${scratch('usage.json')}`],
        ...(access === 'write' ? WRITING : READING),
        ...readable.map((file) => `--add-dir=${dirname(file)}`),
        ...(model ? [`--model=${model}`] : []),
        ...unlessGiven('--reasoning-effort', effort, extraArgs),
      ],
      env: ours ? { COPILOT_CUSTOM_INSTRUCTIONS_DIRS: folders } : {},
    };
  },

  onLine(line, call) {
    if (line.agentId && line.type.startsWith('assistant.')) return;
    switch (line.type) {
      case 'assistant.turn_start':
        return call.begin();
      case 'assistant.reasoning_delta':
        return call.think(line.data.deltaContent);
      case 'assistant.message_delta':
        return call.say(line.data.deltaContent);
      case 'assistant.message':
        return call.conclude(line.data.content);
      case 'tool.execution_start':
        return call.useTool(line.data.toolName, line.data.arguments, line.data.toolCallId);
      case 'tool.execution_complete': {
        const { toolCallId, success, result, error, shellExecution } = line.data;
        if (DENIALS.includes(error?.code ?? '') || WITHHELD.test(error?.message ?? ''))
          call.deny(call.tools.get(toolCallId));
        return call.toolResult(result?.content ?? error?.message, !success || Boolean(shellExecution?.exitCode));
      }
      case 'model.call_failure':
        return call.retrying({ message: line.data.errorMessage ?? 'A request failed.', status: line.data.statusCode });
      case 'session.error':
        return call.fail({ message: line.data.message, status: line.data.statusCode ?? STATUSES[line.data.errorType] });
      case 'result':
        call.finished = line.exitCode === 0;
    }
  },

  /** Tokens are in no event. Copilot writes them to a file, also when it is asked to end. */
  onExit(_exit, call, { scratch }) {
    const file = readIfPresent(scratch('usage.json'));
    if (!file) return;
    const models = Object.values((JSON.parse(file.toString()) as UsageFile).modelMetrics);
    call.setUsage(models.map(({ usage }) => ({ ...usage, cachedTokens: usage.cacheReadTokens })));
  },
};
