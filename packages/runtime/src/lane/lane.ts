import { join, posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { RalphError } from '../errors.js';
import type { CheckResult, Refusal } from '../events.js';
import { pathsOf, type Change, type ChangedFile } from '../git/change.js';
import type { Session } from '../session/session.js';
import { localRoot } from '../state/local/folders.js';
import { doubtedTasks } from '../state/local/traces.js';
import { relativePath } from '../text/files.js';
import { createVerifier } from '../verify/create.js';
import type { Survey, Verifier } from '../verify/verifier.js';
import type { Job } from '../workspace/job.js';
import { Traces } from './traces/traces.js';
import type { Verified } from './verified.js';
import type { WorkingCopy } from './working-copy.js';
import type { PreparedWorktree } from './worktree/prepare.js';

/** What is known of a lane's base. It is replaced whenever the base moves. */
export interface BaseFacts {
  readonly survey: Survey;
  /** The checks of the loop's own project that fail. */
  readonly red: readonly Refusal[];
  /** The checks that failed when they last ran, excused or not. `stale`: the base has moved since. Absent where none has run. */
  readonly failing?: { names: readonly string[]; stale?: boolean };
  /** Files that were committed without passing, which every verification must cover until one passes. */
  readonly suspect: readonly string[];
  /** The checks on which it landed, where it landed in this lane. */
  readonly checks?: readonly CheckResult[];
  readonly verified?: Verified;
  /** What the latest measure printed on it. */
  readonly measured?: { command: string; value: number };
}

/** One working copy with its checks, in which phases are worked on one at a time. */
export class Lane {
  readonly session: Session;
  readonly job: Job;
  readonly copy: WorkingCopy;
  readonly verifier: Verifier;
  /** The way from the repository's root to the workspace's. Empty where they are the same. */
  readonly prefix: string;
  /** Absent outside git. */
  readonly traces: Traces | undefined;
  base: BaseFacts;
  /** The checks that were red when the lane turned to its present projects. Absent until they have been run. */
  baseline: readonly CheckResult[] | undefined;
  #surveyed: { change: Change; survey: Promise<Survey | RalphError> } | undefined;

  private constructor(parts: Pick<Lane, 'session' | 'job' | 'copy' | 'verifier' | 'prefix' | 'base'>) {
    ({ session: this.session, job: this.job, copy: this.copy } = parts);
    ({ verifier: this.verifier, prefix: this.prefix, base: this.base } = parts);
    const { job, copy } = parts;
    this.traces = job.workspace.repo && copy.repo && new Traces(job, copy.repo, copy);
  }

  /** Surveys a working copy. Where that fails, the copy is closed. */
  static async open(session: Session, job: Job, copy: WorkingCopy, worktree?: PreparedWorktree): Promise<Lane> {
    try {
      const prefix = relativePath(job.workspace.root, job.home);
      const verifier = verifierFor(session, job, worktree && { ...worktree, root: join(copy.root, prefix) });
      const survey = await verifier.survey(undefined, session.signal);
      await copy.adoptIgnoreRules();
      const lane = new Lane({ session, job, copy, verifier, prefix, base: { survey, red: [], suspect: [] } });
      copy.passesGuards = (change) => lane.#passesGuards(change);
      copy.onMove = async (files, how) => {
        if (how?.unverified) lane.base = { ...lane.base, suspect: [...lane.base.suspect, ...files.map(lane.local)] };
        await worktree?.afterMove();
        // A run that is stopping moves only to commit its state.
        if (!session.signal.aborted) await lane.#follow(files);
      };
      return lane;
    } catch (error) {
      await copy.close();
      throw error;
    }
  }

  /** The workspace root within the copy, where agents and checks start. */
  get cwd(): string {
    return join(this.copy.root, this.prefix);
  }

  /** A path from the repository's root, as checks and prompts name it: from the workspace root. */
  readonly local = (path: string): string =>
    this.prefix === '' ? path : posix.relative(`/${this.prefix}`, `/${path}`);

  localPaths(files: readonly ChangedFile[]): string[] {
    return pathsOf(files).map(this.local);
  }

  /** Makes these projects the lane's own. Without any, it has the plan's. */
  turnTo(projects?: readonly string[]): void {
    const own = projects ?? (this.job.project && [this.job.project.name]);
    if (isDeepStrictEqual(own, this.base.survey.own)) return;
    this.base = { ...this.base, survey: this.verifier.turnTo(this.base.survey, own), red: [] };
    this.baseline = this.#surveyed = undefined;
  }

  /** The projects and checks of the tree with a change, which the copy must hold. An error where it broke the graph. */
  surveyOf(change: Change): Promise<Survey | RalphError> {
    if (this.#surveyed?.change !== change) {
      const survey = this.verifier
        .survey({ survey: this.base.survey, files: this.localPaths(change.files) }, this.session.signal)
        .catch((error: unknown) => (error instanceof RalphError ? error : Promise.reject(error as Error)));
      this.#surveyed = { change, survey };
    }
    return this.#surveyed.survey;
  }

  /** The same, with the base's survey in place of an error. */
  async workingSurveyOf(change: Change): Promise<Survey> {
    const survey = await this.surveyOf(change);
    return survey instanceof RalphError ? this.base.survey : survey;
  }

  async #passesGuards(change: Change): Promise<boolean> {
    const { constraints, settings } = this.job;
    const surveys = { before: this.base.survey, after: await this.surveyOf(change) };
    const terms = { workspace: this.prefix, constraints, allowCheckChanges: settings.allowCheckChanges };
    return (await this.copy.guard({ change, ...terms, ...surveys })).refusals.length === 0;
  }

  async #follow(files: readonly string[]): Promise<void> {
    const since = { survey: this.base.survey, files: files.map(this.local) };
    const survey = await this.verifier.survey(since, this.session.signal);
    const failing = this.base.failing && { ...this.base.failing, stale: this.base.failing.stale || files.length > 0 };
    this.base = { ...this.base, survey, failing, checks: undefined, verified: undefined, measured: undefined };
    await this.copy.adoptIgnoreRules();
  }
}

/** The checks of a job, in the user's checkout or in a worktree whose workspace lies at `root`. */
export function verifierFor(session: Session, job: Job, worktree?: PreparedWorktree & { root: string }): Verifier {
  return createVerifier({
    root: worktree?.root ?? job.home,
    nx: job.graph !== undefined,
    project: job.project?.name,
    // The user's checkout may hold changes that a worktree lacks.
    graph: worktree ? undefined : job.graph,
    settings: job.settings,
    env: worktree?.env ?? session.env,
    launcher: session.launcher,
    checks: job.request.checks,
    beforeChecks: worktree?.beforeChecks,
    doubted: doubtedTasks(localRoot(job.workspace.repo, job.workspace.root)),
    ofPhases: job.store.state.plan.phases.flatMap(({ verify }) => verify),
    inWorktree: worktree !== undefined,
    requireTests: job.contract.requireTests,
    detect: job.mode.demandsChecks || job.project !== undefined,
  });
}
