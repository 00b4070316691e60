import type { Env } from '../process/start.js';
import { MASK, standInFor } from '../text/fingerprint.js';
import { isRecord } from '../text/json.js';
import { credentialIn, isPublicName, secretsIn } from '../text/secret-values.js';
import { isClosing, type AgentEvent } from '../events.js';

/** Stands before everything that is committed, printed or sent. */
export interface Redactor {
  /** The known secrets that nobody would write by chance, each with its variable. No commit may add one. */
  credentials: ReadonlyMap<string, string>;
  /** Also hides what is left of a secret where the text was cut, as by `clip` or an `Excerpt`. */
  text(text: string): string;
  /**
   * JSON-like data with its free text redacted. Identifiers, and the fields named in `kept`, stay as they are.
   * A phase's key that holds a secret gives way to a stand-in with the same `fingerprint`.
   */
  data<T>(value: T, kept?: readonly string[]): T;
  /** For an agent's events, where a secret may span two pieces of text. */
  stream(emit: (event: AgentEvent) => void): EventStream;
}

export interface EventStream {
  add(event: AgentEvent): void;
  end(): void;
}

/** Shorter values would blank out ordinary words and numbers. */
const SHORTEST_SECRET = 8;
const SHORTEST_PIECE = 4;
/** Marks where text was left out. */
const CUT = /(\n?\[… [^\n…]* …\]\n|…)/;

/** Drops the values of secret-looking variables, and the passwords in variables that are URLs. */
export function createRedactor(...environments: Env[]): Redactor {
  const variables = environments.flatMap((env) => Object.entries(env).map(([name, value = '']) => ({ name, value })));
  const secrets = [...new Set(variables.flatMap(({ name, value }) => secretsIn(name, value)))]
    .filter((value) => value.trim().length >= SHORTEST_SECRET && !MASK.includes(value))
    .sort((a, b) => b.length - a.length);
  const credentials = new Map(
    variables
      .filter(({ name }) => !isPublicName(name))
      .flatMap(({ name, value }) => credentialIn(name, value).map((credential) => [credential, name] as const))
      .filter(([value]) => value.length >= (/\d/.test(value) ? 12 : 16)),
  );

  const text = (input: string): string => {
    const parts = secrets.reduce((result, secret) => result.replaceAll(secret, MASK), input).split(CUT);
    const masked = parts.map((part, at) => {
      if (at % 2 === 1) return part;
      const start = at > 0 ? Math.max(0, ...secrets.map((secret) => restOf(secret, part))) : 0;
      const rest = start >= SHORTEST_PIECE ? MASK + part.slice(start) : part;
      const end = at < parts.length - 1 ? Math.min(...secrets.map((secret) => unfinishedAt(rest, secret))) : Infinity;
      return rest.length - end >= SHORTEST_PIECE ? rest.slice(0, end) + MASK : rest;
    });
    return masked.join('');
  };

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

  const stream: Redactor['stream'] = (emit) => {
    let type: 'agent_text' | 'agent_reasoning' = 'agent_text';
    let held = '';
    const release = (length = held.length): void => {
      if (length > 0) emit({ type, text: held.slice(0, length) });
      held = held.slice(length);
    };
    const add = (event: AgentEvent): void => {
      if (event.type !== type) release();
      if (!('text' in event)) return emit(data(event));
      [type, held] = [event.type, text(held + event.text)];
      release(Math.min(held.length, ...secrets.map((secret) => unfinishedAt(held, secret))));
    };
    return { add, end: () => release() };
  };

  return { credentials, text, data, stream };
}

/** How many of the text's first characters are the end of a secret. */
function restOf(secret: string, text: string): number {
  for (let at = 1; at < secret.length; at++) {
    if (secret[at] === text[0] && text.startsWith(secret.slice(at))) return secret.length - at;
  }
  return 0;
}

/** Where the text ends in the beginning of a secret, or its length. */
function unfinishedAt(text: string, secret: string): number {
  for (let at = Math.max(0, text.length - secret.length + 1); at < text.length; at++) {
    if (text[at] === secret[0] && secret.startsWith(text.slice(at))) return at;
  }
  return text.length;
}

type Holder = Readonly<Record<string, unknown>>;

const ALWAYS = new Set([
  ...['type', 'kind', 'mode', 'role', 'roles', 'tier', 'scope', 'level', 'rule', 'topic'],
  ...['result', 'outcome', 'status', 'grade'],
  ...['id', 'runId', 'agent', 'project', 'sha', 'commit', 'ref', 'attempts'],
  ...['plan', 'path', 'paths', 'file', 'files', 'transcript', 'next'],
  ...['at', 'until', 'timestamp', 'startedAt', 'createdAt', 'parkedAt', 'pausedAt'],
]);

/** Fields whose name is also used for free text. */
const SOMETIMES = new Map<string, (holder: Holder) => boolean>([
  // That of a shell check is its command line.
  ['name', ({ project }) => project !== undefined],
  // Otherwise it is made of the phase's title.
  ['key', ({ key, id, position }) => key === id || (typeof position === 'number' && isClosing({ position }))],
  ['reason', ({ type }) => type === 'wait'],
  ['goal', ({ kind }) => kind === 'context'],
  ['content', (holder) => 'deslopped' in holder],
]);

/** Whether a field of an event, a record or an entry is something that code compares or looks up. Any other is free text. */
function isIdentifier(field: string, holder: Holder): boolean {
  return ALWAYS.has(field) || (SOMETIMES.get(field)?.(holder) ?? false);
}
