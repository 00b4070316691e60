import { cpSync, existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { Excerpt } from '../process/excerpt.js';
import { safePath } from '../process/guarded.js';
import type { Launcher } from '../process/launcher.js';
import { stream } from '../process/stream.js';
import { which } from '../process/which.js';
import { entriesOf } from '../text/folders.js';
import { plain, shellWord } from '../text/words.js';
import { fields, git, type Repo } from './git.js';

type HookName = 'pre-commit' | 'prepare-commit-msg' | 'commit-msg' | 'post-commit';

/** The message as the hooks left it and the files that they staged, or else what the one that failed printed. */
type HookResult = { message: string; staged: string[] } | { failure: string };

const SHARED = ['config', 'info', 'refs', 'packed-refs', 'reftable', 'shallow'];
const OWN = /^(HEAD|index|config\.worktree|sharedindex\..*)$/;
const MOST_ANSWER_BYTES = 16 * 1024 * 1024;

/** Its arguments are the message's file and the hooks. It answers on standard output, which no hook gets. */
const RUN_HOOKS = `
message=$1; shift
cat > "$message" && before=$(git write-tree) || exit
for hook; do
  [ -x "$hook" ] || continue
  case $hook in
    */prepare-commit-msg) "$hook" "$message" message ;;
    */commit-msg) "$hook" "$message" ;;
    *) "$hook" ;;
  esac >&2 || exit
done
git diff-index --cached --name-only -z "$before" && cat "$message"`;

export async function hooksFolder(repo: Repo): Promise<string> {
  // Without the settings that Ralph adds, one of which may turn hooks off.
  const env = { GIT_CONFIG_PARAMETERS: repo.env.GIT_CONFIG_PARAMETERS };
  return resolve(repo.root, await git(repo, ['rev-parse', '--git-path', 'hooks'], { env }));
}

export async function hasHook(repo: Repo, name: string): Promise<boolean> {
  return existsSync(join(await hooksFolder(repo), name));
}

/**
 * Runs commit hooks apart from the commit, so that they can be in a sandbox while git signs outside it. They may not
 * write git's folder there, yet hooks such as lint-staged stash and stage. So their `git` uses a disposable copy.
 */
export async function runHooksApart(
  repo: Repo,
  names: readonly HookName[],
  message: string,
  { launcher, signal }: { launcher: Launcher; signal: AbortSignal },
): Promise<HookResult> {
  const from = await hooksFolder(repo);
  const hooks = names.map((name) => join(from, name)).filter(existsSync);
  if (hooks.length === 0) return { message, staged: [] };

  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'ralph-hooks-')));
  const [answer, output] = [new Excerpt(MOST_ANSWER_BYTES), new Excerpt(16_384)];
  try {
    const { code } = await stream(launcher, {
      purpose: 'commit',
      file: '/bin/sh',
      args: ['-c', RUN_HOOKS, 'sh', join(folder, 'COMMIT_EDITMSG'), ...hooks],
      cwd: repo.root,
      env: { ...repo.env, GIT_EDITOR: ':', PATH: `${gitOnCopy(repo, folder)}${delimiter}${repo.env.PATH}` },
      lent: [folder],
      input: message,
      signal,
      onStdout: (text) => answer.add(text),
      onStderr: (text) => output.add(text),
    });
    const said = `${plain(output.toString())}${signal.aborted ? '\n[ended: it took too long]' : ''}`.trim();
    if (code !== 0) return { failure: said };
    const text = answer.toString();
    const end = text.lastIndexOf('\0') + 1;
    return { message: text.slice(end), staged: fields(text.slice(0, end)) };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/**
 * Returns a folder for PATH, with a `git` that uses a copy of git's folder for this repository and no other.
 * GIT_DIR would not do: lint-staged unsets it, and it would mislead a test that makes its own repository.
 */
function gitOnCopy(repo: Repo, folder: string): string {
  const [copy, bin] = [join(folder, 'git'), join(folder, 'bin')];
  copyGitFolder(repo, copy);
  const real = shellWord(which('git', { PATH: safePath(repo.env, repo.root) }) ?? '/usr/bin/git');
  const script = `#!/bin/sh
case " $* " in *' -C '* | *' init '* | *' clone '*) exec ${real} "$@" ;; esac
if [ "$(${real} rev-parse --absolute-git-dir 2>/dev/null)" = ${shellWord(realpathSync(repo.gitDir))} ]; then
  export GIT_DIR=${shellWord(copy)} GIT_WORK_TREE=${shellWord(repo.root)}
fi
exec ${real} "$@"
`;
  mkdirSync(bin);
  writeFileSync(join(bin, 'git'), script, { mode: 0o755 });
  return bin;
}

/** The objects are borrowed, not copied. */
function copyGitFolder({ gitDir, commonDir }: Repo, copy: string): void {
  mkdirSync(join(copy, 'objects', 'info'), { recursive: true });
  writeFileSync(join(copy, 'objects', 'info', 'alternates'), `${join(commonDir, 'objects')}\n`);
  const take = (from: string, name: string): void =>
    cpSync(join(from, name), join(copy, name), { recursive: true, preserveTimestamps: true, filter: existsSync });
  for (const name of SHARED) take(commonDir, name);
  for (const { name } of entriesOf(gitDir)) if (OWN.test(name)) take(gitDir, name);
}
