/** A number can fall because the work was done, or because the measure no longer sees it. Running it again tells which. */
import { join, posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { holdsRecipes } from '../../checks/recipes.js';
import type { Refusal } from '../../events.js';
import { pathsOf, readBlobs, type Change, type ChangedFile } from '../../git/change.js';
import { treeWith } from '../../git/view.js';
import { decode } from '../../text/encoding.js';
import { readIfPresent } from '../../text/files.js';
import { groupBy } from '../../text/group.js';
import { listSome } from '../../text/words.js';
import type { Lane } from '../../trees/lane.js';
import { note, type Iteration } from '../../work/iteration.js';
import type { Submission } from '../gate.js';
import { textOnDisk } from '../guards/contents.js';
import { instrumentsOf, recipesOf, type Instruments, type Measure } from './instruments.js';
import { hasSuppression, onlyTightens, withoutNewSuppressions } from './suppressions.js';

/** Contents by path from the repository's root. Undefined removes the file. */
type Files = Map<string, Buffer | undefined>;
type Measured = Measure & { value: number };

/** An edit to what these measures run. It needs no experiment, since it could blind them in any project. */
export async function editedMeasure(lane: Lane, { files }: Change, measures: Measure[]): Promise<Refusal | undefined> {
  const existing = files.flatMap(({ status, from, path }) => (status === 'added' ? [] : lane.local(from ?? path)));
  if (existing.length === 0) return undefined;
  const scripts = new Set(measures.flatMap((measure) => [...instrumentsOf(lane.cwd, measure).scripts]));
  const edited = existing.filter((path) => scripts.has(path));

  const manifests = existing.filter(holdsRecipes);
  const recipes = manifests.length > 0 ? recipesOf(lane.cwd, measures) : [];
  if (recipes.length > 0) {
    const earlier = await lane.inCheckTree(lane.copy.base, async ({ root }) => recipesOf(root, measures));
    if (earlier.length > 0 && !isDeepStrictEqual(earlier, recipes)) edited.push(...manifests);
  }
  if (edited.length === 0) return undefined;
  const what = lane.copy.store.state.plan.phases.some(({ codemod }) => codemod) ? 'measure or codemod' : 'measure';
  const message = `The change edits what a ${what} runs: ${listSome(edited)}. Put that back, and change the code that it counts.`;
  return { rule: 'measure', message, files: edited };
}

/** Refuses what hides work from a measure, unless the checks may be changed. */
export async function hiding(iteration: Iteration, { change }: Submission, measure: Measured): Promise<Refusal[]> {
  const refusal = await hiddenFrom(iteration.lane, change, measure);
  if (!refusal || !iteration.assignment.allow.checkChanges) return refusal ? [refusal] : [];
  note(iteration, `Allowed as a check change: ${refusal.message}`);
  return [];
}

/** What the change keeps out of the measure's sight, where it printed `value`. */
async function hiddenFrom(lane: Lane, change: Change, measure: Measured): Promise<Refusal | undefined> {
  const { command, value } = measure;
  const countWith = async (contents: Files, unedited: string[] = []): Promise<number> => {
    const { repo } = lane.copy;
    const overlay = { from: change.base, paths: unedited, contents };
    const tree = repo ? await treeWith(repo, change.tree, overlay) : change.tree;
    const found = await lane.inCheckTree(tree, (verifier) => verifier.measure(command, lane.session.signal));
    return 'value' in found ? found.value : Infinity;
  };
  const refusal = (count: number, how: string, paths: string[]): Refusal => {
    const files = paths.map(lane.local);
    const printed = count === Infinity ? 'no number' : count;
    const message = `The change hides work from the measure. It prints ${value}, but ${printed} ${how}: ${listSome(files)}.`;
    return { rule: 'hidden-from-measure', message, files, command };
  };

  const instruments = instrumentsOf(lane.cwd, measure);
  const restored = await withoutSuppressions(lane, change, instruments);
  const seen = restored.size > 0 ? await countWith(restored) : value;
  if (seen > value) return refusal(seen, 'without the new settings or suppression comments in', [...restored.keys()]);

  // A file whose own text is counted stops counting once it is gone. One that hides other files does not.
  const suspects = pathsOf(change.files).filter((path) => instruments.mayConfigure(lane.local(path)));
  const unedited = suspects.length > 0 ? await countWith(new Map(), suspects) : value;
  if (unedited > value && unedited < Infinity) {
    const without = await countWith(new Map(suspects.map((path) => [path, undefined])));
    if (without > value && without < Infinity) return refusal(unedited, 'without the new settings in', suspects);
  }

  // A file that is edited as it moves is out of sight if its earlier text counts in the old place, and not in the new.
  const moves = change.files.filter(({ from, gitlink }) => from !== undefined && !gitlink);
  const reworked = moves.filter((file) => mayHaveNewImports(file, lane.local, measure));
  const moved = moves.filter((file) => !reworked.includes(file));
  const bytesBefore = await earlierBytes(lane, reworked);
  for (const group of groupBy(reworked, ({ path }) => posix.dirname(path)).values()) {
    const raises = async (place: 'from' | 'path'): Promise<boolean> =>
      (await countWith(new Map(group.map((file) => [file[place] ?? '', bytesBefore(file)])))) > value;
    if (!(await raises('path')) && (await raises('from'))) moved.push(...group);
  }

  // Where an empty file counts as much, the measure counts names, and the move is the work.
  const putBack = (contentOf: (path: string) => Buffer | undefined): Files =>
    new Map(moved.map(({ from = '', path }) => [from, contentOf(path)]));
  const whole =
    moved.length > 0 ? await countWith(putBack((path) => readIfPresent(join(lane.copy.root, path)))) : value;
  if (whole <= value || whole <= (await countWith(putBack(() => Buffer.alloc(0))))) return undefined;
  return refusal(whole, 'with the moved files back in their places', pathsOf(moved));
}

/** The files of the change that can narrow the measure's view, as they would be without that. */
async function withoutSuppressions(lane: Lane, { files }: Change, { configures }: Instruments): Promise<Files> {
  const textOf = ({ path }: ChangedFile): string => textOnDisk(join(lane.copy.root, path));
  const settings = files.filter((file) => pathsOf([file]).map(lane.local).some(configures));
  const silenced = files.filter((it) => !settings.includes(it) && it.additions > 0 && hasSuppression(textOf(it)));
  const bytesBefore = await earlierBytes(lane, [...settings, ...silenced]);
  const textBefore = (file: ChangedFile): string => decode(bytesBefore(file) ?? Buffer.alloc(0)).text;

  const restored: Files = new Map();
  for (const file of settings) {
    if (file.status === 'modified' && onlyTightens(file.path, textBefore(file), textOf(file))) continue;
    restored.set(file.path, undefined).set(file.from ?? file.path, bytesBefore(file));
  }
  for (const file of silenced) {
    const text = withoutNewSuppressions(textBefore(file), textOf(file));
    if (text !== textOf(file)) restored.set(file.path, Buffer.from(text));
  }
  return restored;
}

/** A file that moves within its folder tree and is edited on the way has new imports, which would fail in its old place. */
function mayHaveNewImports(file: ChangedFile, local: (path: string) => string, { home = '.' }: Measure): boolean {
  const { from = '', path, before, after } = file;
  const kindOf = (each: string): string =>
    `${posix.dirname(posix.relative(home, local(each))).split('/')[0]} ${posix.extname(each)}`;
  return before !== after && kindOf(from) === kindOf(path);
}

async function earlierBytes(lane: Lane, files: ChangedFile[]): Promise<(file: ChangedFile) => Buffer | undefined> {
  const ids = files.flatMap(({ before, gitlink }) => (gitlink ? [] : (before ?? [])));
  const blobs = lane.copy.repo && (await readBlobs(lane.copy.repo, ids));
  return ({ before = '' }) => blobs?.get(before);
}
