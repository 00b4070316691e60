import type { Access, FailedCheck, Issue, Labelling, Place, PullRequest, Remark } from './forge.js';
import { connect, unless, type Client, type Listed } from './client.js';
import { RalphError } from '../../errors.js';
import { failedChecks } from './checks.js';

/** GitHub's word for write access, in the old spelling and the new. */
const WRITERS = ['admin', 'maintain', 'write', 'push'];
const LAST_EDIT = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) { issue(number: $number) { title body lastEditedAt } }
}`;
interface LabelEvent {
  action?: string;
  issue?: Listed<'issues'>;
  label?: { name: string };
  sender?: { login: string };
  repository?: { full_name: string };
}
interface LastEdit {
  data?: { repository?: { issue?: { title: string; body: string; lastEditedAt: string | null } } };
}

/** A repository on GitHub. Every failure is a `RalphError`, and every text is untrusted. */
export class GitHub {
  /** Such as `owner/name`. */
  readonly name: string;
  readonly #client: Client;
  readonly #writers = new Map<string, boolean>();

  constructor(private readonly access: Access) {
    this.name = access.repository;
    this.#client = connect(access);
  }

  async defaultBranch(): Promise<string> {
    return (await this.#client.request('GET /repos/{owner}/{repo}', this.#client.repo)).data.default_branch;
  }

  /** `author_association` would be cheaper, but it counts members and collaborators who may only read. */
  async canWrite(username: string): Promise<boolean> {
    if (username && !this.#writers.has(username)) {
      const route = 'GET /repos/{owner}/{repo}/collaborators/{username}/permission';
      const reply = await unless([404], this.#client.request(route, { ...this.#client.repo, username }));
      this.#writers.set(username, WRITERS.includes(reply?.data.permission ?? ''));
    }
    return this.#writers.get(username) ?? false;
  }

  async issue(number: number): Promise<Issue> {
    const route = 'GET /repos/{owner}/{repo}/issues/{issue_number}';
    const { data } = await this.#client.request(route, { ...this.#client.repo, issue_number: number });
    if (data.pull_request) throw new RalphError(`#${number} is a pull request.`, 'Give the number of an issue.');
    // GitHub redirects to an issue that was transferred, and its new number means something else here.
    if (data.number !== number)
      throw new RalphError(`#${number} has moved to ${data.html_url}.`, 'Import it in that repository.');
    return issueOf(data);
  }

  /** The open ones, oldest first. */
  async issuesLabelled(label: string): Promise<Issue[]> {
    const found = await this.#client.list('issues', { labels: label, state: 'open' });
    return found.flatMap((each) => (each.pull_request ? [] : issueOf(each))).sort((a, b) => a.number - b.number);
  }

  async labellings(issue: Issue): Promise<Labelling[]> {
    const labelled = (await this.#events(issue)).flatMap((each) =>
      each.event === 'labeled' && 'label' in each && each.label ? each : [],
    );
    return labelled.map(({ label, actor, created_at: at }) => ({ label: label.name, by: actor?.login ?? '', at }));
  }

  /** Undefined where the issue may have changed since. A job's event holds the text, and GraphQL the last edit's time. */
  async asLabelled(issue: Issue, labelling: Labelling): Promise<Issue | undefined> {
    const { action, issue: seen, label, sender, repository } = (this.access.event ?? {}) as LabelEvent;
    const isSame =
      label?.name === labelling.label && sender?.login === labelling.by && repository?.full_name === this.name;
    if (action === 'labeled' && isSame && seen?.number === issue.number)
      return { ...issue, title: seen.title, body: seen.body ?? '' };

    const url = this.access.api.replace(/(\/api)\/v3$|$/, '$1/graphql');
    const variables = { ...this.#client.repo, number: issue.number };
    const reply = await unless([404], this.#client.request({ method: 'POST', url, query: LAST_EDIT, variables }));
    const now = (reply?.data as LastEdit | undefined)?.data?.repository?.issue;
    const labelledAt = Date.parse(labelling.at);
    if (!now) return Date.parse(issue.updatedAt) <= labelledAt ? issue : undefined;

    // Times are whole seconds, so an edit in the second of the label may have followed it.
    const isSince = (at: string | null): boolean => at !== null && Date.parse(at) >= labelledAt;
    const renamed = (await this.#events(issue)).some(({ event, created_at: at }) => event === 'renamed' && isSince(at));
    return renamed || isSince(now.lastEditedAt) ? undefined : { ...issue, title: now.title, body: now.body };
  }

  async openPullRequests(): Promise<PullRequest[]> {
    return ownAmong(await this.#client.list('pulls', { state: 'open' }));
  }

  /** The branch's open one, or else its newest. */
  async pullRequestFor(branch: string): Promise<PullRequest | undefined> {
    const listed = await this.#client.list('pulls', { state: 'all', head: `${this.#client.repo.owner}:${branch}` });
    const found = ownAmong(listed.filter(({ head }) => head.ref === branch)).sort((a, b) => b.number - a.number);
    return found.find(({ state }) => state === 'open') ?? found[0];
  }

  async createPullRequest(draft: Pick<PullRequest, 'branch' | 'base' | 'title' | 'body'>): Promise<PullRequest> {
    const fields = { ...this.#client.repo, head: draft.branch, base: draft.base, title: draft.title, body: draft.body };
    return pullRequestOf((await this.#client.request('POST /repos/{owner}/{repo}/pulls', fields)).data);
  }

  async describe({ number }: PullRequest, body: string): Promise<void> {
    const fields = { ...this.#client.repo, pull_number: number, body };
    await this.#client.request('PATCH /repos/{owner}/{repo}/pulls/{pull_number}', fields);
  }

  /** All that has been submitted and not dismissed, oldest first. */
  async remarks({ number }: PullRequest): Promise<Remark[]> {
    const reviews = await this.#client.list('pulls/{pull_number}/reviews', { pull_number: number });
    const lines = await this.#client.list('pulls/{pull_number}/comments', { pull_number: number });
    const comments = await this.#client.list('issues/{issue_number}/comments', { issue_number: number });

    const withdrawn = new Set(reviews.flatMap(({ id, state }) => (/PENDING|DISMISSED/.test(state) ? id : [])));
    return [
      ...reviews
        .filter(({ id }) => !withdrawn.has(id))
        .map((each) => remarkOf(each.state === 'APPROVED' ? 'approval' : 'review', each, each.submitted_at)),
      ...lines
        .filter(({ pull_request_review_id: review }) => !withdrawn.has(review ?? 0))
        .map((each) => ({ ...remarkOf('line', each, each.created_at), place: placeOf(each) })),
      ...comments.map((each) => remarkOf('comment', each, each.created_at)),
    ].sort((a, b) => Date.parse(a.at) - Date.parse(b.at) || a.id - b.id);
  }

  failedChecks({ head }: PullRequest): Promise<FailedCheck[]> {
    const { token, checksToken = token } = this.access;
    return failedChecks(connect({ ...this.access, token: checksToken }), head);
  }

  async comment({ number }: PullRequest, body: string, thread?: number): Promise<void> {
    if (thread !== undefined) {
      const route = 'POST /repos/{owner}/{repo}/pulls/{pull_number}/comments/{comment_id}/replies';
      const fields = { ...this.#client.repo, pull_number: number, comment_id: thread, body };
      // The thread's first comment may have been deleted, and no thread takes a reply from someone with a pending review.
      if (await unless([404, 422], this.#client.request(route, fields))) return;
    }
    const fields = { ...this.#client.repo, issue_number: number, body };
    await this.#client.request('POST /repos/{owner}/{repo}/issues/{issue_number}/comments', fields);
  }

  #events({ number }: Issue): Promise<Listed<'issues/{issue_number}/events'>[]> {
    return this.#client.list('issues/{issue_number}/events', { issue_number: number });
  }
}

/** A fork can have a branch of the same name. */
function ownAmong(requests: readonly Listed<'pulls'>[]): PullRequest[] {
  return requests.filter(({ head, base }) => head.repo?.id === base.repo.id).map(pullRequestOf);
}

function issueOf({ number, title, body, user, state, updated_at: updatedAt, ...raw }: Listed<'issues'>): Issue {
  const labels = raw.labels.map((label) => (typeof label === 'string' ? label : (label.name ?? '')));
  return { number, title, updatedAt, labels, body: body ?? '', author: user?.login ?? '', isOpen: state === 'open' };
}

function pullRequestOf(raw: Omit<Listed<'pulls'>, 'labels' | 'user' | 'requested_teams'>): PullRequest {
  const { number, title, html_url: url, body, head, base } = raw;
  const state = raw.state === 'open' ? 'open' : raw.merged_at ? 'merged' : 'closed';
  return { number, title, url, state, body: body ?? '', branch: head.ref, base: base.ref, head: head.sha };
}

type Written = Pick<Listed<'issues/{issue_number}/comments'>, 'id' | 'user' | 'body'>;

function remarkOf(kind: Remark['kind'], { id, user, body }: Written, at = ''): Remark {
  return { kind, id: Number(id), author: user?.login ?? '', byApp: user?.type === 'Bot', body: body ?? '', at };
}

/** Once later commits have changed the lines, only their original numbers are left. */
function placeOf(raw: Listed<'pulls/{pull_number}/comments'>): Place {
  const [first, last] = raw.line ? [raw.start_line, raw.line] : [raw.original_start_line, raw.original_line];
  return {
    thread: Number(raw.in_reply_to_id ?? raw.id),
    path: raw.path,
    lines: last && raw.subject_type !== 'file' ? { first: first ?? last, last } : undefined,
    outdated: !raw.line || raw.side === 'LEFT',
    hunk: raw.diff_hunk,
  };
}
