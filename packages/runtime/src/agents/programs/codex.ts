import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { system } from '../../system/current.js';
import type { Call } from '../call.js';
import { promptWithSystem } from '../command.js';
import type { Program, ProgramRequest } from '../program.js';

type OutputLine =
  | { type: 'item.started' | 'item.completed'; item: Item }
  | { type: 'turn.completed'; usage: { input_tokens: number; cached_input_tokens: number; output_tokens: number } }
  | { type: 'turn.failed'; error: { message: string } }
  | { type: 'error'; message: string };

type Item = { id: string; status?: string } & (
  | { type: 'agent_message' | 'reasoning'; text: string }
  | { type: 'command_execution'; command: string; aggregated_output: string }
  | { type: 'file_change'; changes: { path: string }[] }
  | { type: 'mcp_tool_call'; tool: string; arguments: unknown; result?: unknown; error?: unknown }
  | { type: 'web_search'; query: string }
);

/** Only its log says how long it means to wait before a retry, and that the sandbox has refused a command. */
const LOGGED = 'codex_core::responses_retry=warn,codex_sandboxing::violation=warn';

export const codex: Program<OutputLine> = {
  name: 'codex',
  install: 'Install it with "npm install -g @openai/codex".',
  login: 'Run "codex login", or set CODEX_API_KEY.',
  keys: ['CODEX_API_KEY', 'OPENAI_API_KEY'],
  reportsDollars: false,

  launch(request) {
    const instructions = instructionsFor(request);
    // Codex refuses a second --sandbox, so the user's stands alone.
    const ownSandbox = request.extraArgs.some((arg) =>
      /^(-s|--sandbox|--dangerously-bypass-approvals|--yolo)/.test(arg),
    );
    // Its sandbox cannot start inside Ralph's, which then does the same job.
    const isConfined = request.launcher?.sandbox !== undefined;
    const writes = request.access === 'write' && !isConfined;
    const mode = isConfined ? 'danger-full-access' : writes ? 'workspace-write' : 'read-only';
    const settings = {
      // Without this its sandbox denies local sockets and pipes too, and Nx cannot run.
      ...(writes && { 'sandbox_workspace_write.network_access': true }),
      ...(request.effort && { model_reasoning_effort: request.effort }),
      ...instructions,
    };
    if (writes) request.afterCall(watchMountPoints([request.cwd, '/tmp', request.env.TMPDIR || '/tmp']));
    return {
      args: [
        ...['--ask-for-approval=never', 'exec', '--json', '--ephemeral', '--skip-git-repo-check'],
        '--disable=unbounded_connection_retries',
        ...(ownSandbox ? [] : [`--sandbox=${mode}`]),
        ...profileWith(settings, request),
        ...(request.model ? [`--model=${request.model}`] : []),
      ],
      env: { RUST_LOG: `${request.env.RUST_LOG ?? 'error'},${LOGGED}` },
      input: instructions ? request.prompt : promptWithSystem(request),
    };
  },

  onLine(line, call) {
    switch (line.type) {
      case 'item.started':
      case 'item.completed':
        return onItem(line.item, line.type === 'item.completed', call);
      case 'turn.completed': {
        const { input_tokens, cached_input_tokens, output_tokens } = line.usage;
        call.setUsage([{ inputTokens: input_tokens, cachedTokens: cached_input_tokens, outputTokens: output_tokens }]);
        call.finished = true;
        return;
      }
      case 'turn.failed': {
        const { message } = line.error;
        const status = message.startsWith('Missing environment variable') ? 401 : undefined;
        return call.fail({ message, status, resetsAt: resetTimeIn(message) });
      }
      case 'error': {
        // Other errors are warnings, or come again in `turn.failed`. A 429 is read from the log, with its delay.
        const message = /^Reconnecting\.\.\. \S+ \((unexpected status 40[13].*)\)$/s.exec(line.message)?.[1];
        return message ? call.retrying({ message }) : undefined;
      }
    }
  },

  onLog(line, call) {
    if (/^\S+ +WARN .*codex_sandboxing::violation: /.test(line)) call.deny('shell');
    const retry = /^\S+ +WARN .*codex_core::responses_retry: .* delay=([\d.]+)(m?s) .*http_status_code=429/.exec(line);
    if (!retry) return;
    call.retrying({ message: 'Too Many Requests (HTTP 429)' }, Number(retry[1]) * (retry[2] === 's' ? 1000 : 1));
  },
};

