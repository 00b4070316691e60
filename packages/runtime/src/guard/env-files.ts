import { posix } from 'node:path';

const EXAMPLE = /[._-](examples?|samples?|templates?|tmpl|tpl|dist|defaults?|schema|d\.ts)($|[._-])/;
const ASSIGNMENT = /^[ \t]*(?:#[ \t]*(?=[^\n:]{1,80}=))?(?:export[ \t]+)?([A-Za-z_][\w.]*)[ \t]*(?:=|: )[ \t]*(.*)/gm;

const SECRET_NAME = /SECRET|TOKEN|PASS(WORD|WD|PHRASE)?(_|$)|(^|_)(PWD|PAT|AUTH|DSN|SALT)$|CREDENTIAL|KEY(_ID)?$/i;
const PUBLIC_NAME =
  /^(\w+_)?(PORT|HOST|ENV|LOG_LEVEL|DEBUG|TZ|LANG)$|^(VITE|NEXT_PUBLIC|REACT_APP|PUBLIC|EXPO_PUBLIC)_/;
/** Taken from elsewhere, a switch, a path, or plainly made up. */
const PLACEHOLDER =
  /^$|^[$<`]|^(?:true|false|none|null|postgres)$|^\.{0,2}\/[\w./-]+$|^(.)\1{2,}$|^(your|my)[-_ ]|^(test(ing)?|dev|local)([-_ ][a-z-_ ]*\d{0,3})?$|(?<![a-z\d])(dummy|fake|example|placeholder|change[-_]?me)/i;
const PASSWORD_IN_URL = /\w:\/\/[^\s:/@]*:([^\s/@]+)@([\w.-]+)/;
const KNOWN_TOKEN = /\b(sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[abp]-|AKIA|AIza|npm_|eyJ)[\w-]{16,}/;

/** `.env.test`, `.envrc` and their like, but no example of one. */
export function isEnvFile(path: string): boolean {
  const name = posix.basename(path).toLowerCase();
  return /^\.env|\.env$/.test(name) && !EXAMPLE.test(name);
}

/** `.env` and `.env.local` are where people keep their own keys, so they pass only with settings known to be public. */
export function isPersonal(path: string, text: string): boolean {
  if (!isPersonalName(path)) return false;
  const lines = text.split('\n').filter((line) => !/^\s*(#|$)/.test(line));
  const isPublic = (line: string): boolean => assignmentsIn(line).some(([name]) => PUBLIC_NAME.test(name));
  return lines.length === 0 || !lines.every(isPublic);
}

export function isPersonalName(path: string): boolean {
  return /^\.env$|^\.env.*\.local$/i.test(posix.basename(path)) && isEnvFile(path);
}

/** The values in an environment file that look like credentials, those in comments too. */
export function credentialsIn(text: string): string[] {
  return assignmentsIn(text).flatMap(([name, value]) => (isCredential(name, value) ? value : []));
}

function assignmentsIn(text: string): [name: string, value: string][] {
  return [...text.matchAll(ASSIGNMENT)].map(([, name = '', rest = '']) => {
    const value = rest.slice(0, 4000);
    return [name, /^(["'])(.*?)\1/.exec(value)?.[2] ?? (value.split(' #', 1)[0] ?? '').trim()];
  });
}

function isCredential(name: string, value: string): boolean {
  const [, password, host = ''] = PASSWORD_IN_URL.exec(value) ?? [];
  if (password !== undefined) return !PLACEHOLDER.test(password) && /\./.test(host) && !host.startsWith('127.');
  if (KNOWN_TOKEN.test(value) && !/(.)\1{7}|your/i.test(value)) return true;
  if (/^[$<`]/.test(value)) return false;
  const isSetting =
    /_(TTL|URL|URI|PATH|FILE|LENGTH|NAME|HEADER|EXPIR\w+)$|(PUBLIC|PUBLISHABLE|CACHE|SORT|PARTITION|PRIMARY)_KEY/i.test(
      name,
    );
  return looksRandom(value) || (SECRET_NAME.test(name) && !isSetting && !PLACEHOLDER.test(value));
}

function looksRandom(value: string): boolean {
  const runs = value.match(/[A-Za-z0-9]{24,}/g) ?? [];
  return runs.some((run) => [/[a-z]/, /[A-Z]/, /\d/].every((kind) => kind.test(run)));
}
