import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import type { Env } from '../process/start.js';
import { withoutLinks } from '../text/fences.js';

/** The variables that move a part of the home elsewhere. */
export const MOVED: Record<string, string> = {
  '.config': 'XDG_CONFIG_HOME',
  '.cache': 'XDG_CACHE_HOME',
  '.local/share': 'XDG_DATA_HOME',
  '.local/state': 'XDG_STATE_HOME',
  '.npm': 'npm_config_cache',
  '.npmrc': 'npm_config_userconfig',
  '.claude': 'CLAUDE_CONFIG_DIR',
  '.codex': 'CODEX_HOME',
  '.copilot': 'COPILOT_HOME',
  '.config/opencode': 'OPENCODE_CONFIG_DIR',
  '.hermes': 'HERMES_HOME',
};

export const CACHES = process.platform === 'darwin' ? 'Library/Caches' : '.cache';

const CREDENTIALS = [
  ...['.ssh', '.gnupg', '.netrc', '.git-credentials', '.password-store', '.pki', '.vault-token', '.pgpass', '.my.cnf'],
  ...['.aws', '.azure', '.kube', '.docker', '.oci', '.terraform.d', '.terraformrc', '.pulumi', '.fly', '.wrangler'],
  ...['.pypirc', '.cargo/credentials', '.cargo/credentials.toml', '.gem/credentials', '.nxcloud.ini', '.cursor'],
  ...['.bash_history', '.zsh_history', '.mozilla', '.thunderbird', '.var/app', 'snap/firefox', 'snap/chromium'],
  ...['Cookies', 'Safari'].map((name) => `Library/${name}`),
  ...['Google/Chrome', 'Chromium', 'Firefox', 'BraveSoftware', 'Microsoft Edge', 'Arc'].map(
    (name) => `Library/Application Support/${name}`,
  ),
  ...[
    ...['gh', 'hub', 'glab-cli', 'git/credentials', 'github-copilot', 'gcloud', 'doctl', 'netlify', '.wrangler'],
    ...['op', '1Password', 'Bitwarden CLI', 'rclone', 'sops', 'containers/auth.json', 'nxcloud'],
    ...['google-chrome', 'chromium', 'BraveSoftware', 'microsoft-edge', 'vivaldi', 'opera', 'mozilla'],
  ].map((name) => `.config/${name}`),
  ...['keyrings', 'kwalletd', 'com.vercel.cli', 'fish/fish_history'].map((name) => `.local/share/${name}`),
];
/** Each moves one of the above elsewhere. */
const VARIABLES = [
  ...['GH_CONFIG_DIR', 'GNUPGHOME', 'DOCKER_CONFIG', 'KUBECONFIG', 'AZURE_CONFIG_DIR', 'CLOUDSDK_CONFIG'],
  ...['AWS_SHARED_CREDENTIALS_FILE', 'AWS_WEB_IDENTITY_TOKEN_FILE', 'GOOGLE_APPLICATION_CREDENTIALS'],
];

/** Where this user has what usually lies at `name` in the home. The home itself is `.`. */
export function inHome(env: Env, name = '.'): string {
  if (name === '.') return withoutLinks(env.HOME || homedir());
  if (name === '.gemini' && env.GEMINI_CLI_HOME) return join(env.GEMINI_CLI_HOME, name);
  const variable = Object.hasOwn(MOVED, name) ? MOVED[name] : undefined;
  return (
    (variable && (env[variable] || env[variable.toUpperCase()])) || join(inHome(env, dirname(name)), basename(name))
  );
}

/** Where tools usually keep credentials, whether they exist here or not. */
export function credentialPaths(env: Env): string[] {
  return [
    ...CREDENTIALS.map((name) => inHome(env, name)),
    ...VARIABLES.flatMap((name) => env[name]?.split(':').filter((path) => path.startsWith('/')) ?? []),
  ];
}
