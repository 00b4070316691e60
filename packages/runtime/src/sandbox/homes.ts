import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Env } from '../process/start.js';
import { withoutLinks } from '../text/fences.js';

/** The user's home, and the four folders of the XDG convention. */
export type Homes = Record<'home' | 'config' | 'data' | 'state' | 'cache', string>;

const IN_HOME = [
  ...['.ssh', '.gnupg', '.netrc', '.git-credentials', '.password-store', '.pki', '.vault-token', '.pgpass', '.my.cnf'],
  ...['.aws', '.azure', '.kube', '.docker', '.oci', '.terraform.d', '.terraformrc', '.pulumi', '.fly', '.wrangler'],
  ...['.pypirc', '.cargo/credentials', '.cargo/credentials.toml', '.gem/credentials', '.nxcloud.ini', '.cursor'],
  ...['.bash_history', '.zsh_history', '.mozilla', '.thunderbird', '.var/app', 'snap/firefox', 'snap/chromium'],
  ...['Keychains', 'Cookies', 'Safari'].map((name) => `Library/${name}`),
  ...['Google/Chrome', 'Chromium', 'Firefox', 'BraveSoftware', 'Microsoft Edge', 'Arc'].map(
    (name) => `Library/Application Support/${name}`,
  ),
];
const IN_CONFIG = [
  ...['gh', 'hub', 'glab-cli', 'git/credentials', 'github-copilot', 'gcloud', 'doctl', 'netlify', '.wrangler'],
  ...['op', '1Password', 'Bitwarden CLI', 'rclone', 'sops', 'containers/auth.json', 'nxcloud'],
  ...['google-chrome', 'chromium', 'BraveSoftware', 'microsoft-edge', 'vivaldi', 'opera', 'mozilla'],
];
const IN_DATA = ['keyrings', 'kwalletd', 'com.vercel.cli', 'fish/fish_history'];
/** Each moves one of the above elsewhere. */
const VARIABLES = [
  ...['GH_CONFIG_DIR', 'GNUPGHOME', 'DOCKER_CONFIG', 'KUBECONFIG', 'AZURE_CONFIG_DIR', 'CLOUDSDK_CONFIG'],
  ...['AWS_SHARED_CREDENTIALS_FILE', 'AWS_WEB_IDENTITY_TOKEN_FILE', 'GOOGLE_APPLICATION_CREDENTIALS'],
];

export function homesOf(env: Env): Homes {
  const home = withoutLinks(env.HOME || homedir());
  return {
    home,
    config: env.XDG_CONFIG_HOME || join(home, '.config'),
    data: env.XDG_DATA_HOME || join(home, '.local', 'share'),
    state: env.XDG_STATE_HOME || join(home, '.local', 'state'),
    cache: env.XDG_CACHE_HOME || join(home, '.cache'),
  };
}

/** Where tools usually keep credentials, whether they exist here or not. */
export function credentialPaths({ home, config, data }: Homes, env: Env): string[] {
  return [
    ...IN_HOME.map((name) => join(home, name)),
    ...IN_CONFIG.map((name) => join(config, name)),
    ...IN_DATA.map((name) => join(data, name)),
    ...VARIABLES.flatMap((name) => env[name]?.split(':').filter((path) => path.startsWith('/')) ?? []),
  ];
}
