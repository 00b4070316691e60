import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { pluginOptions } from '../checks/nx/workspace.js';
import { RalphError, UsageError } from '../errors.js';
import { diffTrees, readBlobs, type Change } from '../git/change.js';
import { answer, type Repo } from '../git/git.js';
import { resolveCommit } from '../git/head.js';
import { emptyTree, snapshot } from '../git/tree.js';
import { withPrivateIndex } from '../git/view.js';
import type { Constraints } from '../judge/guards/constraints.js';
import type { Judgement } from '../judge/guards/guard.js';
import type { Options } from '../options/options.generated.js';
import { resolveOptions } from '../options/resolve.js';
import type { Proof } from '../proof.js';
import { localRoot } from '../record/local/folders.js';
import { isInside, relativePath } from '../text/files.js';
import { constraintsFiles, readConstraints } from '../workspace/constraints.js';
import { belongsToLoop, layoutOf } from '../workspace/own-files.js';
import { findLoops, findWorkspace, loopsAround, refuseMissingPlan } from '../workspace/workspace.js';
import type { Selection, Workspace } from '../workspace/workspace.js';

export interface GuardRequest extends Selection {
  /** For `guardTree`, a `proof` other than `off` has every gate judge the change, as the other options say. */
  options?: Options;
  signal?: AbortSignal;
  /** Judge all since the branch left this ref, by the constraints that stood there. Default: all since HEAD. */
  base?: string;
}

export interface TreeJudgement extends Judgement {
  /** The file that set the limits, from the repository's root. */
  constraints: string | null;
  /** Ralph's own are not counted. */
  files: number;
  proof?: Proof;
}

/** What a person has changed, with the limits that apply to it. */
interface OwnWork {
  change: Change;
  constraints?: Constraints;
  /** Before any rule has been asked. */
  judgement: TreeJudgement;
}

export function repositoryOf(request: GuardRequest): Workspace & { repo: Repo } {
  const { repo, ...workspace } = findWorkspace(request);
  if (!repo) throw new RalphError(`${workspace.cwd} is in no git repository.`, 'Run this inside one.');
  return { ...workspace, repo };
}

/** The index and the files stay as they are. */
export async function readOwnWork(workspace: Workspace & { repo: Repo }, request: GuardRequest): Promise<OwnWork> {
  const { repo, root, cwd, nxRoot } = workspace;
  if (workspace.plan?.source === 'flag') refuseMissingPlan(workspace, findLoops(workspace));
  const base = await baseOf(repo, request.base);
  const plans = loopsAround(workspace).map(({ plan }) => join(root, plan));
  const shared = { source: 'nx.json', values: { constraints: nxRoot && pluginOptions(nxRoot).constraints } };
  const layers = [{ source: 'flag', values: { ...request.options } }, shared, ...workspace.variables];
  const named = resolveOptions(layers, 'plan').settings.constraints;
  const files = constraintsFiles({ workspace, home: nxRoot ?? cwd }, plans, named);
  // A branch cannot loosen the limits by which it is judged.
  const atBase = (file: string): string => `${base}:${relativePath(root, file)}`;
  const blobs = await readBlobs(repo, files.filter((file) => request.base && isInside(root, file)).map(atBase));
  const rules = readConstraints(root, files, (file) => blobs.get(atBase(file))) ?? readConstraints(root, files);
  const layouts = findLoops(workspace).map(({ plan }) => layoutOf(root, plan));
  const isLeftOut = (path: string): boolean =>
    path === rules?.path || layouts.some((each) => belongsToLoop(each, path));
  const index = join(localRoot(repo, root), `guard-${process.pid}.index`);
  const tree = await snapshot(withPrivateIndex(repo, index)).finally(() => rmSync(index, { force: true }));
  const all = await diffTrees(repo, base, tree);
  const own = all.files.filter(({ path, from = path }) => !(isLeftOut(path) && isLeftOut(from)));
  const judgement = { constraints: rules?.path ?? null, files: own.length, refusals: [], notes: rules?.warnings ?? [] };
  return { change: { ...all, files: own }, constraints: rules?.constraints, judgement };
}

async function baseOf(repo: Repo, ref: string | undefined): Promise<string> {
  const commit = await resolveCommit(repo, ref ?? 'HEAD');
  if (ref === undefined) return commit ?? emptyTree(repo);
  const fork = commit && (await resolveCommit(repo, 'HEAD')) && (await answer(repo, ['merge-base', commit, 'HEAD']));
  if (fork) return fork;
  throw new UsageError(
    `--base: git knows no commit that "${ref}" shares with HEAD.`,
    'Fetch it first; a shallow clone lacks most history.',
  );
}
