/** From what GitHub sends to what a `Forge` returns. */
import type { Issue, Labelling, Place, PullRequest, Remark } from '../forge.js';

/** Octokit gives a bigint only for a number past 2^53, which no id has reached. */
export type Id = number | bigint;
/** Null for an account that has been deleted. */
type User = { login: string; type: string } | null;

interface RawIssue {
  number: number;
  title: string;
  body?: string | null;
  user: User;
  labels: (string | { name?: string })[];
  state: string;
  updated_at: string;
}

export interface RawPullRequest {
  number: number;
  html_url: string;
  state: string;
  merged_at: string | null;
  title: string;
  body: string | null;
  head: { ref: string; sha: string; repo: { id: Id } | null };
  base: { ref: string; repo: { id: Id } };
}

interface RawLineComment {
  id: Id;
  in_reply_to_id?: Id | null;
  path: string;
  diff_hunk: string;
  side?: string;
  subject_type?: string;
  line?: number | null;
  start_line?: number | null;
  original_line?: number | null;
  original_start_line?: number | null;
}

interface LabelEvent {
  action?: string;
  issue?: RawIssue;
  label?: { name: string };
  sender?: User;
  repository?: { full_name: string };
}

export function issueOf({ number, title, body, user, labels, state, updated_at: updatedAt }: RawIssue): Issue {
  return {
    ...{ number, title, updatedAt },
    body: body ?? '',
    author: user?.login ?? '',
    labels: labels.map((label) => (typeof label === 'string' ? label : (label.name ?? ''))),
    isOpen: state === 'open',
  };
}

/** The issue in a workflow's event, if the event is this labelling. */
export function labelledIn(event: unknown, repository: string, { label, by }: Labelling): Issue | undefined {
  const { action, issue, ...about } = (event ?? {}) as LabelEvent;
  const isSame =
    about.label?.name === label && about.sender?.login === by && about.repository?.full_name === repository;
  return action === 'labeled' && issue && isSame ? issueOf(issue) : undefined;
}

export function pullRequestOf({ number, title, head, base, ...raw }: RawPullRequest): PullRequest {
  return {
    ...{ number, title, url: raw.html_url, body: raw.body ?? '' },
    state: raw.state === 'open' ? 'open' : raw.merged_at ? 'merged' : 'closed',
    ...{ branch: head.ref, base: base.ref, head: head.sha },
  };
}

export function remarkOf(kind: Remark['kind'], raw: { id: Id; user: User; body?: string }, at = ''): Remark {
  return {
    kind,
    id: Number(raw.id),
    author: raw.user?.login ?? '',
    byApp: raw.user?.type === 'Bot',
    body: raw.body ?? '',
    at,
  };
}

/** Once later commits have changed the lines, only their original numbers are left. */
export function placeOf(raw: RawLineComment): Place {
  const [first, last] = raw.line ? [raw.start_line, raw.line] : [raw.original_start_line, raw.original_line];
  return {
    thread: Number(raw.in_reply_to_id ?? raw.id),
    path: raw.path,
    lines: last && raw.subject_type !== 'file' ? { first: first ?? last, last } : undefined,
    outdated: !raw.line || raw.side === 'LEFT',
    hunk: raw.diff_hunk,
  };
}
