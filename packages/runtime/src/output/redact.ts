import type { Env } from '../process/start.js';
import { MASK, standInFor } from '../text/fingerprint.js';
import { isRecord } from '../text/json.js';
import { isIdentifier } from './identifiers.js';

/** Stands before everything that is committed, printed or sent. */
export interface Redactor {
  text(text: string): string;
  /**
   * JSON-like data with its free text redacted. Identifiers, and the fields named in `kept`, stay as they are.
   * A phase's key that holds a secret gives way to a stand-in with the same `fingerprint`.
   */
  data<T>(value: T, kept?: readonly string[]): T;
  /** For text that arrives in pieces, where a secret may span two. */
  stream(write: (text: string) => void): { add(text: string): void; end(): void };
}

const SECRET_NAME =
  /(^|_)(\w*(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|APIKEY)|KEY|PASS|PAT|CREDENTIALS?|AUTH|DSN|WEBHOOK)(_|$)/i;
const NAMES_NO_SECRET = /_(SOCK|FILE|PATH|DIR)$|^GIT_CONFIG_KEY_\d+$/i;
/** Shorter values would blank out ordinary words and numbers. */
const SHORTEST_SECRET = 8;

/** Drops the values of secret-looking variables, and the passwords in variables that are URLs. */
export function createRedactor(...environments: Env[]): Redactor {
  const secrets = [...new Set(environments.flatMap(secretsOf))].sort((a, b) => b.length - a.length);
  const text = (input: string): string => secrets.reduce((result, secret) => result.replaceAll(secret, MASK), input);

  const data = <T>(value: T, kept: readonly string[] = []): T => {
    const copy = (item: unknown, field: string, holder: Record<string, unknown>): unknown => {
      if (Array.isArray(item)) return item.map((each) => copy(each, field, holder));
      if (isRecord(item))
        return Object.fromEntries(Object.entries(item).map(([name, each]) => [name, copy(each, name, item)]));
      if (typeof item !== 'string' || kept.includes(field) || isIdentifier(field, holder)) return item;
      return field === 'key' ? standInFor(item, text(item)) : text(item);
    };
    return secrets.length === 0 ? value : (copy(value, '', {}) as T);
  };

  const stream: Redactor['stream'] = (write) => {
    let held = '';
    const release = (length: number): void => {
      if (length > 0) write(held.slice(0, length));
      held = held.slice(length);
    };
    return {
      add(piece) {
        held = text(held + piece);
        release(Math.min(held.length, ...secrets.map((secret) => unfinishedAt(held, secret))));
      },
      end: () => release(held.length),
    };
  };

  return { text, data, stream };
}

/** Whether a variable looks secret: by its name, or as a URL with a password. */
export function holdsSecret(name: string, value: string): boolean {
  return secretsIn(name, value).length > 0;
}

function secretsIn(name: string, value: string): string[] {
  if (SECRET_NAME.test(name) && !NAMES_NO_SECRET.test(name)) return [value, ...value.split(/\r?\n/)];
  return /^[a-z][\w+.-]*:\/\/[^/:@]*:([^/@]+)@/i.exec(value)?.slice(1) ?? [];
}

function secretsOf(env: Env): string[] {
  return Object.entries(env)
    .flatMap(([name, value = '']) => secretsIn(name, value))
    .filter((value) => value.trim().length >= SHORTEST_SECRET && !MASK.includes(value));
}

/** Where the text ends in the beginning of a secret, or its length. */
function unfinishedAt(text: string, secret: string): number {
  for (let at = Math.max(0, text.length - secret.length + 1); at < text.length; at++) {
    if (text[at] === secret[0] && secret.startsWith(text.slice(at))) return at;
  }
  return text.length;
}
