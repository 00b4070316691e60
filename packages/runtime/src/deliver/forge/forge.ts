/** A repository on a service such as GitHub. Every failure is a `RalphError`, and every text is untrusted. */
export interface Forge {
  /** Such as `owner/name`. */
  readonly name: string;
  defaultBranch(): Promise<string>;
  canWrite(login: string): Promise<boolean>;

  issue(number: number): Promise<Issue>;
  /** The open ones, oldest first. */
  issuesLabelled(label: string): Promise<Issue[]>;
  /** Oldest first. */
  labellings(issue: Issue): Promise<Labelling[]>;
  /** Undefined where the issue has changed since, and the forge cannot tell what it said then. */
  asLabelled(issue: Issue, labelling: Labelling): Promise<Issue | undefined>;

  /** Those from the repository's own branches, never from a fork. */
  openPullRequests(): Promise<PullRequest[]>;
  /** The branch's open one, or else its newest. */
  pullRequestFor(branch: string): Promise<PullRequest | undefined>;
  createPullRequest(draft: Pick<PullRequest, 'branch' | 'base' | 'title' | 'body'>): Promise<PullRequest>;
  describe(request: PullRequest, body: string): Promise<void>;

  /** All that has been submitted and not dismissed, oldest first. */
  remarks(request: PullRequest): Promise<Remark[]>;
  /** On the head commit. */
  failedChecks(request: PullRequest): Promise<FailedCheck[]>;
  /** In a thread of inline comments, or else in the conversation. */
  comment(request: PullRequest, body: string, thread?: number): Promise<void>;
}

/** What a forge is opened with. */
export interface Access {
  /** The address of the API. */
  api: string;
  repository: string;
  token: string;
  /** One that may read checks, where `token` is of a kind that may not. */
  checksToken?: string;
  /** Waits, and says why if given a reason. False where the caller is stopping, and nothing may be tried again. */
  pause(ms: number, why?: string): Promise<boolean>;
  /** The event that started this CI job. */
  event?: unknown;
}

export interface Issue {
  number: number;
  title: string;
  body: string;
  author: string;
  labels: string[];
  isOpen: boolean;
  updatedAt: string;
}

export interface Labelling {
  label: string;
  by: string;
  at: string;
}

export interface PullRequest {
  number: number;
  url: string;
  state: 'open' | 'merged' | 'closed';
  title: string;
  body: string;
  branch: string;
  base: string;
  /** The commit. */
  head: string;
}

export interface Remark {
  /** `line`: an inline comment. `comment`: one in the conversation. */
  kind: 'review' | 'approval' | 'line' | 'comment';
  id: number;
  author: string;
  /** It was posted by an app that the repository has installed, such as its CI. */
  byApp: boolean;
  body: string;
  at: string;
  place?: Place;
}

/** Where an inline comment stands. */
export interface Place {
  /** The id of the thread's first comment. */
  thread: number;
  path: string;
  /** Absent for a comment on the whole file. */
  lines?: { first: number; last: number };
  /** The lines are those of an earlier version. */
  outdated: boolean;
  /** The diff, down to the last of the lines. */
  hunk: string;
}

export interface FailedCheck {
  id: number;
  name: string;
  /** What it printed. This may take several requests. */
  output(): Promise<string>;
}

/** The most characters that Ralph posts at once. GitHub takes 65,536. */
export const LONGEST_POST = 63_000;
