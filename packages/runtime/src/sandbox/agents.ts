import { basename, join } from 'node:path';
import type { Command, Env } from '../process/start.js';
import { readText } from '../text/files.js';
import { hostsOf, urlsAfter } from './hosts.js';
import type { Homes } from './homes.js';

/** What one agent program needs of the machine. */
export interface AgentNeeds {
  /** Where it keeps its login, settings and state. They are hidden from every other process. */
  folders: string[];
  /** The same for single files. It may read them. */
  files?: string[];
  /** The files in `folders` that it may change, since a renewed login must outlast the call. */
  logins: string[];
  /** The entries of `folders` that each call starts without, and may make for itself. The others are read-only. */
  state: RegExp;
  /** Where it unpacks or downloads its own parts. */
  caches?: string[];
  hosts: string[];
  /** The names of the secret-looking variables that are its own. */
  variables: string[];
}

type Known = Omit<AgentNeeds, 'variables'> & {
  /** Matches its own variables. */
  own: RegExp;
  /** The user's files that may name another address, or the variable with a key. */
  settings: string[];
  /** It can use any of the `PROVIDERS`. */
  anyProvider?: boolean;
};

const ANTHROPIC = ['api.anthropic.com', 'platform.claude.com', 'claude.ai'];
const OPENAI = ['api.openai.com', 'auth.openai.com', 'chatgpt.com'];
const COPILOT = ['*.githubcopilot.com', 'api.github.com'];
const GOOGLE = ['generativelanguage.googleapis.com', 'cloudcode-pa.googleapis.com', 'oauth2.googleapis.com'];

/** A provider counts where one of its variables is set, or where the agent's settings or login name it. */
const PROVIDERS = [
  { name: 'anthropic', own: /^ANTHROPIC_/, hosts: ANTHROPIC },
  { name: 'openai', own: /^OPENAI_/, hosts: OPENAI },
  { name: 'github-copilot', own: /^COPILOT_/, hosts: COPILOT },
  { name: 'google', own: /^(GEMINI_|GOOGLE_(GENERATIVE_AI_)?API_KEY$)/, hosts: GOOGLE },
  { name: 'openrouter', own: /^OPENROUTER_/, hosts: ['openrouter.ai'] },
  { name: 'deepseek', own: /^DEEPSEEK_/, hosts: ['api.deepseek.com'] },
  { name: 'groq', own: /^GROQ_/, hosts: ['api.groq.com'] },
  { name: 'mistral', own: /^MISTRAL_/, hosts: ['api.mistral.ai'] },
  { name: 'xai', own: /^XAI_/, hosts: ['api.x.ai'] },
];

