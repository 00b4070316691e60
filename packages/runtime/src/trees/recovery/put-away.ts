import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join, posix } from 'node:path';
import { ATTEMPTS } from '../../git/attempts.js';
import { answer, git, literal, type Repo } from '../../git/git.js';
import { isAncestor, resolveCommit } from '../../git/head.js';
import { removeEmptyFolders } from '../../git/tree.js';
import { digest, localRoot, planFolder, treeFolderOf } from '../../record/local/folders.js';
import { stateFilesOf } from '../../record/names.js';
import { readStored } from '../../record/stored.js';
import { readIfPresent, removeDurably, replaceDurably } from '../../text/files.js';
import type { Workspace } from '../../workspace/workspace.js';

type UsersTree = Pick<Workspace, 'repo' | 'root'>;

/** Where a plan's history stays on this machine once it has left the tree. */
export interface Shelf {
  /** Absolute. */
  folder: string;
  /** The start of its refs. */
  refs: string;
}

/** All that putting a plan away does to the tree. It is written down first, so that any kill can be made good. */
export interface PutAway<Result = unknown> {
  version: 1;
  plan: string;
  shelf: Shelf;
  /** Nothing is done unless the branch has reached it. */
  commit?: string;
  /** `was` is a digest, and `content` is in base 64. Each is absent where there is no such file. */
  edits: { path: string; was?: string; content?: string }[];
  /** That of `ralph finish`, for when it is typed again after a kill. */
  result?: Result;
}

export function shelfFor({ repo, root }: UsersTree, plan: string, now: Date): Shelf {
  const local = localRoot(repo, root);
  const name = `${planFolder(local, plan).id}/${now.toISOString().replace(/[-:.]/g, '')}`;
  // Outside git, the local folder is a temporary one.
  const home = repo ? join(local, 'finished') : join(root, stateFilesOf(plan).folder, 'archive', 'state');
  return { folder: join(home, name), refs: `refs/ralph/finished/${name}/` };
}

/** Copies each file that is about to change to the shelf, and notes the edits. `undefined` deletes a file. */
export function preparePutAway(
  tree: UsersTree,
  step: Omit<PutAway, 'version' | 'edits'>,
  contents: ReadonlyMap<string, Buffer | undefined>,
): void {
  const edits = [...contents].map(([path, content]) => {
    const bytes = readIfPresent(join(tree.root, path));
    // Under its own name, the copy of a plan could be taken for a plan.
    const name = posix.relative(posix.dirname(step.plan), path) + (path === step.plan ? '.txt' : '');
    if (bytes) replaceDurably(join(step.shelf.folder, name), bytes);
    return { path, was: digestOf(bytes), content: content?.toString('base64') };
  });
  replaceDurably(notePath(tree), JSON.stringify({ version: 1, ...step, edits } satisfies PutAway));
}

export function pendingPutAway<Result>(tree: UsersTree): PutAway<Result> | undefined {
  return readStored<PutAway<Result>>(notePath(tree));
}

/** Makes the noted edits, but for files that someone has changed since. The caller holds the tree. */
export async function completePutAway(tree: UsersTree): Promise<void> {
  const { repo } = tree;
  const root = repo?.root ?? tree.root;
  const step = pendingPutAway(tree);
  if (!step) return;
  if (await hasBegun(tree, step)) {
    for (const { path, was, content } of step.edits) {
      const file = join(root, path);
      if (digestOf(readIfPresent(file)) !== was) continue;
      if (content === undefined) rmSync(file, { force: true });
      else replaceDurably(file, Buffer.from(content, 'base64'));
      removeEmptyFolders(dirname(file), join(root, dirname(step.plan)));
    }
    const paths = literal(step.edits.map(({ path }) => path));
    if (repo && step.commit) await git(repo, ['reset', '-q', '--', ...paths]);
    await shelveLocalState(tree, step);
  } else {
    rmSync(step.shelf.folder, { recursive: true, force: true });
  }
  removeDurably(notePath(tree));
}

export async function hasBegun({ repo }: UsersTree, { commit }: PutAway): Promise<boolean> {
  if (!repo || commit === undefined) return true;
  return (await resolveCommit(repo, commit)) !== undefined && isAncestor(repo, commit, 'HEAD');
}

/** The next plan in the same file must not meet this one's events, refusals or attempts. */
async function shelveLocalState({ repo, root }: UsersTree, { plan, shelf, result }: PutAway): Promise<void> {
  const { id, events, lastRun, transcripts, feedback, inbox } = planFolder(localRoot(repo, root), plan);
  // Where a new plan has already taken the place of the old, a waiting note is for the new one.
  for (const path of [events, lastRun, transcripts, feedback, ...(result ? [inbox] : [])].filter(existsSync)) {
    const kept = join(shelf.folder, basename(path));
    // Transcripts are not redacted, so they never enter the tree.
    if (!repo || existsSync(kept)) rmSync(path, { recursive: true });
    else {
      mkdirSync(shelf.folder, { recursive: true });
      renameSync(path, kept);
    }
  }
  if (repo) await moveRefs(repo, `${ATTEMPTS}${id}/`, `${shelf.refs}attempts/`);
}

async function moveRefs(repo: Repo, from: string, to: string): Promise<void> {
  const listed = await answer(repo, ['for-each-ref', '--format=%(objectname) %(refname)', from]);
  const commands = listed?.split('\n').map((line) => {
    const [sha, ref = ''] = line.split(' ');
    return `update ${to}${ref.slice(from.length)} ${sha}\ndelete ${ref}\n`;
  });
  if (commands) await git(repo, ['update-ref', '--stdin'], { input: commands.join('') });
}

function digestOf(bytes: Buffer | undefined): string | undefined {
  return bytes && digest(bytes.toString('latin1'));
}

function notePath(tree: UsersTree): string {
  return join(dirname(treeFolderOf(tree).journal), 'put-away.json');
}
