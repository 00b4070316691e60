import { posix } from 'node:path';
import { pathsOf, type Change, type ChangedFile } from '../../git/change.js';
import { answer, type Repo } from '../../git/git.js';
import type { Redactor } from '../../output/redact.js';
import { groupBy } from '../../text/group.js';
import { credentialIn, isPublicName } from '../../text/secret-values.js';
import { count, listSome } from '../../text/words.js';
import { assignmentsIn, isEnvFile } from '../../workspace/kinds/settings.js';
import { readTexts, textsOfBlobs } from './contents.js';
import { refuse, type Contents, type Rule } from './rule.js';
import { pathMatcher } from './rules/constraints.js';

type Credentials = Redactor['credentials'];
type NewContents = Omit<Contents, 'textBefore'>;
type Copy = Record<'path' | 'name' | 'value', string>;

export const secrets: Rule = {
  name: 'secrets',
  compares: ({ files, textAfter }) => files.filter((file) => secretsIn(file.path, textAfter(file)).length > 0),
  judge(facts) {
    const isAllowed = pathMatcher(facts.constraints.allowSecrets ?? []);
    const found = withSecrets(facts).filter((path) => !isAllowed(path));
    const byLooks =
      `The change adds an environment file with secrets, or a private key, in ${count(found.length, 'file')}. ` +
      'Keep secrets out of git: placeholders go in .env.example, and a test makes its keys as it runs. ' +
      'Only the user can allow such a file, under allowSecrets in constraints.json.';
    const copied = facts.copied?.filter(({ path }) => !isAllowed(path)) ?? [];
    const names = listSome([...new Set(copied.map(({ name }) => name))]);
    const byValue = `The change holds the user's secret value of ${names}. Read it from the environment, and give tests a made-up one.`;
    return found.length > 0 ? refuse(found, byLooks) : refuse([...new Set(pathsOf(copied))], byValue);
  },
};

/** A value that the base holds already, such as the key in a tracked `.env.test`, is not a secret of the user's. */
export async function findCopies(repo: Repo, base: string, now: NewContents, known?: Credentials): Promise<Copy[]> {
  const copies = known?.size ? now.files.flatMap((file) => copiesIn(file.path, now.textAfter(file), known)) : [];
  const committed = new Set<string>();
  for (const value of new Set(copies.map((each) => each.value))) {
    // Other users can read a command line. Git takes each line for a pattern of its own.
    const input = value.split(/\r?\n/).reduce((a, b) => (b.length > a.length ? b : a));
    const args = ['grep', '--files-with-matches', '--fixed-strings', '-f', '-', base, '--'];
    if ((await answer(repo, args, input)) !== undefined) committed.add(value);
  }
  return copies.filter(({ value }) => !committed.has(value));
}

function copiesIn(path: string, text: string, known: Credentials): Copy[] {
  return [...known].flatMap(([value, name]) => (text.includes(value) ? { path, name, value } : []));
}

/** The paths where a change adds a secret. It reads git's objects, so the working tree may have moved on. */
export async function findSecrets(repo: Repo, change: Change, known: Credentials): Promise<string[]> {
  const byId = groupBy(change.files, ({ after }) => after);
  // A change may be too large to hold, so the first pass only picks out files.
  const files: ChangedFile[] = [];
  for await (const [id, text] of textsOfBlobs(repo, [...byId.keys()])) {
    const isSuspect = ({ path }: ChangedFile): boolean =>
      [...secretsIn(path, text), ...copiesIn(path, text, known)].length > 0;
    files.push(...(byId.get(id) ?? []).filter(isSuspect));
  }
  const ids = files.flatMap(({ before, after }) => [before, after]);
  const textOf = await readTexts(repo, ids);
  const contents: Contents = {
    files,
    textBefore: ({ before }) => textOf(before),
    textAfter: ({ after }) => textOf(after),
  };
  return [...new Set([...withSecrets(contents), ...pathsOf(await findCopies(repo, change.base, contents, known))])];
}

function withSecrets({ files, textBefore, textAfter }: Contents): string[] {
  return files.flatMap((file) => {
    const found = file.after === undefined ? [] : secretsIn(file.path, textAfter(file));
    const known =
      found.length > 0 && file.before !== undefined ? secretsIn(file.from ?? file.path, textBefore(file)) : [];
    // Of a file that was tracked already, only new credentials count.
    if (file.status === 'modified' || isPersonalName(file.from ?? '')) known.push(WHOLE_FILE);
    return found.some((secret) => !known.includes(secret)) ? file.path : [];
  });
}

const KEY_STORE = /^id_(rsa|dsa|ecdsa|ed25519)(_sk)?$|\.(p12|pfx|ppk)$/i;
const WHOLE_FILE = 'the whole file';

function secretsIn(path: string, text: string): string[] {
  const isSecret = KEY_STORE.test(posix.basename(path)) || isPersonal(path, text);
  const credentials = isEnvFile(path) ? assignmentsIn(text).flatMap((each) => credentialIn(...each)) : [];
  return [...(isSecret ? [WHOLE_FILE] : []), ...credentials, ...keysIn(text)];
}

const KEY =
  /-{4,5} ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}((?:[^-]|-(?!---)){0,16000})|AGE-SECRET-KEY-1\w{58}/g;

/** A header counts only with key material after it: code that parses keys, and placeholders, have none. */
function keysIn(text: string): string[] {
  if (!text.includes('PRIVATE KEY') && !text.includes('AGE-SECRET-KEY')) return [];
  return [...text.matchAll(KEY)].flatMap(([whole, body]) => {
    if (body === undefined) return [whole];
    const runs = [...body.replace(/\\+[rn]/g, '\n').matchAll(/[A-Za-z0-9+/]{60,}/g)];
    const [first] = runs;
    const real = first && first.index < 300 && [/[a-z]/, /[A-Z]/, /\d/].every((kind) => kind.test(first[0]));
    return real ? [runs.map(([run]) => run).join('')] : [];
  });
}

/** `.env` and `.env.local` are where people keep their own keys, so they pass only with settings known to be public. */
function isPersonal(path: string, text: string): boolean {
  if (!isPersonalName(path)) return false;
  const lines = text.split('\n').filter((line) => !/^\s*(#|$)/.test(line));
  const isPublic = (line: string): boolean => assignmentsIn(line).some(([name]) => isPublicName(name));
  return lines.length === 0 || !lines.every(isPublic);
}

function isPersonalName(path: string): boolean {
  return /^\.env$|^\.env.*\.local$/i.test(posix.basename(path)) && isEnvFile(path);
}
