import { RalphError } from '../errors.js';
import { carry, plainCommit } from '../git/attempts.js';
import { readBlob } from '../git/change.js';
import { answer, type Repo } from '../git/git.js';
import { treeWith } from '../git/view.js';
import { markPhase } from '../plan/mark.js';
import type { Plan } from '../plan/plan.js';
import { parseAgain } from '../plan/read.js';
import { withoutNewTicks } from '../plan/reconcile.js';

/** A merge of a pull request's base into its branch, which is still to be completed and verified. */
export interface Merge {
  /** No branch ever holds it. The files that conflict are as the base has them. */
  commit: string;
  parents: [own: string, base: string];
  fork: string;
  /** Without the plan's own files, which are merged already. */
  conflicts: string[];
  /** A tree in which those files have conflict markers. */
  marked: string;
}

interface OwnFiles {
  plan: Plan;
  paths: readonly string[];
  isHandWritten(path: string): boolean;
}

export const DRAFT_SUBJECT = 'Ralph: unverified merge';
const MARKERS = /^(<{7} .*|>{7} .*|(\|{7} [^]*?^)?={7})\r?\n/gm;

/** Where a branch left its base, if the two conflict. */
export async function forkOfConflict(repo: Repo, own: string, base: string): Promise<string | undefined> {
  const fork = await answer(repo, ['merge-base', own, base]);
  const merged = fork === undefined ? undefined : await carry(repo, { base: fork, tree: `${own}^{tree}` }, base);
  return merged?.conflicts.length ? fork : undefined;
}

/** Undefined where nothing conflicts. The state stays the branch's, and the plan keeps the words of both sides. */
export async function draftMerge(
  repo: Repo,
  [own, base]: Merge['parents'],
  { plan, paths, isHandWritten }: OwnFiles,
): Promise<Merge | undefined> {
  const fork = await forkOfConflict(repo, own, base);
  if (fork === undefined) return undefined;

  // A tick would conflict with any edit beside it, so the ticks are made again afterwards.
  const unticked = withoutNewTicks(parseAgain(plan, (await readBlob(repo, base, plan.path)) ?? plan.bytes), plan.bytes);
  const work = await treeWith(repo, own, { contents: new Map([[plan.path, unticked]]), fromDisk: true });
  const { tree: marked, conflicts: all } = await carry(repo, { base: fork, tree: work }, base);

  const contents = new Map<string, Buffer | undefined>();
  for (const path of all.filter((each) => paths.includes(each))) {
    const isProse = path === plan.path || isHandWritten(path);
    if (isProse && !/\.(md|txt)$/i.test(path))
      throw new RalphError(`The pull request conflicts with its base in ${path}.`, 'Merge the base by hand.');
    const bytes = await readBlob(repo, isProse ? marked : own, path);
    contents.set(path, bytes && Buffer.from(bytes.toString('latin1').replace(MARKERS, ''), 'latin1'));
  }
  const merged = parseAgain(plan, contents.get(plan.path) ?? (await readBlob(repo, marked, plan.path)) ?? plan.bytes);
  const done = new Set(plan.phases.flatMap((phase) => (phase.done ? phase.key : [])));
  const ticked = merged.phases.reduce((sum, { key }) => (done.has(key) ? markPhase(sum, key, 'done') : sum), merged);
  contents.set(plan.path, ticked.bytes);

  const conflicts = all.filter((path) => !paths.includes(path));
  const tree = await treeWith(repo, marked, { from: base, paths: conflicts, contents });
  const commit = await plainCommit(repo, tree, DRAFT_SUBJECT, own, base);
  return { commit, parents: [own, base], fork, conflicts, marked };
}