const AGENTS: Record<string, (homes: Homes, env: Env) => Known> = {
  claude({ home, cache }, env) {
    const folder = env.CLAUDE_CONFIG_DIR || join(home, '.claude');
    return {
      folders: [folder, join(cache, 'claude-cli-nodejs')],
      files: [join(home, '.claude.json')],
      logins: [join(folder, '.credentials.json')],
      state:
        /^(backups|cache|debug|file-history|history\.jsonl|plans|projects|sessions?(-env)?|shell-snapshots|statsig|tasks|telemetry|todos|-.*)$|\.lock$/,
      hosts: ANTHROPIC,
      own: /^(ANTHROPIC|CLAUDE)_/,
      settings: [join(folder, 'settings.json')],
    };
  },
  codex({ home }, env) {
    const folder = env.CODEX_HOME || join(home, '.codex');
    return {
      folders: [folder],
      logins: [join(folder, 'auth.json')],
      state:
        /^(\.?tmp|cache|history\.jsonl|installation_id|log|models_cache\.json|(archived_)?sessions|shell_snapshots|version\.json)$|\.sqlite|locks?$/,
      hosts: OPENAI,
      own: /^(CODEX|OPENAI)_/,
      settings: [join(folder, 'config.toml')],
    };
  },
  copilot({ home, cache }, env) {
    const folder = env.COPILOT_HOME || join(home, '.copilot');
    return {
      folders: [folder],
      logins: [],
      state: /^(command-history-state.*|ide|logs|session-.*)$|\.lock$/,
      caches: [join(cache, 'copilot')],
      hosts: COPILOT,
      // GH_TOKEN and GITHUB_TOKEN would serve it too, but they can also push.
      own: /^COPILOT_/,
      settings: [],
    };
  },
  opencode({ config, data, state, cache }, env) {
    const [settings, store] = [env.OPENCODE_CONFIG_DIR || join(config, 'opencode'), join(data, 'opencode')];
    return {
      folders: [settings, store, join(state, 'opencode')],
      logins: [join(store, 'auth.json')],
      state: /^(locks|log|repos|snapshot|storage|tool-output)$|\.db(-shm|-wal)?$/,
      caches: [join(cache, 'opencode')],
      hosts: ['opencode.ai', '*.opencode.ai', 'models.dev'],
      own: /^OPENCODE_/,
      settings: [
        env.OPENCODE_CONFIG || [],
        ['json', 'jsonc'].map((ending) => join(settings, `opencode.${ending}`)),
      ].flat(),
      anyProvider: true,
    };
  },
  gemini({ home }, env) {
    const folder = join(env.GEMINI_CLI_HOME || home, '.gemini');
    return {
      folders: [folder],
      logins: [join(folder, 'oauth_creds.json')],
      state: /^(history|installation_id|projects\.json.*|state\.json|tmp)$/,
      hosts: [...GOOGLE, 'www.googleapis.com', 'aiplatform.googleapis.com'],
      own: /^(GEMINI_|GOOGLE_(API_KEY|(GEMINI|VERTEX)_BASE_URL)$)/,
      settings: [join(folder, '.env')],
    };
  },
  hermes({ home }, env) {
    const folder = env.HERMES_HOME || join(home, '.hermes');
    return {
      folders: [folder],
      logins: [join(folder, 'auth.json')],
      state: /^(cache|logs|sessions)$|\.db(-shm|-wal)?$|\.lock$/,
      hosts: ['*.nousresearch.com'],
      own: /^HERMES_/,
      settings: [join(folder, 'config.yaml'), join(folder, '.env')],
      anyProvider: true,
    };
  },
};

/** The needs of every known agent, by its name. Only the user's own settings are read, never those in the tree. */
export function readAgentNeeds(homes: Homes, env: Env): Map<string, AgentNeeds> {
  return new Map(Object.entries(AGENTS).map(([name, describe]) => [name, withSettings(describe(homes, env), env)]));
}

/** The known agent that a command starts. A command line may have variables and a runner such as npx before it. */
export function agentIn({ file, shell }: Pick<Command, 'file' | 'shell'>): string | undefined {
  const words = shell ? (file.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []) : [file];
  const program = words.find((word) => !/^(\w+=|-|(env|exec|npx|bunx|pnpm|yarn|dlx)$)/.test(word)) ?? '';
  const name = basename(program.replace(/["']/g, ''));
  return Object.keys(AGENTS).find((each) => new RegExp(`^${each}($|[-@])`).test(name));
}

function withSettings({ own, settings, anyProvider, ...needs }: Known, env: Env): AgentNeeds {
  const names = Object.keys(env);
  const inVariables = names.filter((name) => own.test(name)).map((name) => `${name}=${env[name]}`);
  const text = [...settings.map(readText), ...inVariables].join('\n');
  const mentions = [text, ...needs.logins.map(readText)].join('\n').toLowerCase();
  const providers = PROVIDERS.filter(
    (each) => anyProvider && (names.some((name) => each.own.test(name)) || mentions.includes(each.name)),
  );
  const ofProviders = names.filter((name) => providers.some((each) => each.own.test(name)));
  const referred = [...text.matchAll(/(?:env_key\s*=\s*["']|\{env:)(\w+)/g)].flatMap(([, name]) => name ?? []);
  const variables = [...names.filter((name) => own.test(name)), ...ofProviders, ...referred];
  const urls = [
    ...urlsAfter('base_?url', text),
    ...variables.filter((name) => /_URL$/.test(name)).map((name) => env[name]),
  ];
  const hosts = [...needs.hosts, ...providers.flatMap((each) => each.hosts), ...hostsOf(urls)];
  return { ...needs, variables, hosts: [...new Set(hosts)] };
}
