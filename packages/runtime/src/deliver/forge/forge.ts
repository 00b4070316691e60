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
