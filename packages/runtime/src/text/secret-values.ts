/** Says that the value is a secret. */
const SECRET_NAME =
  /(TOKEN|SECRETS?|PASS(WORD|WD|PHRASE)|CREDENTIALS?|(?<!BY|COM)PASS)(_|$)|(^|_)(PAT|AUTH|DSN|SALT)$|_PWD$|KEY(_ID)?$/i;
/** Leaves it open, as `AUTH_PROVIDER` and `SLACK_WEBHOOK_URL` do. */
const DOUBTFUL_NAME = /(^|_)(\w*APIKEY|KEY|PAT|AUTH|DSN|WEBHOOK)(_|$)/i;
const NAMES_A_PLACE = /_(SOCK|FILE|PATH|DIR)$|^GIT_CONFIG_KEY_\d+$/i;
const NAMES_A_SETTING =
  /_(TTL|URL|URI|LENGTH|NAME|HEADER|EXPIR\w+)$|(PUBLIC|PUBLISHABLE|CACHE|SORT|PARTITION|PRIMARY)_KEY/i;
/** Taken from elsewhere, a switch, a path, or plainly made up. */
const PLACEHOLDER =
  /^$|^[$<`]|^(?:true|false|none|null|postgres)$|^\.{0,2}\/[\w./-]+$|^(.)\1{2,}$|^(your|my)[-_ ]|^(test(ing)?|dev|local)([-_ ][a-z-_ ]*\d{0,3})?$|(?<![a-z\d])(dummy|fake|example|placeholder|change[-_]?me)/i;
const PASSWORD_IN_URL = /\w:\/\/[^\s:/@]*:([^\s/@]+)@([\w.-]*)/;
const KNOWN_TOKEN = /\b(sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[abp]-|AKIA|AIza|npm_|eyJ)[\w-]{16,}/;

/** Whether a variable may hold a secret: by its name, or as a URL with a password. */
export function holdsSecret(name: string, value: string): boolean {
  return hasSecretName(name) || PASSWORD_IN_URL.test(value);
}

/** What to hide of a variable. Hiding too much costs little, so this takes in every credential, and all that may be one. */
export function secretsIn(name: string, value: string): string[] {
  if (hasSecretName(name)) return [value, ...value.split(/\r?\n/), ...passwordIn(value)];
  return [...passwordIn(value), ...credentialIn(name, value)];
}

/** The part of a variable that is plainly a credential, if any. Work is refused for these, so doubt counts against it. */
export function credentialIn(name: string, value: string): string[] {
  const [, password, host = ''] = PASSWORD_IN_URL.exec(value) ?? [];
  if (password !== undefined)
    return !PLACEHOLDER.test(password) && host.includes('.') && !host.startsWith('127.') ? [password] : [];
  if (KNOWN_TOKEN.test(value) && !/(.)\1{7}|your/i.test(value)) return [value];
  if (/^[$<`]/.test(value)) return [];
  const isNamed = SECRET_NAME.test(name) && !NAMES_A_PLACE.test(name) && !NAMES_A_SETTING.test(name);
  return looksRandom(value) || (isNamed && !PLACEHOLDER.test(value)) ? [value] : [];
}

/** Whether a variable is a plain setting, or one that bundlers hand to every browser. */
export function isPublicName(name: string): boolean {
  return /^(\w+_)?(PORT|HOST|ENV|LOG_LEVEL|DEBUG|TZ|LANG)$|^(VITE|NEXT_PUBLIC|REACT_APP|PUBLIC|EXPO_PUBLIC)_/.test(
    name,
  );
}

function hasSecretName(name: string): boolean {
  return (SECRET_NAME.test(name) || DOUBTFUL_NAME.test(name)) && !NAMES_A_PLACE.test(name);
}

function passwordIn(value: string): string[] {
  return PASSWORD_IN_URL.exec(value)?.slice(1, 2) ?? [];
}

function looksRandom(value: string): boolean {
  const runs = value.match(/[A-Za-z0-9]{24,}/g) ?? [];
  return runs.some((run) => [/[a-z]/, /[A-Z]/, /\d/].every((kind) => kind.test(run)));
}
