import { createHash } from 'node:crypto';
import { homedir, tmpdir } from 'node:os';
import { basename, isAbsolute, join } from 'node:path';
import type { Repo } from '../../git/git.js';
import { isInside } from '../../text/files.js';
import { slug } from '../../text/words.js';

/** What Ralph keeps about one plan and never commits. All paths are absolute. */
export interface PlanFolder {
  /** Names the plan in folders and refs. */
  id: string;
  lock: string;
  events: string;
  lastRun: string;
  transcripts: string;
  /** Why each phase's last attempt was refused, with the raw output. */
  feedback: string;
  /** What `pause`, `cancel` and `note` leave for the loop. */
  inbox: string;
  /** The journals of the plan's worktrees. */
  lanes: string;
  /** Private indexes, and diffs too large for a prompt. */
  scratch: string;
}

/** The same for one working tree, which loops take in turns. */
export interface TreeFolder {
  lock: string;
  journal: string;
  /** Present while a commit from a worktree is being checked out here. */
  arrival: string;
  /** What the stop hook has last judged. */
  holds: string;
}

/** The id of the loop in prompt mode, which has no plan file. */
export const PROMPT_LOOP = 'prompt';

/** `ralph/` under git's common directory, or a temporary folder outside git. */
export function localRoot(repo: Repo | undefined, folder: string): string {
  return repo ? join(repo.commonDir, 'ralph') : join(tmpdir(), `ralph-${digest(folder, 12)}`);
}

/** `plan` is a path from the repository's root, or undefined for prompt mode. */
export function planFolder(root: string, plan: string | undefined): PlanFolder {
  const id = plan === undefined ? PROMPT_LOOP : `${slug(plan.replace(/\.\w+$/, ''))}-${digest(plan, 4)}`;
  const at = (name: string): string => join(root, 'plans', id, name);
  return {
    id,
    lock: at('lock'),
    events: at('events.jsonl'),
    lastRun: at('last-run.json'),
    transcripts: at('transcripts'),
    feedback: at('feedback'),
    inbox: at('inbox'),
    lanes: at('lanes'),
    scratch: at('scratch'),
  };
}

export function treeFolderOf({ repo, root }: { repo?: Repo; root: string }): TreeFolder {
  const id = !repo || repo.gitDir === repo.commonDir ? 'main' : digest(repo.gitDir, 8);
  const at = (name: string): string => join(localRoot(repo, root), 'trees', id, name);
  return { lock: at('lock'), journal: at('journal.json'), arrival: at('arrival.json'), holds: at('holds.json') };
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
