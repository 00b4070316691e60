import { join, posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Verifier } from '../checks/create.js';
import type { NamedCheck, Survey, VerifierSetup } from '../checks/verifier.js';
import { RalphError } from '../errors.js';
import type { CheckResult, Refusal } from '../events.js';
import { pathsOf, type Change, type ChangedFile } from '../git/change.js';
import { readHead } from '../git/head.js';
import { editsInSubmodules } from '../git/nested.js';
import { amending } from '../process/start.js';
import type { Session } from '../session/session.js';
import { relativePath } from '../text/files.js';
import type { Job } from '../workspace/job.js';
import type { CheckTree } from './check-tree.js';
import { Committer, withoutCommits, type Lander, type LanderSetup } from './lander.js';
import { withRootMoved } from './packages/mirror.js';
import type { Subject } from './tree.js';
import type { Verified } from './verified.js';
import type { WorkingCopy } from './working-copy.js';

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

/** The parts that `trees/open.ts` puts together. */
interface LaneParts {
  copy: WorkingCopy;
  /** Absent where the lane runs nothing, and only reads which checks there are. */
  checkTree?: CheckTree;
  /** Absent where nothing is committed. */
  commits?: LanderSetup;
  /** Gives up the trees. */
  close(): Promise<void> | void;
}

/** A work tree and a check tree, in which phases are worked on one at a time. */
export class Lane {
  readonly copy: WorkingCopy;
  readonly lander: Lander;
  /** The way from the repository's root to the workspace's. Empty where they are the same. */
  readonly prefix: string;
  /** The base on which it was opened. */
  readonly start: string;
  base!: BaseFacts;
  /** The checks that were red when the lane turned to its present projects. Absent until they have been run. */
  baseline: readonly CheckResult[] | undefined;
  /** The baseline has yet to cover the dependents. */
  isBaselinePartial = false;
  /** The edits in submodules that were there at the start, and so are no agent's. */
  editsAtStart: ReadonlyMap<string, string> = new Map();
  readonly #verifier: Verifier;
  #surveyed: { change: Change; survey: Promise<Survey | RalphError> } | undefined;

