import { createHash } from 'node:crypto';
import { homedir, tmpdir } from 'node:os';
import { basename, isAbsolute, join } from 'node:path';
import type { Repo } from '../../git/git.js';
import { isInside } from '../../text/files.js';
import { slug } from '../../text/words.js';

/** What Ralph keeps about one plan and never commits. */
const PLAN_FILES = {
  lock: 'lock',
  events: 'events.jsonl',
  lastRun: 'last-run.json',
  transcripts: 'transcripts',
  /** Why each phase's last attempt was refused, with the raw output. */
  feedback: 'feedback',
  /** What `pause`, `cancel` and `note` leave for the loop. */
  inbox: 'inbox',
  /** The journals of the plan's worktrees. */
  lanes: 'lanes',
  /** Private indexes, and diffs too large for a prompt. */
  scratch: 'scratch',
};

/** The same for one working tree, which loops take in turns. */
const TREE_FILES = {
  lock: 'lock',
  journal: 'journal.json',
  /** Present while a commit from a worktree is being checked out here. */
  arrival: 'arrival.json',
  /** What the stop hook has last judged. */
  holds: 'holds.json',
};

/** All paths are absolute. `id` names the plan in folders and refs. */
export type PlanFolder = typeof PLAN_FILES & { id: string };
export type TreeFolder = typeof TREE_FILES;

/** The id of the loop in prompt mode, which has no plan file. */
export const PROMPT_LOOP = 'prompt';

/** `ralph/` under git's common directory, or a temporary folder outside git. */
export function localRoot(repo: Repo | undefined, folder: string): string {
  return repo ? join(repo.commonDir, 'ralph') : join(tmpdir(), `ralph-${digest(folder, 12)}`);
}

/** `plan` is a path from the repository's root, or undefined for prompt mode. */
export function planFolder(root: string, plan: string | undefined): PlanFolder {
  const id = plan === undefined ? PROMPT_LOOP : idOfPlan(plan);
  return { id, ...within(join(root, 'plans', id), PLAN_FILES) };
}

export function idOfPlan(plan: string): string {
  return `${slug(plan.replace(/\.\w+$/, ''))}-${digest(plan, 4)}`;
}

export function treeFolderOf({ repo, root }: { repo?: Repo; root: string }): TreeFolder {
  const id = !repo || repo.gitDir === repo.commonDir ? 'main' : digest(repo.gitDir, 8);
  return within(join(localRoot(repo, root), 'trees', id), TREE_FILES);
}

function within<Names extends Record<string, string>>(folder: string, names: Names): Names {
  return Object.fromEntries(Object.entries(names).map(([key, name]) => [key, join(folder, name)])) as Names;
}

export function digest(text: string, length = 16): string {
  return createHash('sha256').update(text).digest('hex').slice(0, length);
}

/**
 * The folder of a checkout's trees. It lies outside the repository: many tools skip any path that holds `.git`, and
 * Node would find the checkout's packages.
 */
export function treesHomeOf({ env, root }: Pick<Repo, 'env' | 'root'>): string {
  const caches = [env.XDG_CACHE_HOME, env.LOCALAPPDATA, join(env.HOME || homedir(), '.cache')];
  const cache = caches.find((each) => each && isAbsolute(each) && !isInside(root, each)) ?? tmpdir();
  return join(cache, 'nx-ralph', `${slug(basename(root))}-${digest(root, 8)}`);
}
