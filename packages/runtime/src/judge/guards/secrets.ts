import { posix } from 'node:path';
import type { Change, ChangedFile } from '../../git/change.js';
import { IN_ENGLISH, raiseFailure, tryGit, type Repo } from '../../git/git.js';
import type { Redactor } from '../../output/redact.js';
import { count, listSome } from '../../text/words.js';
import { textsOfBlobs } from './contents.js';
import { credentialsIn, isEnvFile, isPersonal, isPersonalName } from './env-files.js';
import type { CopiedSecret, Finding, Rule } from './rule.js';
import { pathMatcher } from './rules/paths.js';

export const secrets: Rule = {
  name: 'secrets',
  compares: ({ files, textAfter }) => files.filter((file) => secretsIn(file.path, textAfter(file)).length > 0),
  judge({ files, textBefore, textAfter, copied = [], constraints: { allowSecrets = [] } }) {
    const isAllowed = pathMatcher(allowSecrets);
    const found = withSecrets(files, (file) => ({
      before: () => secretsIn(file.from ?? file.path, textBefore(file)),
      after: secretsIn(file.path, textAfter(file)),
    })).filter((path) => !isAllowed(path));
    if (found.length === 0) return refuseCopies(copied.filter(({ path }) => !isAllowed(path)));
    const message =
      `The change adds an environment file with secrets, or a private key, in ${count(found.length, 'file')}. ` +
      'Keep secrets out of git: placeholders go in .env.example, and a test makes its keys as it runs. ' +
      'Only the user can allow such a file, under allowSecrets in constraints.json.';
    return [{ message, files: found }];
  },
};

function refuseCopies(copied: readonly CopiedSecret[]): Finding[] {
  if (copied.length === 0) return [];
  const names = listSome([...new Set(copied.map(({ name }) => name))]);
  const message = `The change holds the user's secret value of ${names}. Read it from the environment, and give tests a made-up one.`;
  return [{ message, files: [...new Set(copied.map(({ path }) => path))] }];
}

export function copiesIn(path: string, text: string, known: Redactor['credentials']): CopiedSecret[] {
  return [...known].flatMap(([value, name]) => (text.includes(value) ? { path, name, value } : []));
}

/** A value that the base holds already, such as the key in a tracked `.env.test`, is no secret of the user's. */
export async function notInBase(repo: Repo, base: string, copied: readonly CopiedSecret[]): Promise<CopiedSecret[]> {
  const committed = new Set<string>();
  for (const value of new Set(copied.map((each) => each.value))) {
    // Other users can read a command line. Git takes each line for a pattern of its own.
    const input = value.split(/\r?\n/).reduce((a, b) => (b.length > a.length ? b : a));
    const args = ['grep', '--quiet', '--fixed-strings', '-f', '-', base, '--'];
    const result = await tryGit(repo, args, { input, env: IN_ENGLISH });
    if (result.ok) committed.add(value);
    else raiseFailure(args, result);
  }
  return copied.filter(({ value }) => !committed.has(value));
}

/** The paths where a change adds a secret. It reads git's objects, so the working tree may have moved on. */
export async function findSecrets(
  repo: Repo,
  { base, files }: Change,
  known: Redactor['credentials'],
): Promise<string[]> {
  const paths = new Map<string, string[]>();
  for (const { before, after, path, from = path } of files.filter(({ after }) => after)) {
    for (const [id, name] of [
      [before, from],
      [after, path],
    ] as const)
      if (id !== undefined) paths.set(id, (paths.get(id) ?? []).concat(name));
  }
  const found = new Map<string, string[]>();
  const copied: CopiedSecret[] = [];
  for await (const [id, text] of textsOfBlobs(repo, [...paths.keys()])) {
    for (const path of paths.get(id) ?? []) {
      found.set(`${id} ${path}`, secretsIn(path, text));
      copied.push(...copiesIn(path, text, known));
    }
  }
  const byLooks = withSecrets(files, ({ before, after, path, from = path }) => ({
    before: () => found.get(`${before} ${from}`) ?? [],
    after: found.get(`${after} ${path}`) ?? [],
  }));
  return [...new Set([...byLooks, ...(await notInBase(repo, base, copied)).map(({ path }) => path)])];
}

function withSecrets(
  files: readonly ChangedFile[],
  secretsOf: (file: ChangedFile) => { before(): string[]; after: string[] },
): string[] {
  return files.flatMap((file) => {
    if (file.after === undefined) return [];
    const { before, after } = secretsOf(file);
    const known = new Set(after.length > 0 && file.before !== undefined ? before() : []);
    // Of a file that was tracked already, only new credentials count.
    if (file.status === 'modified' || isPersonalName(file.from ?? '')) known.add(WHOLE_FILE);
    return after.some((secret) => !known.has(secret)) ? file.path : [];
  });
}

const KEY_STORE = /^id_(rsa|dsa|ecdsa|ed25519)(_sk)?$|\.(p12|pfx|ppk)$/i;
const WHOLE_FILE = 'the whole file';

function secretsIn(path: string, text: string): string[] {
  const isSecret = KEY_STORE.test(posix.basename(path)) || isPersonal(path, text);
  return [...(isSecret ? [WHOLE_FILE] : []), ...(isEnvFile(path) ? credentialsIn(text) : []), ...keysIn(text)];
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
