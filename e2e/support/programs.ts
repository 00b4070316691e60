import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { folderWith, writeFiles, type Files } from '../../tools/fixtures/folder.js';
import type { Turn } from '../../tools/model-server/wire.js';
import { cached } from './install.js';

export type ProgramName = 'claude' | 'codex' | 'copilot' | 'opencode' | 'gemini';
type Call = NonNullable<Turn['call']>;

/** What it takes to run one agent program against the scripted model, and nothing beyond it. */
export interface Setup {
  model: string;
  env(url: string): Record<string, string>;
  /** Files in its HOME. */
  home?(url: string): Files;
  /** Calls of the program's own tools. Paths are absolute. */
  shell(command: string): Call;
  read(path: string): Call;
  write(path: string, content: string): Call;
  /** The call that waits on, where a tool's result says that its command is still running. */
  waitOn?(result: string): Call | undefined;
}

const KEY = 'an-invented-key';
const on = (...names: string[]) => Object.fromEntries(names.map((name) => [name, '1']));

export const SETUPS: Record<ProgramName, Setup> = {
  claude: {
    model: 'claude-sonnet-4-6',
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: KEY,
      ...on('CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC', 'DISABLE_TELEMETRY'),
      ...on('DISABLE_ERROR_REPORTING', 'DISABLE_AUTOUPDATER'),
    }),
    shell: (command) => ({ name: 'Bash', input: { command, timeout: 600_000 } }),
    read: (file_path) => ({ name: 'Read', input: { file_path } }),
    write: (file_path, content) => ({ name: 'Write', input: { file_path, content } }),
  },

  codex: {
    model: 'scripted',
    env: () => ({ SCRIPTED_KEY: KEY }),
    home: (url) => ({
      '.codex/config.toml': `
        model_provider = "scripted"
        check_for_update_on_startup = false
        web_search = "disabled"
        analytics.enabled = false
        feedback.enabled = false
        otel = { exporter = "none", trace_exporter = "none", metrics_exporter = "none" }
        [features]
        plugins = false
        remote_plugin = false
        apps = false
        api_key_model_discovery = false
        daemon_updates = false
        [model_providers.scripted]
        name = "scripted"
        base_url = "${url}/v1"
        env_key = "SCRIPTED_KEY"
        wire_api = "responses"`,
    }),
    shell: (cmd) => ({ name: 'exec_command', input: { cmd, login: false, yield_time_ms: 30_000 } }),
    read: (path) => SETUPS.codex.shell(`cat '${path}'`),
    write: (path, content) => SETUPS.codex.shell(`printf %s '${content}' > '${path}'`),
    waitOn(result) {
      const session = /^Process running with session ID (\d+)/m.exec(result)?.[1];
      return session
        ? { name: 'write_stdin', input: { session_id: Number(session), yield_time_ms: 30_000 } }
        : undefined;
    },
  },

  copilot: {
    model: 'scripted',
    env: (url) => ({
      COPILOT_OFFLINE: 'true',
      COPILOT_AUTO_UPDATE: 'false',
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: KEY,
      COPILOT_MODEL: 'scripted',
      XDG_CACHE_HOME: cacheForCopilot(),
    }),
    shell: (command) => ({ name: 'bash', input: { command, description: 'Run it', initial_wait: 300 } }),
    read: (path) => ({ name: 'view', input: { path, view_range: [1, 100] } }),
    write: (path, file_text) => ({ name: 'create', input: { path, file_text } }),
  },

  opencode: {
    model: 'scripted/scripted',
    env: (url) => ({
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        autoupdate: false,
        share: 'disabled',
        model: 'scripted/scripted',
        enabled_providers: ['scripted'],
        provider: {
          scripted: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${url}/v1`, apiKey: KEY },
            models: {
              scripted: {
                cost: { input: 3, output: 15, cache_read: 0.3 },
                variants: { low: { reasoningEffort: 'low' } },
              },
            },
          },
        },
      }),
      ...on('OPENCODE_DISABLE_AUTOUPDATE', 'OPENCODE_DISABLE_MODELS_FETCH'),
      ...on('OPENCODE_DISABLE_LSP_DOWNLOAD', 'OPENCODE_DISABLE_DEFAULT_PLUGINS'),
      npm_config_offline: 'true',
    }),
    shell: (command) => ({ name: 'bash', input: { command, description: 'Run it', timeout: 600_000 } }),
    read: (filePath) => ({ name: 'read', input: { filePath } }),
    write: (filePath, content) => ({ name: 'write', input: { filePath, content } }),
  },

  gemini: {
    model: 'gemini-2.5-pro',
    env: (url) => ({
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_API_KEY: KEY,
      GEMINI_MODEL: 'gemini-2.5-pro',
      GEMINI_CLI_NO_RELAUNCH: 'true',
    }),
    home: () => ({
      '.gemini/settings.json': {
        security: { auth: { selectedType: 'gemini-api-key' } },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
      },
    }),
    shell: (command) => ({ name: 'run_shell_command', input: { command } }),
    read: (file_path) => ({ name: 'read_file', input: { file_path } }),
    write: (file_path, content) => ({ name: 'write_file', input: { file_path, content } }),
  },
};

/** A folder for PATH that holds this program and no other. */
export function folderOfProgram(name: ProgramName): string {
  const program = join(installedPrograms(), 'node_modules', '.bin', name);
  return folderWith({ [name]: `#!/bin/sh\nexec '${program}' "$@"\n` });
}

/** Copilot unpacks 235 MB into its cache, so all tests share that part. Ralph's trees lie beside it. */
function cacheForCopilot(): string {
  const [cache, shared] = [folderWith(), join(installedPrograms(), 'cache', 'copilot')];
  mkdirSync(shared, { recursive: true });
  symlinkSync(shared, join(cache, 'copilot'));
  return cache;
}

/** The pinned programs, 1.4 GB in all, installed once for each lock file. */
export function installedPrograms(): string {
  const pinned = (name: string) => readFileSync(new URL(`../agents/programs/${name}`, import.meta.url), 'utf8');
  const lock = pinned('package-lock.json');
  return cached(lock, (draft) => {
    writeFiles(draft, { 'package.json': pinned('package.json'), 'package-lock.json': lock });
    const npm = (...args: string[]) => execFileSync('npm', args, { cwd: draft, stdio: 'pipe' });
    // `npm ci` refuses a lock file that lacks another platform's optional binary. This keeps to the lock too.
    npm('install', '--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund');
    // These two link their binaries in a script. The other scripts would download and compile optional add-ons.
    npm('rebuild', '--ignore-scripts=false', '@anthropic-ai/claude-code', 'opencode-ai');
  });
}
