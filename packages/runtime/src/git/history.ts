import { posix } from 'node:path';
import { fingerprint, MASK } from '../text/fingerprint.js';
import { oneLine } from '../text/words.js';
import { git, type Repo } from './git.js';
import { readHead } from './head.js';

const KINDS = ['plan', 'work', 'stop', 'close', 'finish', 'attempt'] as const;
/** `plan` holds the user's words, `work` an agent's accepted work, and `stop`, `close` and `finish` only state. */
export type CommitKind = (typeof KINDS)[number];

/** Has `readCommits` give paths. Those of a merge are the files that differ from both parents. */
export const WITH_PATHS: readonly string[] = ['-c', '--no-renames', '--name-only'];

/** Five fields and the paths. A merge has a NUL before its paths, as each commit has before its hash. */
const LOGGED = /\0((?:[^\0]*\0){5})(?:\n|\0(?!\w{40,64}\0[\w ]*\0\d))?((?:[^\0]+\0)*)/g;

/** A commit, and what its trailers say. Commits are found by those, because a rebase changes every hash. */
export interface RalphCommit {
  sha: string;
  parents: string[];
  committedAt: string;
  subject: string;
  /** Empty where they were not asked for. */
  paths: string[];
  /** Absent in a commit of the user's. */
  kind?: CommitKind;
  iteration?: number;
  plan?: Name;
  phase?: Name;
}

interface Name {
  /** For people: it may be cut short or redacted. */
  shown: string;
  /** Absent in the commits of release 0.1. */
  digest?: string;
}

/** The last lines of a commit's message. */
export function trailersOf(
  about: { kind: CommitKind; iteration: number; plan: string; key?: string; together?: readonly { key: string }[] },
  redact: (text: string) => string,
): string[] {
  const { kind, iteration, plan, together = [] } = about;
  const keys = [about, ...together].flatMap(({ key }) => key ?? []);
  return [
    planTrailer(plan),
    ...keys.map((key) => `Ralph-Phase: ${trailerValue(redact(key))}`),
    `Ralph-Kind: ${kind}`,
    `Ralph-Iteration: ${iteration}`,
    `Ralph-Plan-Digest: ${fingerprint(plan)}`,
    ...keys.map((key) => `Ralph-Phase-Digest: ${fingerprint(key)}`),
  ];
}

/** The line that every commit of a plan has. */
export function planTrailer(plan: string): string {
  return `Ralph-Plan: ${trailerValue(plan)}`;
}

export function isOfPlan(commit: RalphCommit, plan: string): boolean {
  if (!matcherOf(plan)(commit.plan)) return false;
  if (commit.plan?.digest || commit.plan?.shown === trailerValue(plan)) return true;
  // A redacted path fits many plans. The state that the commit holds tells which is meant.
  return commit.paths.some((path) => posix.dirname(path) === posix.dirname(plan));
}

export function isOfPhase(commit: RalphCommit, key: string): boolean {
  return matcherOf(key)(commit.phase);
}

/** The same for many commits. */
export function commitsOfPhase(commits: readonly RalphCommit[], key: string): RalphCommit[] {
  const matches = matcherOf(key);
  return commits.filter(({ phase }) => matches(phase));
}

/** A plan's commits on this branch, newest first, with their paths. Each has a parent. */
export async function planCommits(
  repo: Repo,
  plan: string,
  { since, most, from }: { since: string; most?: number; from?: string },
): Promise<RalphCommit[]> {
  const limit = most ? [`--max-count=${most}`] : [];
  const found = await searchBranch(repo, since, [`--grep=${planTrailer(plan)}`, `--grep=${MASK}`, ...limit], from);
  // The oldest commit of a shallow clone has no parent, so nothing tells what it changed.
  const own = found.filter((commit) => commit.parents.length > 0 && isOfPlan(commit, plan));
  const wasCrowdedOut = found.length === most && own.length < most;
  return wasCrowdedOut ? (await planCommits(repo, plan, { since, from })).slice(0, most) : ofLatestPlan(own);
}

/** Ralph's commits on this branch, newest first. One walk serves every plan. */
export function ralphCommits(repo: Repo, since: string): Promise<RalphCommit[]> {
  return searchBranch(repo, since, ['--grep=Ralph-Plan: ']);
}

/** Of the commits for one file, newest first, those that came after any earlier plan in it. */
export function ofLatestPlan(commits: readonly RalphCommit[]): RalphCommit[] {
  let lowest = Infinity;
  for (const [at, { kind, iteration, paths }] of commits.entries()) {
    // The numbers start again with each plan.
    if (kind === 'finish' || (kind === 'close' && (iteration ?? 0) >= lowest)) return commits.slice(0, at);
    // Before its first iteration a plan has no log, so this commit has removed that of the last.
    if (kind === 'plan' && iteration === 0 && paths.some((path) => path.endsWith('ralph_log.md')))
      return commits.slice(0, at + 1);
    if (kind === 'work' && iteration !== undefined) lowest = Math.min(lowest, iteration);
  }
  return [...commits];
}

