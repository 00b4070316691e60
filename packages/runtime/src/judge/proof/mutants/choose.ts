import { pathsOf } from '../../../git/change.js';
import type { Repo } from '../../../git/git.js';
import { hunksBetween } from '../../../git/patch.js';
import type { Mutant } from '../../../proof.js';
import { groupBy } from '../../../text/group.js';
import { oneLine } from '../../../text/words.js';
import { isCode } from '../../../workspace/kinds/files.js';
import { isSource, type Edit } from '../edits.js';
import { emptyBodyMutations, hunkMutations, lineStarts, type Mutation } from './hunks.js';
import { instrument, type Instrumented } from './javascript.js';

/** A mutant, with the text that its file then has. */
export interface Candidate {
  edit: Edit;
  text: string;
  mutant: Mutant;
  /** Where its file could be instrumented. */
  id?: string;
}

export interface Choice {
  candidates: Candidate[];
  instrumented: (Instrumented & { edit: Edit })[];
  /** The files with nothing to mutate, such as those of types and imports. */
  barren: string[];
}

/** More would tell a tester nothing new, however quick the tests are. */
const MOST_MUTANTS = 30;
const MOST_FILES = 100;
const LONGEST_FILE = 300_000;

/** Mutants of the changed lines, in such an order that any first few are spread over the files and their lines. */
export async function chooseMutants(repo: Repo, edits: readonly Edit[]): Promise<Choice> {
  const barren = pathsOf(edits).filter((path) => /\.d\.[cm]?ts$/.test(path));
  const mutable = edits
    .filter((edit) => isSource(edit) && isCode(edit.path) && !barren.includes(edit.path))
    .filter(({ file, after }) => after !== '' && after.length < LONGEST_FILE && file.before !== file.after);
  const [byFile, ofEmptyBodies]: [[Edit, Mutation][][], [Edit, Mutation][][]] = [[], []];
  const instrumented: Choice['instrumented'] = [];
  for (const [key, edit] of spread(mutable).slice(0, MOST_FILES).entries()) {
    const { path, file, after } = edit;
    const starts = lineStarts(after);
    const whole = { before: { from: 0, to: 0 }, after: { from: 0, to: starts.length - 1 } };
    const hunks = file.before && file.after ? await hunksBetween(repo, file.before, file.after) : [whole];
    const script = await instrument(path, after, hunks, String(key));
    const mutations = script?.mutations ?? hunkMutations(path, edit, hunks);
    if (script?.marks.length) instrumented.push({ ...script, edit });
    else if (mutations.length === 0) barren.push(path);
    const byLine = groupBy(mutations, (mutation) => starts.findLastIndex((start) => start <= mutation.start));
    byFile.push(inTurns(spread([...byLine.values()])).map((mutation) => [edit, mutation]));
    ofEmptyBodies.push(emptyBodyMutations(path, after, hunks).map((mutation) => [edit, mutation]));
  }
  // Beside real code, an empty function is most often meant to do nothing.
  const candidates = inTurns(byFile.flat().length > 0 ? byFile : ofEmptyBodies)
    .slice(0, MOST_MUTANTS)
    .map(([edit, mutation]) => candidateOf(edit, mutation));
  return { candidates, instrumented, barren };
}

function candidateOf(edit: Edit, { start, end, replacement, id }: Mutation): Candidate {
  const { path: file, after } = edit;
  const head = after.slice(0, start);
  const [original, line] = [oneLine(after.slice(start, end), 120), head.split('\n').length];
  const mutant = { file, line, original, replacement: oneLine(replacement, 120) };
  return { edit, id, mutant, text: head + replacement + after.slice(end) };
}

/** The first of each list, then the second of each, and so on. */
function inTurns<T>(lists: readonly (readonly T[])[]): T[] {
  const longest = Math.max(0, ...lists.map(({ length }) => length));
  return Array.from({ length: longest }, (_, at) => lists.flatMap((list) => list.slice(at, at + 1))).flat();
}

/** The first, the middle one, those at the quarters, and so on. */
function spread<T>(items: readonly T[]): T[] {
  if (items.length <= 2) return [...items];
  const half = Math.ceil(items.length / 2);
  return inTurns([spread(items.slice(0, half)), spread(items.slice(half))]);
}
