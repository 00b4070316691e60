import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { RalphError } from '../errors.js';
import { fields, git, type Repo } from '../git/git.js';
import { listRefs } from '../git/head.js';
import { localRoot, treesHomeOf } from '../record/local/folders.js';
import { stateFilesOf } from '../record/names.js';
import { entriesOf, lookAt, relativePath } from '../text/files.js';
import { count, shellWord } from '../text/words.js';
import { findLoops, findWorkspace } from '../workspace/workspace.js';
import { refuseKilled, statusOf } from './status.js';

/** Something of Ralph's that only the user can give up, and the command that deletes it. */
interface Leftover {
  what: string;
  command: string;
}

const GENERATED = ['.github/workflows/ralph.yml', '.claude/skills/ralph', '.agents/skills/ralph'];

/** All that stays once Ralph is uninstalled. Commands are for `cwd`, and leave out the files that are being `deleted`. */
export async function findLeftovers(cwd: string, deleted: readonly string[]): Promise<Leftover[]> {
  const workspace = findWorkspace({ cwd });
  const { repo, root } = workspace;
  const loops = findLoops(workspace);
  for (const status of loops.map((loop) => statusOf(workspace, loop))) {
    if (status.running)
      throw new RalphError(`A loop is running on ${status.plan}.`, 'End it first, with "ralph cancel".');
    refuseKilled(status);
  }

  const files = (what: string, paths: readonly string[], folder = root): Leftover[] => {
    const there = paths.map((path) => resolve(folder, path)).filter(existsSync);
    const names = new Set(there.map((path) => relativePath(workspace.cwd, path)));
    const words = [...names].filter((path) => !deleted.includes(path));
    return words.length > 0 ? [{ what, command: `rm -rf -- ${words.map(shellWord).join(' ')}` }] : [];
  };
  const ofPlans = loops.flatMap(({ plan }) => {
    const { iterations, ...state } = stateFilesOf(plan);
    return files(`The plan ${plan}, with its state`, [plan, ...Object.values(state)]);
  });
  const archived = repo ? fields(await git(repo, ['ls-files', '-z', '--', ':(glob)**/.ralph/archive/**'])) : [];
  const archives = archived.map((path) => path.replace(/(^|\/)\.ralph\/archive\/.*/s, '$1.ralph/archive'));
  const trees = treesHomeOf({ env: process.env, root });
  return [
    ...files('The workflow and the skills, which need Ralph', GENERATED, workspace.cwd),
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

async function refsIn(repo: Repo): Promise<Leftover[]> {
  const refs = await listRefs(repo, 'refs/ralph/');
  const branches = (await listRefs(repo, 'refs/heads/ralph/')).map((ref) => shellWord(ref.replace('refs/heads/', '')));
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
