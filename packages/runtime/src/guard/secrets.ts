import { posix } from 'node:path';
import type { Change, ChangedFile } from '../git/change.js';
import type { Repo } from '../git/git.js';
import { count } from '../text/words.js';
import { textsOfBlobs } from './contents.js';
import type { Rule } from './rule.js';

export const secrets: Rule = {
  name: 'secrets',
  compares: (file, { textAfter }) => keysIn(textAfter(file)).length > 0,
  judge({ files, textBefore, textAfter }) {
    const found = withSecrets(files, {
      before: (file) => keysIn(textBefore(file)),
      after: (file) => keysIn(textAfter(file)),
    });
    if (found.length === 0) return [];
    const message =
      `The change adds an environment file or a private key, in ${count(found.length, 'file')}. ` +
      'Keep secrets out of git: placeholders go in .env.example, and a test makes its keys as it runs.';
    return [{ message, files: found }];
  },
};

/** The paths where a change adds a secret. It reads git's objects, so the working tree may have moved on. */
export async function findSecrets(repo: Repo, { files }: Change): Promise<string[]> {
  const keys = new Map<string | undefined, string[]>();
  const ids = files.flatMap(({ before, after }) => (after === undefined ? [] : [before ?? after, after]));
  for await (const [id, text] of textsOfBlobs(repo, ids)) keys.set(id, keysIn(text));
  return withSecrets(files, {
    before: (file) => keys.get(file.before) ?? [],
    after: (file) => keys.get(file.after) ?? [],
  });
}

function withSecrets(
  files: readonly ChangedFile[],
  keys: Record<'before' | 'after', (file: ChangedFile) => string[]>,
): string[] {
  const addsKey = (file: ChangedFile): boolean => {
    const now = keys.after(file);
    const known = new Set(now.length > 0 ? keys.before(file) : []);
    return now.some((key) => !known.has(key));
  };
  const addsFile = ({ status, path, from = '' }: ChangedFile): boolean =>
    (status === 'added' || status === 'renamed') && isSecretName(path) && !isSecretName(from);
  return files.filter((file) => addsFile(file) || addsKey(file)).map(({ path }) => path);
}

const EXAMPLE = /[._-](examples?|samples?|templates?|tmpl|tpl|dist|defaults?|schema|d\.ts)($|[._-])/;
const KEY_STORE = /^id_(rsa|dsa|ecdsa|ed25519)(_sk)?$|\.(p12|pfx|ppk)$/;

function isSecretName(path: string): boolean {
  const name = posix.basename(path).toLowerCase();
  return name.startsWith('.env') ? !EXAMPLE.test(name) : KEY_STORE.test(name);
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