  private constructor(
    readonly session: Session,
    readonly job: Job,
    private readonly parts: LaneParts,
  ) {
    const { copy, checkTree, commits } = parts;
    this.copy = copy;
    this.prefix = relativePath(job.workspace.root, job.home);
    this.start = copy.base;
    this.lander = commits
      ? new Committer(copy, { ...commits, onMove: (files) => this.#follow(files) })
      : withoutCommits(copy);
    const place = checkTree && {
      root: join(checkTree.root, this.prefix),
      env: checkTree.env,
      shownAs: { from: checkTree.root, to: copy.root },
      // A command such as `cd /path/to/checkout && npm test` would test the user's files, and not the change.
      launcher: amending(session.launcher, ({ file, shell }) =>
        shell ? { file: withRootMoved({ from: job.workspace.root, to: checkTree.root }, file) } : {},
      ),
    };
    this.#verifier = verifierFor(session, job, place);
  }

  /** Surveys the base. Where that fails, the trees are given up. */
  static async open(session: Session, job: Job, parts: LaneParts): Promise<Lane> {
    const lane = new Lane(session, job, parts);
    const { base, repo } = lane.copy;
    try {
      lane.base = { survey: await lane.#survey(base), red: [], suspect: [] };
      if (repo && parts.commits) lane.editsAtStart = await editsInSubmodules(repo);
      return lane;
    } catch (error) {
      await lane.close();
      throw error;
    }
  }

  /** The workspace root within the work tree, where agents start. */
  get cwd(): string {
    return join(this.copy.root, this.prefix);
  }

  /** A path from the repository's root, as checks and prompts name it: from the workspace root. */
  readonly local = (path: string): string =>
    this.prefix === '' ? path : posix.relative(`/${this.prefix}`, `/${path}`);

  localPaths(files: readonly ChangedFile[]): string[] {
    return pathsOf(files).map(this.local);
  }

  /** The only way to run anything but an agent: on exactly this git tree. What it writes is thrown away. Never nest it. */
  async inCheckTree<T>(tree: string, use: (verifier: Verifier) => Promise<T>): Promise<T> {
    const subject = await this.#subject(tree);
    return this.session.turns.shared(this, () => this.#checkTree.run(subject, () => use(this.#verifier)));
  }

  /** The same, while no other lane runs anything in its check tree. */
  async aloneInCheckTree<T>(tree: string, use: (verifier: Verifier) => Promise<T>): Promise<T> {
    const subject = await this.#subject(tree);
    return this.session.turns.alone(() => this.#checkTree.run(subject, () => use(this.#verifier)));
  }

  /** The same, and returns the tree that it has left, for `takeRewrites`. */
  async rewriting<T>(tree: string, use: (verifier: Verifier) => Promise<T>): Promise<{ result: T; tree: string }> {
    const subject = await this.#subject(tree);
    return this.session.turns.shared(this, () => this.#checkTree.rewrite(subject, () => use(this.#verifier)));
  }

  /** What the user's pre-commit hook would say against landing a tree, if anything. */
  async preCommit(tree: string): Promise<string | undefined> {
    return this.parts.commits?.hooks?.preCommit(await this.#subject(tree));
  }

  /** Gives the check tree newly installed packages. Returns the install that failed, if one did. */
  async reinstall(): Promise<CheckResult | undefined> {
    return this.parts.checkTree?.reinstall(await this.#subject(this.copy.base));
  }

  /** Whether there may be a check to run. Otherwise no check tree is prepared for one. */
  get hasChecks(): boolean {
    return this.parts.checkTree !== undefined && this.job.settings.verify && needsCheckTree(this.job);
  }

  /** Every check that a surveyed tree has, in the order in which they run. */
  checksIn(survey: Survey): NamedCheck[] {
    return this.#verifier.list(survey);
  }

  /** Makes these projects the lane's own. Without any, it has the plan's. */
  turnTo(projects?: readonly string[]): void {
    const own = projects ?? (this.job.project && [this.job.project.name]);
    if (isDeepStrictEqual(own, this.base.survey.own)) return;
    this.base = { ...this.base, survey: this.#verifier.turnTo(this.base.survey, own), red: [] };
    this.baseline = this.#surveyed = undefined;
    this.isBaselinePartial = false;
  }

  /** The projects and checks of the tree with a change. An error where it broke the graph. */
  surveyOf(change: Change): Promise<Survey | RalphError> {
    if (this.#surveyed?.change !== change) {
      const survey = this.#survey(change.tree, this.localPaths(change.files)).catch((error: unknown) =>
        error instanceof RalphError ? error : Promise.reject(error as Error),
      );
      this.#surveyed = { change, survey };
    }
    return this.#surveyed.survey;
  }

  /** The same, with the base's survey in place of an error. */
  async workingSurveyOf(change: Change): Promise<Survey> {
    const survey = await this.surveyOf(change);
    return survey instanceof RalphError ? this.base.survey : survey;
  }

  /** Where the work tree is the user's checkout, takes an agent's commits back into its change. Returns what to log. */
  async keepHead(): Promise<string[]> {
    return (await this.parts.commits?.head?.keep(this.copy)) ?? [];
  }

  /** The same, and undoes forbidden edits to the loop's own files. */
  async reclaim(): Promise<string[]> {
    return [...(await this.keepHead()), ...(await this.copy.keepOwnFiles())];
  }

  /** Gives up trees that hold no work. */
  async close(): Promise<void> {
    await this.parts.close();
    this.copy.release();
  }

  get #checkTree(): CheckTree {
    if (!this.parts.checkTree) throw new Error('This lane has no check tree');
    return this.parts.checkTree;
  }

  async #subject(tree: string): Promise<Subject> {
    const { commits, base: commit, branch, target = branch } = this.copy.journal.data;
    const { repo } = this.job.workspace;
    return { tree, head: commits ? { branch: target, commit } : repo ? await readHead(repo) : {} };
  }

  /** `files` are those that differ from the base's last survey. */
  async #survey(tree: string, files?: string[]): Promise<Survey> {
    const survey = async (): Promise<Survey> => {
      if (this.parts.checkTree?.setupFailure) throw this.parts.checkTree.setupFailure;
      return this.#verifier.survey(files && { survey: this.base.survey, files }, this.session.signal);
    };
    const readsFiles = this.hasChecks || (this.parts.checkTree && this.job.graph);
    return readsFiles ? this.#checkTree.read(await this.#subject(tree), survey) : survey();
  }

  async #follow(files: readonly string[]): Promise<void> {
    if (this.session.signal.aborted) return;
    const survey = await this.#survey(this.copy.base, files.map(this.local));
    const failing = this.base.failing && { ...this.base.failing, stale: this.base.failing.stale || files.length > 0 };
    this.base = { ...this.base, survey, failing, checks: undefined, verified: undefined, measured: undefined };
  }
}

/** A prompt runs only what its options name. */
export function needsCheckTree({ graph, mode, settings, request }: Job): boolean {
  const named = [...(settings.verify ? [...settings.verifyCmd, ...(request.checks ?? [])] : []), ...settings.fixCmd];
  return graph !== undefined || mode.demandsChecks || named.length > 0;
}

/** The checks of a job. Without a `place`, they can be listed as the user's checkout has them, and must not be run. */
export function verifierFor(
  session: Session,
  job: Job,
  place?: Pick<VerifierSetup, 'root' | 'env' | 'shownAs' | 'launcher'>,
): Verifier {
  return new Verifier({
    ...(place ?? { launcher: session.launcher, root: job.home, env: session.env, graph: job.graph }),
    nx: job.graph !== undefined,
    project: job.project?.name,
    settings: job.settings,
    checks: job.request.checks,
    ofPhases: job.store.state.plan.phases.flatMap(({ verify }) => verify),
    requireTests: job.contract.requireTests,
    detect: job.mode.demandsChecks || job.project !== undefined,
  });
}
