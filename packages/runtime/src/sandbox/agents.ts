import { basename, dirname } from 'node:path';
import type { Command, Env } from '../process/start.js';
import { readText } from '../text/files.js';
import { CACHES, inHome } from './homes.js';
import { hostsOf, urlsAfter } from './hosts.js';

/** What one agent program needs of the machine. Paths are from the home, and are hidden from every other process. */
export interface AgentNeeds {
  /** Where it keeps its login, settings and state. */
  folders: string[];
  /** Single files, of which it gets copies. */
  files?: string[];
  /** What it may change, since a renewed login must outlast the call. */
  logins: string[];
  /** The entries of `folders` that each call starts without, and may make for itself. */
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

const AGENTS: Record<string, Known> = {
  claude: {
    folders: ['.claude', `${CACHES}/claude-cli-nodejs`],
    files: ['.claude.json'],
    // On macOS, the login of a subscription lies in the keychain.
    logins: ['.claude/.credentials.json', 'Library/Keychains'],
    state:
      /^(backups|cache|debug|file-history|history\.jsonl|plans|projects|sessions?(-env)?|shell-snapshots|statsig|tasks|telemetry|todos|-.*)$|\.lock$/,
    hosts: ANTHROPIC,
    own: /^(ANTHROPIC|CLAUDE)_/,
    settings: ['.claude/settings.json'],
  },
  codex: {
    folders: ['.codex'],
    logins: ['.codex/auth.json'],
    state:
      /^(\.?tmp|cache|history\.jsonl|installation_id|log|models_cache\.json|(archived_)?sessions|shell_snapshots|version\.json)$|\.sqlite|locks?$/,
    hosts: OPENAI,
    own: /^(CODEX|OPENAI)_/,
    settings: ['.codex/config.toml'],
  },
  copilot: {
    folders: ['.copilot'],
    logins: [],
    state: /^(command-history-state.*|ide|logs|session-.*)$|\.lock$/,
    caches: [`${CACHES}/copilot`],
    hosts: COPILOT,
    // GH_TOKEN and GITHUB_TOKEN would serve it too, but they can also push.
    own: /^COPILOT_/,
    settings: [],
  },
  opencode: {
    folders: ['.config/opencode', '.local/share/opencode', '.local/state/opencode'],
    logins: ['.local/share/opencode/auth.json'],
    state: /^(locks|log|repos|snapshot|storage|tool-output)$|\.db(-shm|-wal)?$/,
    caches: ['.cache/opencode'],
    hosts: ['opencode.ai', '*.opencode.ai', 'models.dev'],
    own: /^OPENCODE_/,
    settings: ['.config/opencode/opencode.json', '.config/opencode/opencode.jsonc'],
    anyProvider: true,
  },
  gemini: {
    folders: ['.gemini'],
    logins: ['.gemini/oauth_creds.json'],
    state: /^(history|installation_id|projects\.json.*|state\.json|tmp)$/,
    hosts: [...GOOGLE, 'www.googleapis.com', 'aiplatform.googleapis.com'],
    own: /^(GEMINI_|GOOGLE_(API_KEY|(GEMINI|VERTEX)_BASE_URL)$)/,
    settings: ['.gemini/.env'],
  },
  hermes: {
    folders: ['.hermes'],
    logins: ['.hermes/auth.json'],
    state: /^(cache|logs|sessions)$|\.db(-shm|-wal)?$|\.lock$/,
    hosts: ['*.nousresearch.com'],
    own: /^HERMES_/,
    settings: ['.hermes/config.yaml', '.hermes/.env'],
    anyProvider: true,
  },
};

/** The needs of every known agent, by its name. Only the user's own settings are read, never those in the tree. */
export function readAgentNeeds(env: Env): Map<string, AgentNeeds> {
  return new Map(Object.entries(AGENTS).map(([name, known]) => [name, withSettings(known, env)]));
}

/** All of an agent's that no other process may read. */
export function privateTo({ folders, files = [], logins }: AgentNeeds, env: Env): string[] {
  const apart = logins.filter((login) => !folders.includes(dirname(login)));
  return [...folders, ...files, ...apart].map((name) => inHome(env, name));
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
  const read = (name: string): string => readText(inHome(env, name));
  const named = own.test('OPENCODE_CONFIG') && env.OPENCODE_CONFIG ? [readText(env.OPENCODE_CONFIG)] : [];
  const text = [...settings.map(read), ...named, ...inVariables].join('\n');
  const mentions = [text, ...(anyProvider ? needs.logins.map(read) : [])].join('\n').toLowerCase();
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
