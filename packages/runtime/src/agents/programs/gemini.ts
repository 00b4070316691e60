import { dirname } from 'node:path';
import { TAG_VARIABLE } from '../../process/end.js';
import type { Env } from '../../process/start.js';
import type { Call } from '../call.js';
import { promptWithSystem } from '../command.js';
import type { Program } from '../program.js';

type OutputLine =
  | { type: 'message'; role: string; content: string }
  | { type: 'tool_use'; tool_id: string; tool_name: string; parameters: unknown }
  | { type: 'tool_result'; tool_id: string; status: string; output?: string; error?: Failure }
  | { type: 'result'; status: string; error?: Failure; stats?: Stats };

interface Failure {
  type: string;
  message: string;
}

interface Stats {
  total_tokens: number;
  input_tokens: number;
  cached: number;
}

/** Its plan mode is not read-only: the model can leave it unasked. */
const READING_POLICY = `
[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
toolName = ["read_file", "grep_search", "glob", "list_directory"]
decision = "allow"
priority = 950
`;

/** What Gemini reads to reach its model. */
const ITS_OWN = /^(GEMINI|GOOGLE|CLOUD_SDK)_/;
/** What a shell needs, what makes the agent's Nx runs the same as Ralph's, and what marks its processes as the run's. */
const NEEDED = [
  /^(PATH|HOME|USER|LOGNAME|SHELL|LANG|LC_\w+|TERM|TE?MP(DIR)?|XDG_\w+|SSL_CERT_\w+|(HTTPS?|ALL|NO)_PROXY)$/i,
  /^(SYSTEM(ROOT|DRIVE)|COMSPEC|PATHEXT|WINDIR|USERPROFILE|(LOCAL)?APPDATA)$/i,
  new RegExp(`^(${TAG_VARIABLE}|CI|PYTHONDONTWRITEBYTECODE|(NX|RALPH|AGENT_RALPH|NODE|GIT)_\\w+)$`),
];
const SECRET = /TOKEN|SECRET|PASSW|_KEY$|CREDENTIAL|WEBHOOK/;

const DENIALS = ['policy_violation', 'tool_not_registered'];

export const gemini: Program<OutputLine> = {
  name: 'gemini',
  install: 'Install it with "npm install -g @google/gemini-cli".',
  login: 'Run "gemini" and sign in, or set GEMINI_API_KEY.',
  keys: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
  reportsDollars: false,

  launch(request) {
    const { access, model, systemPrompt, env, readable = [], scratch } = request;
    const isOnGitHub = Boolean(env.GITHUB_SHA) || env.SURFACE === 'Github';
    const replace = systemPrompt?.mode === 'replace';
    return {
      args: [
        ...['--output-format=stream-json', '--skip-trust'],
        access === 'write' ? '--approval-mode=yolo' : `--policy=${scratch('read.toml', READING_POLICY)}`,
        ...readable.map((file) => `--include-directories=${dirname(file)}`),
        ...(model ? [`--model=${model}`] : []),
      ],
      env: {
        ...(replace && { GEMINI_SYSTEM_MD: scratch('system.md', systemPrompt.text) }),
        ...(isOnGitHub && unlisted(env)),
      },
      input: withoutFileReferences(replace ? request.prompt : promptWithSystem(request)),
    };
  },

  onLine(line, call) {
    switch (line.type) {
      case 'message':
        return line.role === 'assistant' ? call.say(line.content) : undefined;
      case 'tool_use':
        return call.useTool(line.tool_name, line.parameters, line.tool_id);
      case 'tool_result':
        if (DENIALS.includes(line.error?.type ?? '')) call.deny(call.tools.get(line.tool_id));
        call.begin();
        return call.toolResult(line.output ?? line.error?.message, line.status !== 'success');
      case 'result':
        if (line.stats?.total_tokens) countTokens(line.stats, call);
        if (line.status === 'success') call.finished = true;
        else call.fail({ message: line.error?.message ?? 'The turn failed.' });
    }
  },

  onLog(line, call) {
    const status = /^Attempt \d+ failed with status (\d+)/.exec(line)?.[1];
    if (status) call.retrying({ message: `A request failed with HTTP ${status}.` });
    const unknown = /^Error when talking to Gemini API .* ModelNotFoundError: (.*)/.exec(line)?.[1];
    if (unknown) call.abandon({ message: unknown, status: 404 });
  },

  /** Its errors have no status, but it exits with that status modulo 256. */
  onExit({ code }, call) {
    call.status = [401, 403, 404, 429].find((status) => status % 256 === code);
  },
};

/**
 * On GitHub, Gemini keeps the job's secrets from its shell with a list of variables that lacks Nx's and Ralph's, and
 * that no flag extends. So Ralph applies a list of its own, and Gemini is not told where it runs.
 */
function unlisted(env: Env): Record<string, undefined> {
  const isKept = (name: string): boolean =>
    ITS_OWN.test(name) || (NEEDED.some((pattern) => pattern.test(name)) && !SECRET.test(name));
  return Object.fromEntries(Object.keys(env).flatMap((name) => (isKept(name) ? [] : [[name, undefined]])));
}

/** Gemini puts a file in the place of `@name`, even where `name` only resembles a path, unless the `@` is escaped. */
function withoutFileReferences(prompt: string): string {
  const escaped = prompt.replace(/(?<!\\)@/g, '\\@');
  return escaped === prompt ? prompt : `Below, \\@ stands for a plain at sign.\n\n${escaped}`;
}

/** Its `output_tokens` leave out reasoning. */
function countTokens({ total_tokens, input_tokens, cached }: Stats, call: Call): void {
  call.setUsage([{ inputTokens: input_tokens, cachedTokens: cached, outputTokens: total_tokens - input_tokens }]);
}