/** The commits that `git log` lists for these arguments. */
export async function readCommits(repo: Repo, args: readonly string[]): Promise<RalphCommit[]> {
  const format = ['', '%H', '%P', '%cI', '%(trailers:only,unfold)', '%B'].join('%x00');
  const log = ['-c', 'log.showRoot=false', 'log', '-z', '--no-show-signature', '--encoding=UTF-8'];
  const output = await git(repo, [...log, `--format=${format}`, ...args, '--']);
  return [...output.matchAll(LOGGED)].map(([, header = '', paths = '']) => ({
    ...parseCommit(header.split('\0')),
    paths: paths.split('\0').slice(0, -1),
  }));
}

/** The commits that the refs below `prefix` name. */
export async function refCommits(repo: Repo, prefix: string): Promise<(RalphCommit & { ref: string })[]> {
  const atoms = ['refname', 'objectname', 'parent', 'committerdate:iso-strict', 'trailers:only,unfold', 'contents'];
  const output = await git(repo, ['for-each-ref', `--format=${atoms.map((atom) => `%(${atom})%00`).join('')}`, prefix]);
  return [...output.matchAll(/([^\0\n]+)\0((?:[^\0]*\0){5})/g)].map(([, ref = '', header = '']) => ({
    ...parseCommit(header.split('\0')),
    ref,
  }));
}

async function searchBranch(repo: Repo, since: string, filters: string[], tip = 'HEAD'): Promise<RalphCommit[]> {
  // The date only spares git the walk through older history. A day covers clocks that disagree.
  const from = (Date.parse(since) || 0) - 86_400_000;
  const recent = from > 0 ? [`--since=${new Date(from).toISOString()}`] : [];
  try {
    return await readCommits(repo, [...WITH_PATHS, '--fixed-strings', ...filters, ...recent, tip]);
  } catch (error) {
    const { branch, commit } = await readHead(repo);
    if (branch !== undefined && commit === undefined) return [];
    throw error;
  }
}

function parseCommit([sha = '', parents = '', date = '', trailers = '', message = '']: string[]): RalphCommit {
  const lines = trailers.split('\n');
  const valueOf = (key: string): string | undefined =>
    lines.flatMap((line) => (line.startsWith(`${key}: `) ? line.slice(key.length + 2) : [])).join() || undefined;
  const nameOf = (key: string): Name | undefined => {
    const shown = valueOf(key);
    return shown === undefined ? undefined : { shown, digest: valueOf(`${key}-Digest`) };
  };
  const commit = {
    sha,
    parents: parents.split(' ').filter(Boolean),
    committedAt: new Date(Date.parse(date) || 0).toISOString(),
    subject: message.split('\n', 1)[0] ?? '',
    paths: [],
  };
  const [plan, phase] = [nameOf('Ralph-Plan'), nameOf('Ralph-Phase')];
  if (!plan) return commit;
  const kind = KINDS.find((each) => each === valueOf('Ralph-Kind'));
  const facts = kind ? { kind, iteration: Number(valueOf('Ralph-Iteration')) } : fromFirstRelease(message, phase);
  return { ...commit, plan, phase, ...facts };
}

/** Release 0.1 said these in words alone. */
function fromFirstRelease(message: string, phase: Name | undefined): Pick<RalphCommit, 'kind' | 'iteration'> {
  const iteration = Number(/^Ralph iter (\d+):/.exec(message)?.[1]) || undefined;
  if (!phase) return { kind: /^Ralph: plan$/m.test(message) ? 'plan' : 'stop', iteration };
  return { kind: /^Ralph( iter \d+)?: closed the plan$/m.test(message) ? 'close' : 'work', iteration };
}

function matcherOf(identifier: string): (name: Name | undefined) => boolean {
  const [digest, shown] = [fingerprint(identifier), trailerValue(identifier)];
  return (name) => {
    if (!name || name.digest !== undefined) return name?.digest?.split(',').includes(digest) ?? false;
    if (!name.shown.includes(MASK)) return name.shown === shown;
    // Release 0.1 redacted its trailers.
    const parts = name.shown.split(MASK).map((part) => part.replace(/[^\w\s]/g, '\\$&'));
    return new RegExp(`^${parts.join('.+')}$`).test(shown);
  };
}

/** A trailer must be one line, and commit linters limit its length. */
function trailerValue(text: string): string {
  return oneLine(text, 80);
}
