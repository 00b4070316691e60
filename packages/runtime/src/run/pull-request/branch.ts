import { posix } from 'node:path';
import {
  baseKey,
  findPlanBranch,
  firstBranchOf,
  isPlanBranch,
  numberOf,
  type PlanBranch,
} from '../../deliver/forge/branches.js';
import type { PullRequest } from '../../deliver/forge/forge.js';
import { openForge } from '../../deliver/forge/open.js';
import { Remote } from '../../deliver/remote/remote.js';
import { findTarget, type Target } from '../../deliver/remote/target.js';
import { RalphError } from '../../errors.js';
import type { Stop } from '../../events.js';
import { readBlobs } from '../../git/change.js';
import { answer, git, tryGit, type Repo } from '../../git/git.js';
import { isAncestor, readHead, resolveCommit } from '../../git/head.js';
import { partOf } from '../../plan/origins.js';
import type { Session } from '../../session/session.js';
import { clip, shellWord } from '../../text/words.js';
import { reasonToIdle } from '../../workspace/idle.js';
import type { Job } from '../../workspace/job.js';
import { reasonToWait } from '../../workspace/parts.js';
import type { GitHub } from '../../deliver/forge/github.js';
import { PUSH_TOKEN } from '../../process/push-token.js';

/** A plan's own branch, and the one into which it is to be merged. */
export interface Branches {
  repo: Repo;
  forge: GitHub;
  own: Remote;
  base: Remote;
  /** The open pull request, once there is one. */
  request?: PullRequest;
  /** The branch that is checked out, or that CI names for a detached head. */
  current: string;
}

/** Finds them, and changes nothing. */
export async function findBranches(session: Session, job: Job, repo: Repo): Promise<Branches> {
  const { id } = job.folder;
  const target = await findTarget(repo);
  const { forge, pushing } = await forgeFor(session, repo, target);
  const remoteAt = (branch: string): Remote => new Remote(session, pushing, { ...target, branch }, id);

  const prefix = firstBranchOf(id);
  const remote = await remoteAt(prefix).branchesLike(`${prefix}*`);
  const local = await answer(repo, ['for-each-ref', '--format=%(refname:lstrip=2)', `refs/heads/${prefix}*`]);
  const { name, request } = await findPlanBranch(forge, id, { remote, local: local?.split('\n') });
  if (request?.state === 'closed') throw wasRejected({ name, request });

  const current = target.branch;
  const from = isPlanBranch(current) ? await answer(repo, ['config', '--get', baseKey(current)]) : current;
  const isShared = !request && from !== undefined && (await remoteAt(from).branchesLike(from)).includes(from);
  const base = request?.base ?? (isShared ? from : await forge.defaultBranch());
  return { repo, forge, own: remoteAt(name), base: remoteAt(base), request, current };
}

export function wasRejected({ name, request }: PlanBranch): RalphError {
  return new RalphError(
    `The plan's pull request was closed without a merge: ${request?.url}`,
    `Reopen it to go on, or delete the branch ${name} on the remote to start over.`,
  );
}

/** Checks the plan's branch out, and starts it if need be. Returns why not, where a new one would stay empty. */
export async function enterBranch(session: Session, job: Job, branches: Branches): Promise<Stop | undefined> {
  const { repo, own, base } = branches;
  const { branch: name, remote } = own.target;
  const head = await readHead(repo);
  if (head.branch === `refs/heads/${name}`) return undefined;

  const [tip, local] = [await own.tip(), await resolveCommit(repo, `refs/heads/${name}`)];
  const isEmpty = !tip && (!local || (head.commit !== undefined && (await isAncestor(repo, local, head.commit))));
  const needless = isEmpty ? ((await reasonToStay(job, branches)) ?? (await waitsOnBase(job, branches))) : undefined;
  if (needless) return needless;

  const start = isEmpty ? await startOf(job, branches) : (local ?? tip ?? '');
  const { ok, stderr } = await tryGit(repo, ['switch', '--quiet', '--no-track', '-C', name, start]);
  if (!ok) {
    throw new RalphError(
      `Git cannot switch to ${name}, the plan's branch:\n${clip(stderr.trim(), 1000)}`,
      'Commit or stash your edits, and run again. Once a plan has its branch, edit it there.',
    );
  }
  await git(repo, ['config', baseKey(name), base.target.branch]);
  await git(repo, ['config', `branch.${name}.remote`, remote]);
  await git(repo, ['config', `branch.${name}.merge`, `refs/heads/${name}`]);
  session.say('info', `Switched to the branch ${name}, which goes into ${base.target.branch}.`);
  return undefined;
}

async function reasonToStay(job: Job, { repo, base, current }: Branches): Promise<Stop | undefined> {
  if (!job.store.isClosed || job.settings.repair) return reasonToIdle(job);
  const { branch } = base.target;
  if (numberOf(current, job.folder.id) > 0) {
    const remedy = `Go on with "git switch ${shellWord(branch)}" and "git pull".`;
    return { outcome: 'nothing-to-do', message: 'The plan is closed, and so is its pull request.', remedy };
  }
  const tip = await base.tip();
  const isThere = tip && job.head && (await isAncestor(repo, job.head, tip));
  return isThere ? { outcome: 'nothing-to-do', message: `The plan is closed, and ${branch} has its work.` } : undefined;
}

/** A part of a campaign starts from a base that has the others, or each pull request would bring its own copy of them. */
async function waitsOnBase({ store }: Job, { repo, base }: Branches): Promise<Stop | undefined> {
  const { plan } = store.state;
  const part = partOf(plan);
  if (!part) return undefined;
  const tip = await base.tip();
  const names = [plan.path, ...part.waitsFor].map((path) => `${tip}:${path}`);
  const blobs = tip === undefined ? undefined : await readBlobs(repo, names);
  if (blobs?.has(`${tip}:${plan.path}`)) return reasonToWait(plan, (path) => blobs.get(`${tip}:${path}`));
  throw new RalphError(
    `${plan.path} is not on ${base.name}.`,
    `Commit ${posix.dirname(plan.path)}, and get it onto that branch. Every pull request of the campaign starts there.`,
  );
}

/** Never another branch of Ralph's, whose commits belong to another pull request or have been squashed. */
async function startOf(job: Job, { repo, base, current }: Branches): Promise<string> {
  if (!isPlanBranch(current)) return 'HEAD';
  const isMerged = numberOf(current, job.folder.id) > 0;
  const local = isMerged ? undefined : await resolveCommit(repo, `refs/heads/${base.target.branch}`);
  return local ?? (await base.tip()) ?? 'HEAD';
}

/** The run's forge, and the repository as git should see it when it talks to the remote. */
async function forgeFor(session: Session, repo: Repo, { urls }: Target): Promise<{ forge: GitHub; pushing: Repo }> {
  const { forge, token, host } = await openForge({
    env: { ...session.env, ...session.withheld },
    cwd: repo.root,
    remoteUrl: async () => urls.at(-1) ?? '',
    async pause(ms, message) {
      await session.wait(ms, message === undefined ? undefined : { reason: 'back-off', message });
      return !session.signal.aborted;
    },
  });
  // The token of `gh` is in no variable.
  session.keepSecret({ [PUSH_TOKEN]: token });

  // A credential helper may have relied on a variable that is now withheld.
  const isWithheld = Object.values(session.withheld).some((value) => value?.trim() === token);
  const isForHost = urls.every((url) => URL.canParse(url) && /^https?:/.test(url) && new URL(url).hostname === host);
  return { forge, pushing: isWithheld && isForHost ? { ...repo, env: { [PUSH_TOKEN]: token, ...repo.env } } : repo };
}
