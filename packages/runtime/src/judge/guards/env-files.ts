import { posix } from 'node:path';
import { credentialIn, isPublicName } from '../../text/secret-values.js';

/** What Nx, Vite, Next.js, Compose, direnv, Flask and Wrangler load, such as `.env.test.local` and `.build.env`. */
export const ENV_FILE = /^\.env|\.env$|^\.flaskenv$|^\.dev\.vars/i;
const EXAMPLE = /[._-](examples?|samples?|templates?|tmpl|tpl|dist|defaults?|schema|d\.ts)($|[._-])/;
const ASSIGNMENT = /^[ \t]*(?:#[ \t]*(?=[^\n:]{1,80}=))?(?:export[ \t]+)?([A-Za-z_][\w.]*)[ \t]*(?:=|: )[ \t]*(.*)/gm;

/** An environment file, but no example of one. */
export function isEnvFile(path: string): boolean {
  const name = posix.basename(path).toLowerCase();
  return ENV_FILE.test(name) && !EXAMPLE.test(name);
}

/** `.env` and `.env.local` are where people keep their own keys, so they pass only with settings known to be public. */
export function isPersonal(path: string, text: string): boolean {
  if (!isPersonalName(path)) return false;
  const lines = text.split('\n').filter((line) => !/^\s*(#|$)/.test(line));
  const isPublic = (line: string): boolean => assignmentsIn(line).some(([name]) => isPublicName(name));
  return lines.length === 0 || !lines.every(isPublic);
}

export function isPersonalName(path: string): boolean {
  return /^\.env$|^\.env.*\.local$/i.test(posix.basename(path)) && isEnvFile(path);
}

/** The values in an environment file that look like credentials, those in comments too. */
export function credentialsIn(text: string): string[] {
  return assignmentsIn(text).flatMap(([name, value]) => credentialIn(name, value));
}

export function assignmentsIn(text: string): [name: string, value: string][] {
  return [...text.matchAll(ASSIGNMENT)].map(([, name = '', rest = '']) => {
    const value = rest.slice(0, 4000);
    return [name, /^(["'])(.*?)\1/.exec(value)?.[2] ?? (value.split(' #', 1)[0] ?? '').trim()];
  });
}