function instructionsFor({ systemPrompt, scratch }: ProgramRequest): Record<string, string> | undefined {
  if (systemPrompt?.mode === 'replace') return { model_instructions_file: scratch('system.md', systemPrompt.text) };
  const fits = systemPrompt && systemPrompt.text.length <= system.longestArgument;
  return fits ? { developer_instructions: systemPrompt.text } : undefined;
}

function onItem(item: Item, completed: boolean, call: Call): void {
  const onTool = (name: string, input: unknown, output?: unknown): void => {
    if (!call.tools.has(item.id)) call.useTool(name, input, item.id);
    if (item.status === 'declined') call.deny(name);
    if (completed) call.toolResult(output, item.status === 'failed' || item.status === 'declined');
  };
  switch (item.type) {
    case 'agent_message':
      if (!completed) return;
      call.begin();
      return call.say(`${item.text.trimEnd()}\n`);
    case 'reasoning':
      return completed ? call.think(`${item.text.trimEnd()}\n`) : undefined;
    case 'command_execution':
      return onTool('shell', item.command, item.aggregated_output);
    case 'file_change':
      return onTool('edit', item.changes.map(({ path }) => path).join(', '));
    case 'mcp_tool_call':
      return onTool(item.tool, item.arguments, item.error ?? item.result);
    case 'web_search':
      return onTool('web_search', item.query);
  }
}

/** Reads "try again at 9:35 AM", which is today, or "at Dec 28th, 2026 9:35 AM". Both are in local time. */
export function resetTimeIn(message: string, now = new Date()): Date | undefined {
  const [, day, time] = /try again at (\w+ \d+\w\w, \d{4} )?(\d+:\d\d [AP]M)/i.exec(message) ?? [];
  if (time === undefined) return undefined;
  // The seconds are left out, so only the end of that minute is safe.
  return new Date(Date.parse(`${day?.replace(/(?<=\d)[a-z]{2},/, ',') ?? now.toDateString()} ${time}`) + 60_000);
}

const PROTECTED = ['.git', '.agents', '.aws', '.codex'];

/**
 * To keep these names read-only in each writable folder, Codex's sandbox on Linux makes the missing
 * ones, and leaves them behind when it is ended during a command. Returns what removes them again.
 */
function watchMountPoints(writable: readonly string[]): () => void {
  const paths = writable.flatMap((folder) => PROTECTED.map((name) => join(folder, name)));
  const missing = paths.filter((path) => !existsSync(path));
  return () => {
    for (const path of missing) {
      try {
        rmdirSync(path);
      } catch {
        // It was never made, or it holds something and so is not a mount point.
      }
    }
  };
}

/** Hands Codex the settings that have no flag, as a profile that lasts for one call. It reads profiles only in its home. */
function profileWith(settings: object, { env, extraArgs, afterCall }: ProgramRequest): string[] {
  const lines = Object.entries(settings).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
  if (lines.length === 0) return [];
  // Codex takes only one profile, so beside the user's own there is only the deprecated flag.
  if (extraArgs.some((arg) => /^(-p|--profile)/.test(arg))) return lines.map((line) => `--config=${line}`);

  const home = env.CODEX_HOME || join(env.HOME || homedir(), '.codex');
  const name = `ralph-${randomUUID()}`;
  const file = join(home, `${name}.config.toml`);
  mkdirSync(home, { recursive: true });
  writeFileSync(file, lines.join('\n'), { mode: 0o600 });
  afterCall(() => rmSync(file, { force: true }));
  return [`--profile=${name}`];
}
