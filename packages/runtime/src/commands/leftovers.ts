import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { RalphError } from '../errors.js';
import { answer, fields, git, type Repo } from '../git/git.js';
import { localRoot, treesHomeOf } from '../record/local/folders.js';
import { stateFilesOf } from '../record/names.js';
import { entriesOf, lookAt, relativePath } from '../text/files.js';
import { count, shellWord } from '../text/words.js';
import { findLoops, findWorkspace } from '../workspace/workspace.js';
import { statusOf } from './status.js';

/** Something of Ralph's that only the user can give up, and the command that deletes it. */
export interface Leftover {
  what: string;
  command: string;
}

const GENERATED = ['.github/workflows/ralph.yml', '.claude/skills/ralph', '.agents/skills/ralph'];

/** All that stays once Ralph is uninstalled. Commands are for `cwd`, and leave out the files that are being `deleted`. */
export async function findLeftovers(
  cwd: string,
  deleted: readonly string[] = [],
  env = process.env,
): Promise<Leftover[]> {
  const workspace = findWorkspace({ cwd, env });
  const { repo, root } = workspace;
  const loops = findLoops(workspace);
  for (const { plan, running, interrupted } of loops.map((loop) => statusOf(workspace, loop))) {
    if (running) throw new RalphError(`A loop is running on ${plan}.`, 'End it first, with "ralph cancel".');
    if (interrupted) throw new RalphError(`A run on ${plan} was killed.`, 'Run Ralph once more, to save its work.');
  }

  const files = (what: string, paths: readonly string[]): Leftover[] => {
    const there = paths.filter(existsSync).map((path) => relativePath(workspace.cwd, path));
    const words = [...new Set(there)].filter((path) => !deleted.includes(path)).map(shellWord);
    return words.length > 0 ? [{ what, command: `rm -rf -- ${words.join(' ')}` }] : [];
  };
  const ofPlans = loops.flatMap(({ plan }) => {
    const { iterations, ...state } = stateFilesOf(plan);
    return files(
      `The plan ${plan}, with its state`,
      [plan, ...Object.values(state)].map((path) => join(root, path)),
    );
  });
  const archives = repo ? await archivesIn(repo) : [];
  const trees = treesHomeOf({ env, root });
  return [
    ...files(
      'The workflow and the skills, which need Ralph',
      GENERATED.map((path) => join(workspace.cwd, path)),
    ),
    ...ofPlans,
    ...files('Archived plans', archives),
    ...(repo ? await refsIn(repo) : []),
    ...files('Transcripts, events and the state of finished plans', [localRoot(repo, root)]),
    ...files(`Ralph's work trees and check trees, which take ${Math.ceil(bytesIn(trees) / 2 ** 20)} MB`, [trees]),
  ];
}

function bytesIn(path: string): number {
  const stats = lookAt(path);
  const within = stats?.isDirectory() ? entriesOf(path).map(({ name }) => bytesIn(join(path, name))) : [];
  return within.reduce((sum, bytes) => sum + bytes, stats?.size ?? 0);
}

async function archivesIn(repo: Repo): Promise<string[]> {
  const paths = fields(await git(repo, ['ls-files', '-z', '--', ':(glob)**/.ralph/archive/**']));
  return paths.map((path) => join(repo.root, path.replace(/(^|\/)\.ralph\/archive\/.*/s, '$1.ralph/archive')));
}

async function refsIn(repo: Repo): Promise<Leftover[]> {
  const namesBelow = async (prefix: string): Promise<string[]> =>
    (await answer(repo, ['for-each-ref', '--format=%(refname)', prefix]))?.split('\n') ?? [];
  const refs = await namesBelow('refs/ralph/');
  const branches = (await namesBelow('refs/heads/ralph/')).map((ref) => shellWord(ref.replace('refs/heads/', '')));
  return [
    refs.length > 0 && {
      what: `${count(refs.length, 'ref')} with parked work, or with a branch as it was before --tidy`,
      command: "git for-each-ref --format='delete %(refname)' refs/ralph/ | git update-ref --stdin",
    },
    branches.length > 0 && {
      what: "Ralph's branches, which may hold work that is not merged",
      command: `git branch -D ${branches.join(' ')}`,
    },
  ].filter((each) => each !== false);
}
