import { RalphError } from '../../../errors.js';
import type { Access, FailedCheck, Forge, Issue, Labelling, PullRequest, Remark } from '../forge.js';
import { failedChecks } from './checks.js';
import { connect, type Client } from './client.js';
import { unless } from './failures.js';
import { issueOf, labelledIn, placeOf, pullRequestOf, remarkOf, type RawPullRequest } from './shapes.js';

/** GitHub's word for write access, in the old spelling and the new. */
const WRITERS = ['admin', 'maintain', 'write', 'push'];
const PAGE = { per_page: 100 };
const LAST_EDIT = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) { issue(number: $number) { title body lastEditedAt } }
}`;
interface LastEdit {
  data?: { repository?: { issue?: { title: string; body: string; lastEditedAt: string | null } } };
}

export class GitHub implements Forge {
  readonly name: string;
  readonly #client: Client;
  readonly #repo: { owner: string; repo: string };
  readonly #access: Access;
  readonly #writers = new Map<string, boolean>();

  constructor(access: Access) {
    const [owner = '', repo = ''] = access.repository.split('/');
    this.name = access.repository;
    this.#client = connect(access);
    this.#repo = { owner, repo };
    this.#access = access;
  }

  async defaultBranch(): Promise<string> {
    return (await this.#client.request('GET /repos/{owner}/{repo}', this.#repo)).data.default_branch;
  }

  /** `author_association` would be cheaper, but it counts members and collaborators who may only read. */
  async canWrite(username: string): Promise<boolean> {
    if (username && !this.#writers.has(username)) {
      const route = 'GET /repos/{owner}/{repo}/collaborators/{username}/permission';
      const reply = await unless([404], this.#client.request(route, { ...this.#repo, username }));
      this.#writers.set(username, WRITERS.includes(reply?.data.permission ?? ''));
    }
    return this.#writers.get(username) ?? false;
  }

  async issue(number: number): Promise<Issue> {
    const route = 'GET /repos/{owner}/{repo}/issues/{issue_number}';
    const { data } = await this.#client.request(route, { ...this.#repo, issue_number: number });
    if (data.pull_request) throw new RalphError(`#${number} is a pull request.`, 'Give the number of an issue.');
    // GitHub redirects to an issue that was transferred, and its new number means something else here.
    if (data.number !== number)
      throw new RalphError(`#${number} has moved to ${data.html_url}.`, 'Import it in that repository.');
    return issueOf(data);
  }

  async issuesLabelled(label: string): Promise<Issue[]> {
    const query = { ...this.#repo, ...PAGE, labels: label, state: 'open' } as const;
    const found = await this.#client.paginate('GET /repos/{owner}/{repo}/issues', query);
    return found.flatMap((each) => (each.pull_request ? [] : issueOf(each))).sort((a, b) => a.number - b.number);
  }

  async labellings(issue: Issue): Promise<Labelling[]> {
    return (await this.#events(issue)).flatMap(({ event, label, actor, created_at: at }) =>
      event === 'labeled' && label ? { label: label.name, by: actor?.login ?? '', at } : [],
    );
  }

  /** The REST API does not tell of edits. A job's event holds the text itself, and GraphQL the time of the last edit. */
  async asLabelled(issue: Issue, labelling: Labelling): Promise<Issue | undefined> {
    const seen = labelledIn(this.#access.event, this.name, labelling);
    if (seen?.number === issue.number) return { ...issue, title: seen.title, body: seen.body };

    const url = this.#access.api.replace(/(\/api)\/v3$|$/, '$1/graphql');
    const variables = { ...this.#repo, number: issue.number };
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
    const query = { ...this.#repo, ...PAGE, state: 'open' } as const;
    return ownAmong(await this.#client.paginate('GET /repos/{owner}/{repo}/pulls', query));
  }

  async pullRequestFor(branch: string): Promise<PullRequest | undefined> {
    const query = { ...this.#repo, ...PAGE, state: 'all', head: `${this.#repo.owner}:${branch}` } as const;
    const found = ownAmong(await this.#client.paginate('GET /repos/{owner}/{repo}/pulls', query))
      .filter((each) => each.branch === branch)
      .sort((a, b) => b.number - a.number);
    return found.find(({ state }) => state === 'open') ?? found[0];
  }

  async createPullRequest({ branch, ...draft }: Parameters<Forge['createPullRequest']>[0]): Promise<PullRequest> {
    const fields = { ...this.#repo, ...draft, head: branch };
    return pullRequestOf((await this.#client.request('POST /repos/{owner}/{repo}/pulls', fields)).data);
  }

  async describe({ number }: PullRequest, body: string): Promise<void> {
    const fields = { ...this.#repo, pull_number: number, body };
    await this.#client.request('PATCH /repos/{owner}/{repo}/pulls/{pull_number}', fields);
  }

  async remarks({ number }: PullRequest): Promise<Remark[]> {
    const { paginate } = this.#client;
    const pull = { ...this.#repo, ...PAGE, pull_number: number };
    const issue = { ...this.#repo, ...PAGE, issue_number: number };
    const reviews = await paginate('GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews', pull);
    const lines = await paginate('GET /repos/{owner}/{repo}/pulls/{pull_number}/comments', pull);
    const comments = await paginate('GET /repos/{owner}/{repo}/issues/{issue_number}/comments', issue);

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
    const { token, checksToken = token } = this.#access;
    return failedChecks(connect({ ...this.#access, token: checksToken }), { ...this.#repo, ref: head });
  }

  async comment({ number }: PullRequest, body: string, thread?: number): Promise<void> {
    if (thread !== undefined) {
      const route = 'POST /repos/{owner}/{repo}/pulls/{pull_number}/comments/{comment_id}/replies';
      const fields = { ...this.#repo, pull_number: number, comment_id: thread, body };
      // The thread's first comment may have been deleted, and no thread takes a reply from someone with a pending review.
      if (await unless([404, 422], this.#client.request(route, fields))) return;
    }
    const fields = { ...this.#repo, issue_number: number, body };
    await this.#client.request('POST /repos/{owner}/{repo}/issues/{issue_number}/comments', fields);
  }

  #events({ number }: Issue): Promise<RawEvent[]> {
    const query = { ...this.#repo, ...PAGE, issue_number: number };
    return this.#client.paginate('GET /repos/{owner}/{repo}/issues/{issue_number}/events', query);
  }
}

interface RawEvent {
  event: string;
  created_at: string;
  actor: { login: string } | null;
  label?: { name: string } | null;
}

/** A fork can have a branch of the same name. */
function ownAmong(requests: readonly RawPullRequest[]): PullRequest[] {
  return requests.filter(({ head, base }) => head.repo?.id === base.repo.id).map(pullRequestOf);
}
